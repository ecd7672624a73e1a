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
  - studies.md
  - tables.md
  - gp.md
  - models.md
  - experiments.md
  - systems.md
  - aplv.md
  - agents.md
  - maths.md
  - benchmarks.md
  - performance.md
  - thesis.md
  - formats.md
  - limits.md
  - troubleshooting.md
  - architecture.md
  - api.md
