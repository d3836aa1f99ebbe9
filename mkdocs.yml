site_name: cubelearn
theme:
  name: readthedocs
  highlightjs: false
validation:
  omitted_files: warn
  anchors: warn
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            heading_level: 3
            inherited_members: true
            merge_init_into_class: true
            show_root_full_path: false
            show_root_heading: true
            show_source: false
            filters: ["!^_"]
nav:
  - Which model to choose: index.md
  - Guides:
      - guide-landscape.md
      - guide-options.md
  - Models:
      - spectrum.md
      - rules.md
      - suggest.md
      - report.md
      - explain.md
  - The two papers:
      - fourier.md
      - onebit.md
  - Input and output:
      - command-line.md
      - files.md
      - inputs.md
      - model-file.md
      - scale.md
  - benchmarks.md
  - api.md
  - architecture.md
