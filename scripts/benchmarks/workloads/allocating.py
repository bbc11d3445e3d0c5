"""Builds, writes and parses JSON: with PYTHONMALLOC=malloc, little but allocations."""
import json

RECORDS = [{"id": number, "tags": [str(tag) for tag in range(20)]} for number in range(20000)]
for _ in range(2):
    json.loads(json.dumps(RECORDS))
