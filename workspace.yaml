load_from:
  - python_module:
      module_name: selfsuite_dagster.definitions
      location_name: selfsuite
      working_directory: .
