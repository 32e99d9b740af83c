// Starts the page, and binds its buttons and the keys that work anywhere.
import { readData } from './data.js';
import { bindKeys, find, oncePerFrame } from './dom.js';
import { showHeader } from './header.js';
import { View } from './view.js';

/** @param {boolean} dark */
function setTheme(dark) {
  document.documentElement.dataset.theme = dark ? 'dark' : 'light';
}

/** @param {View} view */
function bindControls(view) {
  const search = /** @type {HTMLInputElement} */ (find('#search'));
  const help = /** @type {HTMLDialogElement} */ (find('#help'));
  const flipTheme = () => {
    setTheme(document.documentElement.dataset.theme !== 'dark');
    view.repaint();
  };
  const clicks = {
    '#top-down': () => view.reshape({ bottomUp: false }),
    '#bottom-up': () => view.reshape({ bottomUp: true }),
    '#reset': () => view.reshape({ merged: 0 }),
    '#clear': () => view.clearFilters(),
    '#theme': flipTheme,
    '#show-help': () => help.showModal(),
  };
  for (const [id, action] of Object.entries(clicks)) find(id).addEventListener('click', action);

  const runSearch = oncePerFrame(() => view.search(search));
  search.addEventListener('input', runSearch);
  bindKeys(search, {
    Enter: () => find('#functions').focus(),
    Escape: () => {
      search.value = '';
      runSearch();
      find('#flame').focus();
    },
  });

  bindKeys(
    document.body,
    {
      '/': () => {
        search.focus();
        search.select();
      },
      '?': clicks['#show-help'],
      0: clicks['#reset'],
      b: () => view.reshape({ bottomUp: !view.bottomUp }),
      c: clicks['#clear'],
      d: flipTheme,
      f: () => find('#filters select').focus(),
      g: () => find('#flame').focus(),
      r: () => find('#track').focus(),
      t: () => find('#functions').focus(),
      x: () => find('#functions').toggleAttribute('hidden'),
    },
    // In a field or a list, letters are typed.
    (target) => !help.open && target !== search && !(target instanceof HTMLSelectElement),
  );
}

async function start() {
  const prefersDark = matchMedia('(prefers-color-scheme: dark)');
  setTheme(prefersDark.matches);
  const data = await readData(find('#data').textContent ?? '');
  find('#data').remove();
  showHeader(data);
  const view = new View(data);
  bindControls(view);
  prefersDark.addEventListener('change', ({ matches }) => {
    setTheme(matches);
    view.repaint();
  });
  find('#splash').remove();
  document.body.dataset.state = 'ready';
  find('#flame').focus(/** @type {FocusOptions} */ ({ focusVisible: false }));
}

start().catch((error) => {
  document.body.dataset.state = 'failed';
  find('#splash').textContent =
    `Cannot read the profile in this page (${error}). If the file was cut short or changed, export it ` +
    'again. It needs Chrome 110, Firefox 115 or Safari 16.4, or later.';
});
