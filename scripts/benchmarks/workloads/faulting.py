"""Takes fresh memory in several ways, so that its page faults are spread over the interpreter."""
import json
import resource
import zlib

for turn in range(5):
    rows = [{"id": number, "name": f"row {number}"} for number in range(150_000)]
    text = json.dumps(rows)
    parsed = json.loads(text)
    packed = zlib.compress(text.encode(), 1)
    words = sorted(set(text.split(",")))
    del rows, text, parsed, packed, words

usage = resource.getrusage(resource.RUSAGE_SELF)
print(usage.ru_minflt + usage.ru_majflt)
