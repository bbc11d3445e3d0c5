// Names come from binaries, traces and command lines, and may hold any bytes. These functions keep
// them text: what they write is valid UTF-8 with no control or direction characters.
#ifndef CPROF_ENCODE_ESCAPE_H
#define CPROF_ENCODE_ESCAPE_H

#include "analyzer/base/writer.h"

// For a terminal or a text file. Whatever is unsafe is spelled out, as \x1b or \u202e.
void write_visible(struct writer *writer, const char *text);

// The same, and safe as XML text or in an attribute.
void write_xml(struct writer *writer, const char *text);

// The same as one CSV field, which a spreadsheet will not take for a formula.
void write_csv_field(struct writer *writer, const char *text);

// The same as one frame of a folded stack.
void write_folded_frame(struct writer *writer, const char *text);

// A JSON string that decodes to `text`, with only invalid bytes spelled out; null for NULL.
void write_json_string(struct writer *writer, const char *text);

// The terminal columns that `size` bytes of the output of write_visible take.
int visible_width(const char *text, size_t size);

// The size in bytes of the character at `text`.
size_t character_size(const char *text);

// Writes a line of source code, still raw, with spaces for its tabs and page breaks.
void write_untabbed(struct writer *writer, const char *line, int tab_width);

#endif
