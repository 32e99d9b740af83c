// The table of functions. Only the rows in view exist in the document.
import { bindKeys, clamp, find, make, oncePerFrame, reveal } from './dom.js';
import { shortPlace, sourceOf } from './format.js';
import { swatch } from './palette.js';

/**
 * @typedef {object} Column a column of numbers
 * @property {string} title
 * @property {boolean} [extra] left out in a narrow window
 * @property {(code: number) => number} key the largest sorts first
 * @property {(code: number) => {text: string, aside?: string, share?: number, tone?: string}} cell
 */

const TABLE_ROW = 24;

export class Table {
  #grid = find('#functions');
  #scroller = find('#rows');
  /** @type {number[]} */
  #codes = [];
  #sortedBy = 0;
  #reversed = false;
  /** The function that the keys act on, or 0. */
  #chosen = 0;
  #functions;
  #columns;
  repaint = oncePerFrame(() => this.#paint());

  /**
   * @param {import('./data.js').Code[]} functions
   * @param {Column[]} columns
   * @param {(code: number) => void} open
   */
  constructor(functions, columns, open) {
    this.#functions = functions;
    this.#columns = columns;
    this.#grid.style.setProperty('--numbers', String(columns.length));
    const titles = [...columns.map(({ title }) => title), 'Function', 'In'];
    titles.forEach((title, at) => {
      const button = make('button', {}, title);
      button.addEventListener('click', () => {
        this.#reversed = at === this.#sortedBy && !this.#reversed;
        this.#sortedBy = at;
        this.#scroller.scrollTop = 0;
        this.show(this.#codes);
      });
      find('#columns').append(
        make('div', { role: 'columnheader', class: this.#classOf(at) }, button),
      );
    });

    new ResizeObserver(this.repaint).observe(this.#scroller);
    this.#scroller.addEventListener('scroll', this.repaint);
    this.#scroller.addEventListener('focus', () => this.#grid.focus());
    this.#scroller.addEventListener('click', ({ clientY }) => {
      const top = find('#rows > div').getBoundingClientRect().top;
      const code = this.#codes[Math.floor((clientY - top) / TABLE_ROW)];
      if (!code) return;
      this.#chosen = code;
      open(code);
      this.repaint();
    });
    const screen = () => Math.floor(this.#scroller.clientHeight / TABLE_ROW);
    bindKeys(this.#grid, {
      ArrowUp: () => this.#move(-1),
      ArrowDown: () => this.#move(1),
      PageUp: () => this.#move(-screen()),
      PageDown: () => this.#move(screen()),
      Home: () => this.#move(-Infinity),
      End: () => this.#move(Infinity),
      Enter: () => {
        this.#move(0);
        open(this.#chosen);
      },
      Escape: () => open(0),
    });
  }

  /** @param {number} column */
  #classOf(column) {
    if (column >= this.#columns.length) return column === this.#columns.length ? 'name' : 'place';
    return this.#columns[column].extra ? 'number extra' : 'number';
  }

  /** @param {number[]} codes the functions to list */
  show(codes) {
    const column = this.#columns.at(this.#sortedBy);
    const byName = this.#sortedBy === this.#columns.length;
    /** @type {(number | string)[]} */
    const keys = new Array(this.#functions.length);
    for (const code of codes) {
      const entry = this.#functions[code];
      keys[code] = column
        ? -column.key(code)
        : (byName ? entry.name : shortPlace(entry)).toLowerCase();
    }
    this.#codes = codes.sort((a, b) => (keys[a] < keys[b] ? -1 : keys[a] > keys[b] ? 1 : a - b));
    if (this.#reversed) codes.reverse();

    const order = Boolean(column) === this.#reversed ? 'ascending' : 'descending';
    [...find('#columns').children].forEach((header, at) => {
      header.ariaSort = at === this.#sortedBy ? order : null;
    });
    this.#grid.ariaRowCount = String(codes.length + 1);
    find('#rows > div').style.height = `${codes.length * TABLE_ROW}px`;
    find('#no-rows').hidden = codes.length > 0;
    this.#paint();
  }

  /** @param {number} rows */
  #move(rows) {
    const at = clamp(this.#codes.indexOf(this.#chosen) + rows, 0, this.#codes.length - 1);
    this.#chosen = this.#codes[at] ?? 0;
    reveal(this.#scroller, at * TABLE_ROW, TABLE_ROW);
    this.#paint();
  }

  #paint() {
    const { scrollTop, clientHeight } = this.#scroller;
    const first = Math.max(0, Math.floor(scrollTop / TABLE_ROW) - 4);
    const codes = this.#codes.slice(first, Math.ceil((scrollTop + clientHeight) / TABLE_ROW) + 4);
    find('#rows > div').replaceChildren(...codes.map((code, at) => this.#row(code, first + at)));
    this.#grid.setAttribute(
      'aria-activedescendant',
      codes.includes(this.#chosen) ? `f${this.#chosen}` : '',
    );
  }

  /**
   * @param {number} code
   * @param {number} at
   */
  #row(code, at) {
    const entry = this.#functions[code];
    const role = 'gridcell';
    const numbers = this.#columns.map((column, index) => {
      const { text, aside, share = 0, tone = '' } = column.cell(code);
      const attributes = {
        role,
        class: `${this.#classOf(index)} ${tone}`,
        style: `--share: ${100 * share}%`,
      };
      return make(
        'div',
        attributes,
        make('span', {}, text),
        aside === undefined ? '' : make('span', {}, aside),
      );
    });
    const place = `${entry.module}\n${sourceOf(entry)}`.trim();
    return make(
      'div',
      {
        id: `f${code}`,
        role: 'row',
        'aria-rowindex': String(at + 2),
        'aria-selected': String(code === this.#chosen),
        style: `top: ${at * TABLE_ROW}px`,
      },
      ...numbers,
      make(
        'div',
        { role, class: 'name', title: entry.name },
        swatch(entry.kind),
        make('code', {}, entry.name),
      ),
      make('div', { role, class: 'place muted', title: place }, shortPlace(entry)),
    );
  }
}
