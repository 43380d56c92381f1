"""The one retrieve, attempt, judge, retry, select and learn loop."""
