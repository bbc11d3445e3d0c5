"""Runs inside gdb, for signatures.gdb_calls: reads wanted.json, and writes seen.json."""
import json

import gdb


def quoted(address, length=-1):
    return json.dumps(address.cast(gdb.lookup_type("char").pointer()).string(length=length))


def class_text(value, name):
    """Through the words of the object, since its class may be only declared."""
    if not name.startswith(("std::__cxx11::basic_string<", "std::basic_string_view<",
                            "std::__1::basic_string")):
        return None
    word = gdb.lookup_type("unsigned long")
    if "_view" in name:
        first, second = (value[field] for field in value.type.strip_typedefs().fields()
                         if hasattr(field, "bitpos"))
        return quoted(first, int(second)) if "__1" in name else quoted(second, int(first))
    words = value.address.cast(word.pointer())
    if "__1" not in name:
        return quoted(words[0], int(words[1]))
    if int(words[0]) & 1:
        return quoted(words[2], int(words[1]))
    return quoted(words.cast(word) + 1, (int(words[0]) & 0xff) // 2)


def address_text(address):
    return f"{int(address):#x}" if int(address) else "NULL"


def text_of(value):
    kind = value.type.strip_typedefs().unqualified()
    if kind.code == gdb.TYPE_CODE_REF:
        target = value.referenced_value()
        return text_of(target) or address_text(target.address)
    if kind.code == gdb.TYPE_CODE_STRUCT:
        return class_text(value, kind.name or "")
    if kind.code == gdb.TYPE_CODE_PTR:
        is_text = kind.target().unqualified().name == "char"
        return quoted(value) if is_text and int(value) else address_text(value)
    if kind.code == gdb.TYPE_CODE_ENUM:
        names = str(value).strip("()").split(" | ")
        return "|".join(name.split("::")[-1] for name in names)
    if kind.code == gdb.TYPE_CODE_FLT:
        return None if "128" in kind.name else f"{float(value):.10g}"
    if kind.code == gdb.TYPE_CODE_BOOL or kind.name == "char":
        return str(value)
    if kind.code in (gdb.TYPE_CODE_INT, gdb.TYPE_CODE_CHAR):
        return value.format_string(format="d" if kind.is_signed else "u")
    return None


def note(values, name, read):
    try:
        value = read()
        if value is not None and not value.is_optimized_out and (text := text_of(value)):
            values[name] = text
    except (gdb.error, ValueError, OverflowError, AttributeError):
        pass


def result_of(finish):
    """gdb does not know where an __int128 is returned."""
    value = finish.return_value
    is_int128 = value.type.strip_typedefs().code == gdb.TYPE_CODE_INT and value.type.sizeof > 8
    return None if is_int128 else value


def main():
    with open("wanted.json") as file:
        wanted = json.load(file)
    seen = {name: {} for name in wanted}
    stops = {name: gdb.Breakpoint(call["line"], internal=True) for name, call in wanted.items()}
    gdb.execute("run")
    while gdb.selected_inferior().pid:
        (name,) = [name for name, stop in stops.items() if stop.enabled and stop.hit_count]
        stops[name].enabled = False
        frame, names = gdb.selected_frame(), wanted[name]["names"]
        block = frame.block()
        while not block.function:
            block = block.superblock
        for symbol in block:
            if symbol.is_argument and symbol.name in names:
                note(seen[name], symbol.name, lambda: symbol.value(frame))
        if "result" in names:
            finish = gdb.FinishBreakpoint(frame, internal=True)
            gdb.execute("continue")
            note(seen[name], "result", lambda: result_of(finish))
        is_at_next = any(stop.enabled and stop.hit_count for stop in stops.values())
        if gdb.selected_inferior().pid and not is_at_next:
            gdb.execute("continue")
    with open("seen.json", "w") as file:
        json.dump(seen, file)


main()
