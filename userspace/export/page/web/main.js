// Starts the page, and binds its buttons and the keys that work anywhere.
import { readData } from './data.js';
import { bindKeys, find } from './dom.js';
import { showHeader } from './header.js';
import { flipTheme, setTheme } from './palette.js';
import { bindPanes } from './panes.js';
import { DIMENSIONS } from './selection.js';
import { serveUnpacking } from './unpack.js';
import { View } from './view.js';

/**
 * Hides the controls that this recording has no use for.
 * @param {import('./data.js').Data} data
 */
function offerControls({ own_frames, verdicts, span_count, stalls, counters, owners }) {
  find('#own-frames').textContent = own_frames;
  const offered = {
    '#frames': own_frames !== '',
    '#widths': Boolean(verdicts),
    '#sheets [value="spans"]': span_count > 0,
    '#sheets [value="slowest"]': span_count > 0,
    '#sheets [value="stalls"]': stalls.length > 0,
    '#sheets [value="counters"]': counters.length > 0,
    '#sheets': span_count + stalls.length + counters.length > 0,
  };
  for (const [id, isOffered] of Object.entries(offered)) find(id).hidden = !isOffered;
  if (owners.some(({ strand, thread_strand }) => strand !== thread_strand)) return;
  // Without isolates, the first way of grouping is one by threads.
  find('#grouping [value="isolate"]').textContent = 'Threads';
  find('#grouping [value="thread"]').remove();
}

/** @param {View} view */
function bindControls(view) {
  const { address, timeline } = view;
  const search = /** @type {HTMLInputElement} */ (find('#search'));
  const help = /** @type {HTMLDialogElement} */ (find('#help'));
  /** @param {import('./address.js').State} change */
  const reshape = (change) => () => address.set({ ...change, zoom: undefined });
  const filters = [...DIMENSIONS.map(([key]) => key), 'span', 'range', 'pick'];
  const clicks = {
    '#top-down': reshape({ up: undefined }),
    '#bottom-up': reshape({ up: '1' }),
    '#own-frames': reshape({ frames: 'own' }),
    '#all-frames': reshape({ frames: 'all' }),
    '#callers': reshape({ merged: 'matches', up: '1' }),
    '#callees': reshape({ merged: 'matches', up: undefined }),
    '#reset': reshape({ merged: undefined }),
    '#clear': () => address.set(Object.fromEntries(filters.map((key) => [key, undefined]))),
    '#unpick': () => address.set({ pick: undefined }),
    '#show-table': () => address.set({ hidden: address.state.hidden ? undefined : 'table' }),
    '#zoom-in': () => timeline?.zoom(2),
    '#zoom-out': () => timeline?.zoom(-2),
    '#fit': () => timeline?.fit(),
    '#show-help': () => help.showModal(),
    '#theme': () => {
      flipTheme();
      view.repaint();
    },
  };
  for (const [id, action] of Object.entries(clicks)) find(id).addEventListener('click', action);
  for (const button of find('#widths').querySelectorAll('button'))
    button.addEventListener('click', () => address.set({ widths: button.value }));
  for (const tab of find('#sheets').querySelectorAll('button'))
    tab.addEventListener('click', () =>
      address.set({ table: tab.value || undefined, of: undefined }),
    );

  const goToTable = () => {
    address.set({ hidden: undefined });
    find('#functions').focus();
  };
  search.addEventListener('input', () =>
    address.set({ search: search.value || undefined }, 'search'),
  );
  bindKeys(search, {
    Enter: goToTable,
    Escape: () => {
      address.set({ search: undefined });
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
      b: () => clicks[address.state.up ? '#top-down' : '#bottom-up'](),
      c: clicks['#clear'],
      l: clicks['#theme'],
      o: () => clicks[view.showsOwnCode ? '#all-frames' : '#own-frames'](),
      x: clicks['#show-table'],
      f: () => find('#filters label:not([hidden]) select')?.focus(),
      g: () => find('#flame').focus(),
      r: () => find('#track').focus(),
      t: goToTable,
      w: () => timeline?.zoom(1),
      s: () => timeline?.zoom(-1),
      a: () => timeline?.pan(-1),
      d: () => timeline?.pan(1),
      z: clicks['#fit'],
    },
    (target) => !help.open && target !== search,
  );
  // In a list, any other letter would choose the value that begins with it.
  document.body.addEventListener('keydown', (event) => {
    const isLetter = /^\S$/.test(event.key) && !event.ctrlKey && !event.altKey && !event.metaKey;
    if (isLetter && event.target instanceof HTMLSelectElement) event.preventDefault();
  });
}

async function start() {
  const prefersDark = matchMedia('(prefers-color-scheme: dark)');
  setTheme(prefersDark.matches);
  const data = await readData();
  showHeader(data);
  offerControls(data);
  const view = new View(data);
  bindControls(view);
  bindPanes();
  prefersDark.addEventListener('change', ({ matches }) => {
    setTheme(matches);
    view.repaint();
  });
  find('#splash').remove();
  document.body.dataset.state = 'ready';
  find('#flame').focus(/** @type {FocusOptions} */ ({ focusVisible: false, preventScroll: true }));
  requestAnimationFrame(() => setTimeout(() => performance.mark('painted')));
}

if (typeof document === 'undefined') {
  serveUnpacking();
} else {
  start().catch((error) => {
    document.body.dataset.state = 'failed';
    find('#splash').textContent =
      `Cannot read the profile in this page (${error}). If the file was changed, export it again. ` +
      'It needs Chrome 110, Firefox 115 or Safari 16.4, or later.';
  });
}
