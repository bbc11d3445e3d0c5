// Labels where there is little room, in the HTML page and in the SVG alike.

/**
 * "db::Table<db::Row>::" and "scan(db::Key)".
 * @param {string} label
 */
export function splitScope(label) {
  let depth = 0;
  let start = 0;
  for (const { 0: token, index } of label.matchAll(/operator[<>=-]+|->|::|[<>()[\]{}]/g)) {
    if (token === "::" && depth === 0) start = index + token.length;
    if (token.length === 1) depth += "<([{".includes(token) ? 1 : -1;
  }
  return [label.slice(0, start), label.slice(start)];
}

/**
 * The longest that fits; or else the shortest without its scopes, for the caller to cut.
 * @param {string[]} forms A label, then the analyzer's compact forms of it.
 * @param {(text: string) => boolean} fits
 */
export const chooseForm = (forms, fits) =>
  forms.find(fits) ?? splitScope(forms[forms.length - 1])[1];
