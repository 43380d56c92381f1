"""What an agent carries between tasks: typed lessons, or a playbook."""
