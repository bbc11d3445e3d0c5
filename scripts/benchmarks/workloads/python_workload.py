"""Work for the interpreter, and for three of its modules in C."""
import ast
import collections
import inspect
import json
import re


def main() -> None:
    source = inspect.getsource(ast)
    total = 0
    for _ in range(20):
        names = collections.Counter(type(node).__name__ for node in ast.walk(ast.parse(source)))
        words = sorted(re.findall(r"\w+", ast.unparse(ast.parse(source))), key=str.lower)
        total += len(json.loads(json.dumps([names, words] * 5)))
    print(total)


main()
