// Finds functions by their name, file, line or module.

export const SEARCH_HINT = 'Try a part of a name, malloc|free, app.js:7 or /regex/.';

/** @param {string} text */
function literal(text) {
  return new RegExp(text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&'), 'i');
}

/**
 * Folders count only for a pattern with a slash, since a word in one would match all below it.
 * @param {RegExp} pattern
 */
function pathTest(pattern) {
  const hasSlash = pattern.source.includes('\\/');
  /** @type {Map<string, boolean>} */
  const known = new Map([['', false]]);
  return (/** @type {string} */ path) => {
    if (!known.has(path))
      known.set(path, pattern.test(hasSlash ? path : path.replace(/^.*[\\/]/, '')));
    return Boolean(known.get(path));
  };
}

/**
 * @param {RegExp} pattern
 * @returns {(code: import('./data.js').Code) => boolean}
 */
function patternTest(pattern) {
  const inPath = pathTest(pattern);
  return ({ name, file, module }) => pattern.test(name) || inPath(file) || inPath(module);
}

/**
 * @param {string} text
 * @returns {(code: import('./data.js').Code) => boolean}
 */
function textTest(text) {
  const asText = patternTest(literal(text));
  const [, path, number] = /^(.+?):(\d+)(:\d+)?$/.exec(text) ?? [];
  if (!path) return asText;
  const [inPath, line] = [pathTest(literal(path)), Number(number)];
  return (code) => inPath(code.file) && (code.line === line || (code.lines ?? []).includes(line));
}

/**
 * Case does not matter. Text between slashes is a regular expression, and throws if it is a bad one.
 * Other text is looked for as it is, as in operator|, and failing that as choices between bars.
 * @param {import('./data.js').Code[]} functions
 * @param {string} typed
 * @returns {Uint8Array | null} by function; null if nothing was typed
 */
export function findMatches(functions, typed) {
  const query = typed.trim();
  if (!query) return null;
  /** @param {((code: import('./data.js').Code) => boolean)[]} tests */
  const matching = (...tests) =>
    Uint8Array.from(functions, (code, at) => Number(at > 0 && tests.some((test) => test(code))));
  const source = /^\/(.+)\/[gimsu]*$/.exec(query)?.[1];
  if (source) return matching(patternTest(new RegExp(source, 'i')));
  const whole = matching(patternTest(literal(query)));
  if (whole.includes(1) && !/:\d+$/.test(query)) return whole;
  const choices = query.split('|').map((choice) => choice.trim());
  const parts = matching(...choices.filter(Boolean).map(textTest));
  return parts.includes(1) ? parts : whole;
}
