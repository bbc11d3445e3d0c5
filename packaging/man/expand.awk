# Makes a manual page from its template, so that the page cannot drift from the product.
# @VERSION@ and @DATE@ are `version` and `date`, and these lines are replaced:
#
#     @HELP@              by the --help of `command` and of each of its subcommands
#     @HEADER@ FILE       by the declarations of a C header, each with the comment before it
#     @SETTINGS@ SECTION  by that section's rows of the file `settings`, which build.mk makes

function replace_all(text, old, new,    at, done) {
    while ((at = index(text, old)) > 0) {
        done = done substr(text, 1, at - 1) new
        text = substr(text, at + length(old))
    }
    return done text
}

function escape(text) {
    text = replace_all(replace_all(text, "\\", "\\e"), "-", "\\-")
    text = replace_all(replace_all(text, "'", "\\(aq"), "`", "")
    return text ~ /^\./ ? "\\&" text : text
}

function trim(text) {
    gsub(/^ +| +$/, "", text)
    return text
}

# Keeps the lines in help[name, 1] and on. Returns whether the command ran.
function read_help(name,    call, line) {
    call = command " " name " --help 2>/dev/null"
    while ((call | getline line) > 0)
        help[name, ++help_size[name]] = line
    close(call)
    return help[name, 1] ~ /^Usage: /
}

function write_excuse() {
    print command " does not run here, so its manual page will not list its options. " \
          "If it is for another machine, set EMULATOR." | "cat >&2"
    print ".SH OPTIONS\nRun it with\n.BR \\-\\-help ."
}

# What comes next is a "paragraph", a "row" of a list or an "example".
function start(kind) {
    if (block == "example" && kind != "example")
        print ".fi\n.RE"
    if (block != "heading" && (kind == "paragraph" || kind == "example") && block != kind)
        print ".PP"
    if (kind == "example" && block != kind)
        print ".RS\n.nf"
    block = kind
}

function write_row(term, text) {
    start("row")
    print ".TP\n\\fB" escape(term) "\\fR"
    if (text != "")
        print escape(text)
}

function write_help_line(line, is_main,    text) {
    text = trim(line)
    if (text == "") {
        start(block == "heading" ? block : "")
    } else if (line ~ /^[A-Z].*:$/ && block == "" && line !~ /^An? |\. /) {
        start("heading")
        sub(/:$/, "", text)
        print (is_main && text == "Options" ? ".SH OPTIONS" : ".SS " escape(text))
    } else if (line ~ /^       / && block == "row") {
        print escape(text)
    } else if (line ~ /^ +-/ && (match(text, /^(-., )?[^ ]+( [A-Z=,]+( |$))?/))) {
        write_row(trim(substr(text, 1, RLENGTH)), trim(substr(text, RLENGTH + 1)))
    } else if (line ~ /^  [a-z]/ && line !~ /^  cprof/ && (block == "heading" || block == "row")) {
        match(text, /^[^ ]+/)
        line = trim(substr(text, RLENGTH + 1))
        text = substr(text, 1, RLENGTH)
        if (line ~ /^\./)
            sub(/ +/, ": ", line)
        write_row(text, line)
    } else {
        start(line ~ /^ / ? "example" : "paragraph")
        print escape(text)
    }
}

function write_usage(name) {
    print "\\fB" escape(substr(help[name, 1], length("Usage: ") + 1)) "\\fR"
}

function write_body(name,    at) {
    for (at = 2; at <= help_size[name]; at++)
        write_help_line(help[name, at], name == "")
    start("")
}

# A subcommand that another program carries out belongs on that program's page.
function is_own(name,    own, its) {
    return read_help(name) && split(help["", 1], own, " ") && split(help[name, 1], its, " ") &&
           own[2] == its[2]
}

function write_help(    at, line, words, names, count, is_listed) {
    for (at = 1; at <= help_size[""]; at++) {
        line = help["", at]
        is_listed = line ~ /^Commands.*:$/ || (is_listed && line != "")
        if (is_listed && line ~ /^  [a-z]/ && split(line, words, " ") && is_own(words[1]))
            names[++count] = words[1]
    }
    print ".SH SYNOPSIS"
    write_usage("")
    for (at = 1; at <= count; at++) {
        print ".br"
        write_usage(names[at])
    }
    print ".SH DESCRIPTION"
    block = "heading"
    write_body("")
    for (at = 1; at <= count; at++) {
        print ".SH THE " toupper(names[at]) " COMMAND"
        write_usage(names[at])
        write_body(names[at])
    }
}

function write_header(path,    line, comment, declarations) {
    while ((getline line <path) > 0 && line !~ /^#else/) {
        if (line ~ /^\/\/ ./) {
            comment = comment "\n" escape(trim(substr(line, 3)))
        } else if (line ~ /^[a-z].*cprof_|^#define CPROF_[A-Z_]*[A-Z]\(/) {
            if (sub(/^#define /, "", line))
                sub(/\).*/, ")", line)
            declarations = declarations (declarations == "" ? "" : "\n.br\n")
            declarations = declarations "\\fB" escape(line) "\\fR"
        } else if (line == "") {
            if (declarations != "")
                print ".PP\n" declarations (comment == "" ? "" : "\n.RS" comment "\n.RE")
            comment = declarations = ""
        }
    }
}

# `kind` is as in runtime/settings/table.h: its name, and then its arguments.
function write_setting(variable, kind, value, manual,    part, count, at) {
    count = split(kind, part, /[(,] *|\)/) - 1
    for (at = 4; part[1] == "CHOICE" && at <= count; at++)
        value = (at == 4 ? "" : value "|") part[at]
    if (part[1] == "NUMBER")
        manual = manual " From 1 to " part[4] \
                 (part[5] ~ /^[1-9]/ ? "; by default " part[5] : "") "."
    value = part[1] == "SWITCH" ? "=1" : value == "NULL" ? "" : "=" value
    write_row(variable value, "")
    count = split(manual, part, "`")
    for (at = 1; at <= count; at++)
        printf "%s", (at % 2 ? escape(part[at]) : "\\fB" escape(part[at]) "\\fR")
    print ""
}

function write_settings(section,    line, field) {
    while ((getline line <settings) > 0) {
        gsub(/" +"|"/, "", line)
        if (split(line, field, / *@ */) && field[1] == section)
            write_setting(field[2], field[3], field[4], field[5])
    }
    close(settings)
}

$1 == "@SETTINGS@" { write_settings($2); next }
$1 == "@HELP@" { if (read_help("")) write_help(); else write_excuse(); next }
$1 == "@HEADER@" { write_header($2); next }
{ sub(/@VERSION@/, version); sub(/@DATE@/, date); print }
