website:
  sidebar:
    contents:
      - index.ipynb
      - section: Tutorials
        contents:
          - tutorials/measure_irony.ipynb
          - tutorials/own_labels.ipynb
          - tutorials/new_method.ipynb
      - api.ipynb
      - section: Data
        contents:
          - data/corpus.ipynb
          - data/labels.ipynb
          - data/text.ipynb
          - data/reading.ipynb
          - data/origin.ipynb
          - data/batches.ipynb
          - data/columns.ipynb
          - data/streaming.ipynb
          - data/demo.ipynb
          - data/town.ipynb
          - data/post_sets.ipynb
          - data/forum.ipynb
          - section: Identity
            contents:
              - data/identity/names.ipynb
              - data/identity/copies.ipynb
              - data/identity/provenance.ipynb
          - section: Fields
            contents:
              - data/fields/roles.ipynb
              - data/fields/layout.ipynb
              - data/fields/rules.ipynb
              - data/fields/cells.ipynb
              - data/fields/dates.ipynb
              - data/fields/markup.ipynb
              - data/fields/platforms.ipynb
          - section: Formats
            contents:
              - data/formats/sources.ipynb
              - data/formats/tables.ipynb
              - data/formats/delimited.ipynb
              - data/formats/sheets.ipynb
              - data/formats/workbooks.ipynb
              - data/formats/dumps.ipynb
              - data/formats/flat_json.ipynb
              - data/formats/x_archive.ipynb
              - data/formats/pan.ipynb
      - section: Encoders
        contents:
          - encoders/api.ipynb
          - encoders/base.ipynb
          - encoders/english_words.ipynb
          - encoders/word_vectors.ipynb
          - encoders/sentence.ipynb
          - encoders/cache.ipynb
          - section: Surface features
            contents:
              - encoders/surface/characters.ipynb
              - encoders/surface/marks.ipynb
              - encoders/surface/ngrams.ipynb
              - encoders/surface/words.ipynb
              - encoders/surface/terms.ipynb
              - encoders/surface/batch.ipynb
              - encoders/surface/repetition.ipynb
          - section: Lexicons
            contents:
              - encoders/lexicons/lexicon.ipynb
              - encoders/lexicons/counts.ipynb
              - encoders/lexicons/files.ipynb
          - section: Neural
            contents:
              - encoders/neural/pretrained.ipynb
              - encoders/neural/training.ipynb
              - encoders/neural/post_network.ipynb
              - encoders/neural/fine_tuning.ipynb
              - encoders/neural/tasks.ipynb
      - section: Condensation
        contents:
          - condensation/api.ipynb
          - condensation/pool.ipynb
          - condensation/pooling.ipynb
          - condensation/kernel.ipynb
          - condensation/subfeeds.ipynb
          - condensation/threads.ipynb
      - section: Models
        contents:
          - models/base.ipynb
          - models/abilities.ipynb
          - models/pipelines.ipynb
          - models/baselines.ipynb
          - models/panel.ipynb
          - models/profiler.ipynb
          - models/composition.ipynb
          - models/ensembles.ipynb
          - models/registry.ipynb
          - section: Judging
            contents:
              - models/judging/calibration.ipynb
              - models/judging/abstention.ipynb
              - models/judging/familiarity.ipynb
              - models/judging/verdicts.ipynb
              - models/judging/log_odds.ipynb
          - section: Experts
            contents:
              - models/experts/expert.ipynb
              - models/experts/ridge.ipynb
              - models/experts/wording.ipynb
              - models/experts/topics.ipynb
              - models/experts/associations.ipynb
              - models/experts/trees.ipynb
              - models/experts/habits.ipynb
              - models/experts/meaning.ipynb
              - models/experts/attention.ipynb
          - section: Irony
            contents:
              - models/irony/sets.ipynb
              - models/irony/ridge.ipynb
              - models/irony/detector.ipynb
              - models/irony/language.ipynb
              - models/irony/share.ipynb
              - models/irony/profiler.ipynb
              - models/irony/transformer.ipynb
              - models/irony/teacher.ipynb
              - models/irony/student.ipynb
              - models/irony/recipe.ipynb
              - models/irony/validation.ipynb
          - section: Model files
            contents:
              - models/files/storage.ipynb
              - models/files/tree.ipynb
              - models/files/tags.ipynb
              - models/files/foreign.ipynb
              - models/files/migration.ipynb
              - models/files/packaged.ipynb
      - section: Evaluation
        contents:
          - evaluation/protocols.ipynb
          - evaluation/leaks.ipynb
          - evaluation/metrics.ipynb
          - evaluation/results.ipynb
          - evaluation/comparison.ipynb
          - evaluation/shortcuts.ipynb
          - evaluation/stress.ipynb
          - evaluation/tables.ipynb
          - evaluation/plots.ipynb
          - evaluation/diagrams.ipynb
          - section: The own-label suite
            contents:
              - evaluation/suite/tasks.ipynb
              - evaluation/suite/peers.ipynb
              - evaluation/suite/standings.ipynb
      - section: Study
        contents:
          - study/scoring.ipynb
          - study/totals.ipynb
          - study/posts.ipynb
          - study/feeds.ipynb
          - study/description.ipynb
          - study/prevalence.ipynb
          - study/contrast.ipynb
          - study/plot.ipynb
          - section: Quantification
            contents:
              - study/quantification/correction.ipynb
              - study/quantification/intervals.ipynb
              - study/quantification/sample.ipynb
              - study/quantification/simulation.ipynb
          - section: Differences
            contents:
              - study/differences/usage.ipynb
              - study/differences/phrases.ipynb
              - study/differences/ranks.ipynb
          - section: Pictures
            contents:
              - study/pictures/parts.ipynb
              - study/pictures/authors.ipynb
              - study/pictures/groups.ipynb
              - study/pictures/methods.ipynb
          - section: Report
            contents:
              - study/report/evidence.ipynb
              - study/report/quotes.ipynb
              - study/report/authors.ipynb
              - study/report/overview.ipynb
              - study/report/insight.ipynb
              - study/report/anonymity.ipynb
              - study/report/page.ipynb
              - study/report/faithfulness.ipynb
      - section: Graphs
        contents:
          - graph/build.ipynb
          - graph/communities.ipynb
          - graph/prototypes.ipynb
          - graph/impostors.ipynb
          - graph/networks.ipynb
          - graph/drawing.ipynb
      - section: Papers
        contents:
          - papers/runs.ipynb
          - papers/records.ipynb
          - papers/claims.ipynb
          - papers/feed_network.ipynb
          - papers/leaderboard.ipynb
          - section: Labadie
            contents:
              - papers/labadie/kernel.ipynb
              - papers/labadie/node_features.ipynb
              - papers/labadie/graph.ipynb
              - papers/labadie/baselines.ipynb
              - papers/labadie/protocol.ipynb
          - section: Tavan
            contents:
              - papers/tavan/method.ipynb
              - papers/tavan/protocol.ipynb
          - section: Jang
            contents:
              - papers/jang/steps.ipynb
              - papers/jang/selection.ipynb
              - papers/jang/method.ipynb
              - papers/jang/exported.ipynb
              - papers/jang/protocol.ipynb
          - section: Yang
            contents:
              - papers/yang/words.ipynb
              - papers/yang/method.ipynb
              - papers/yang/protocol.ipynb
          - section: Qin
            contents:
              - papers/qin/method.ipynb
              - papers/qin/protocol.ipynb
      - section: Experiments
        contents:
          - experiments/labadie.ipynb
          - experiments/tavan.ipynb
          - experiments/jang.ipynb
          - experiments/yang.ipynb
          - experiments/qin.ipynb
          - experiments/leaderboard.ipynb
          - experiments/ablation.ipynb
          - experiments/audit.ipynb
          - experiments/stance.ipynb
          - experiments/suite.ipynb
          - experiments/irony.ipynb
          - experiments/prevalence.ipynb
      - section: Command line
        contents:
          - app/main.ipynb
          - app/cli.ipynb
          - app/startup.ipynb
          - app/options.ipynb
          - app/messages.ipynb
          - app/cluster.ipynb
          - app/reproduce.ipynb
          - section: Commands
            contents:
              - app/commands/files.ipynb
              - app/commands/settings.ipynb
              - app/commands/training.ipynb
              - app/commands/studies.ipynb
              - app/commands/upkeep.ipynb
          - section: Outputs
            contents:
              - app/outputs/tables.ipynb
              - app/outputs/typed.ipynb
              - app/outputs/text.ipynb
              - app/outputs/pan.ipynb
              - app/outputs/earlier.ipynb
      - section: Runtime
        contents:
          - runtime/errors.ipynb
          - runtime/files.ipynb
          - runtime/destinations.ipynb
          - runtime/parts.ipynb
          - runtime/fingerprints.ipynb
          - runtime/timing.ipynb
          - runtime/hardware.ipynb
          - runtime/compiling.ipynb
          - runtime/parallel.ipynb
          - runtime/stopping.ipynb
