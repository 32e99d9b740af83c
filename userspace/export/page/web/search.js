// Finds functions by their name, file or module.

/**
 * Case does not matter. Text between slashes is a regular expression, and throws if it is a bad one.
 * @param {import('./data.js').Code[]} functions
 * @param {string} typed
 * @returns {Uint8Array | null} by function; null if nothing was typed
 */
export function findMatches(functions, typed) {
  const query = typed.trim();
  if (!query) return null;
  const source = /^\/(.+)\/$/.exec(query)?.[1] ?? query.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
  const pattern = new RegExp(source, 'i');
  // Folders are left out, since a word in one would match all the code below it.
  /** @type {Map<string, boolean>} */
  const paths = new Map([['', false]]);
  /** @param {string} path */
  const inPath = (path) => {
    if (!paths.has(path)) paths.set(path, pattern.test(path.replace(/^.*[\\/]/, '')));
    return paths.get(path);
  };
  return Uint8Array.from(functions, ({ name, file, module }, at) =>
    Number(at > 0 && (pattern.test(name) || inPath(file) || inPath(module))),
  );
}
