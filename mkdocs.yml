site_name: pata
site_dir: build/site
theme: readthedocs
exclude_docs: "*.py"
validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [python]
          options:
            extensions: [docs/argument_lists.py]
            docstring_style: null
            heading_level: 3
            inherited_members: true
            filters: ["!^_"]
            members_order: source
            merge_init_into_class: true
            show_bases: false
            show_root_heading: true
            show_source: false
nav:
  - index.md
  - installing.md
  - Tutorials:
      - tutorials/spreadsheet.md
      - tutorials/optimising.md
      - tutorials/rig.md
      - tutorials/grid.md
  - Reference:
      - studies.md
      - tables.md
      - goals.md
      - dynamics.md
      - gp.md
      - models.md
      - experiments.md
      - systems.md
      - aplv.md
      - agents.md
      - formats.md
      - limits.md
      - troubleshooting.md
      - api.md
  - Background:
      - benchmarks.md
      - maths.md
      - thesis.md
      - architecture.md
