// What a search matches, in the HTML page and in the SVG alike.

/** @param {string} text */
function patternOf(text) {
  try {
    return new RegExp(text, "i");
  } catch {
    return null;
  }
}

/**
 * "db::Table::add" for "db::Table<int>::add(char)".
 * @param {string} label
 */
function plainName(label) {
  let name = label;
  for (let longer = ""; name !== longer; ) {
    longer = name;
    name = name.replace(/(?<!operator<?)<[^<>]*>|(?<!operator)\([^()]*\)/g, "");
  }
  return name.trimEnd();
}

/**
 * Without the scopes that narrow frames leave out: unnamed ones, and those like "__cxx11".
 * @param {string} name
 */
const withoutHiddenScopes = (name) =>
  name.replace(/(?<=^|::)(\(anonymous namespace\)|__\w+|_V2)?::/g, "");

/**
 * A name, and what remains as it loses each outer scope. So "^add" finds a method.
 * @param {string} name
 */
const withFewerScopes = (name) => [
  name,
  ...Array.from(name.matchAll(/::/g), ({ index }) => name.slice(index + 2)),
];

/**
 * Names such as "operator[]" are matched as they stand, as well as by the pattern they spell. Only
 * a search with "<" looks into signatures, whose types would otherwise match almost everything.
 * @param {string} typed
 * @returns {((forms: string[], signature: string) => boolean) | null} Null if nothing was typed.
 *     The forms are a label, then the shorter ones that narrow frames show.
 */
export function matcherOf(typed) {
  const text = typed.trim();
  if (text === "") return null;
  const pattern = patternOf(text);
  const lowered = text.toLowerCase();
  /** @param {string} name */
  const fits = (name) => name.toLowerCase().includes(lowered) || Boolean(pattern?.test(name));
  /** @param {string} name */
  const fitsPlainly = (name) => (text.includes("^") ? withFewerScopes(name) : [name]).some(fits);
  // A shortened form may name a twin's class, as in "add [Row]". One word is no search for that.
  const shown = lowered.replace(/(\.\.|…)$/, "");
  const mayBeForm = /\w/.test(shown) && /\W/.test(lowered);

  return ([label, ...forms], signature) => {
    const plain = plainName(label);
    return (
      [label, withoutHiddenScopes(label)].some(fits) ||
      [plain, withoutHiddenScopes(plain)].some(fitsPlainly) ||
      (text.includes("<") && fits(signature)) ||
      (mayBeForm && [label, ...forms].some((form) => form.toLowerCase().includes(shown)))
    );
  };
}
