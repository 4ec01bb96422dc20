project:
  type: website

format:
  html:
    theme: cosmo
    toc: true
    html-math-method: mathml
    code-overflow: wrap
    grid:
      body-width: 1100px

website:
  search: true
  sidebar:
    style: floating
    collapse-level: 1

metadata-files: [nbdev.yml, sidebar.yml]
