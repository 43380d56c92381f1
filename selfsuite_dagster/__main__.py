from selfsuite_dagster.cli import main

main(prog_name="selfsuite")
