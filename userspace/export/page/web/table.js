// The table, which shows one sheet at a time. Only the rows in view exist in the document.
import { bindKeys, clamp, find, make, oncePerFrame, reveal } from './dom.js';
import { stateBar } from './palette.js';

/**
 * @typedef {object} Column a column of numbers
 * @property {string} title
 * @property {number} width in pixels
 * @property {boolean} [extra] left out of a narrow table
 * @property {(row: number) => number} key the largest sorts first
 * @property {(row: number) => Cell} cell
 *
 * @typedef {object} Cell
 * @property {string} text
 * @property {string} [aside]
 * @property {number} [share]
 * @property {string} [tone]
 * @property {[string, number][]} [parts] the time of each state, for a bar
 *
 * @typedef {object} Sheet
 * @property {[string, string]} titles of the names, and of the places or empty if there are none
 * @property {Column[]} columns
 * @property {number[]} rows whatever numbers the sheet knows them by
 * @property {(row: number) => {name: string, place: string, hint?: string}} label
 * @property {(row: number) => Node} [mark] stands before the name
 * @property {(row: number | null) => void} open
 * @property {string} [remark]
 * @property {(row: number) => boolean} [isLast] whether it stands below the others at first
 */

const NAME_ROOM = 170;
const SCROLL_BAR_ROOM = 20;
// With less room for the two, a place stands under its name.
const NAME_AND_PLACE_ROOM = 420;
const [ONE_LINE, TWO_LINES] = [24, 36];

export class Table {
  #grid = find('#functions');
  #scroller = find('#rows');
  /** @type {Sheet} */
  #sheet = {
    titles: ['', ''],
    columns: [],
    rows: [],
    label: () => ({ name: '', place: '' }),
    open() {},
  };
  #sortedBy = 0;
  #reversed = false;
  #rowHeight = ONE_LINE;
  /** @type {number | null} the row that the keys act on */
  #chosen = null;
  repaint = oncePerFrame(() => this.#paint());

  constructor() {
    new ResizeObserver(this.repaint).observe(this.#scroller);
    this.#scroller.addEventListener('scroll', this.repaint);
    this.#scroller.addEventListener('focus', () => this.#grid.focus());
    this.#scroller.addEventListener('click', ({ clientY }) => {
      const top = find('#rows > div').getBoundingClientRect().top;
      const row = this.#sheet.rows[Math.floor((clientY - top) / this.#rowHeight)];
      if (row === undefined) return;
      this.#chosen = row;
      this.#sheet.open(row);
      this.repaint();
    });
    const screen = () => Math.floor(this.#scroller.clientHeight / this.#rowHeight);
    bindKeys(this.#grid, {
      ArrowUp: () => this.#move(-1),
      ArrowDown: () => this.#move(1),
      PageUp: () => this.#move(-screen()),
      PageDown: () => this.#move(screen()),
      Home: () => this.#move(-Infinity),
      End: () => this.#move(Infinity),
      Enter: () => {
        this.#move(0);
        this.#sheet.open(this.#chosen);
      },
      Escape: () => this.#sheet.open(null),
    });
  }

  /**
   * Shows it from its top. A sheet with the titles of the one before keeps that one's order.
   * @param {Sheet} sheet
   */
  show(sheet) {
    const isOther = String(sheet.titles) !== String(this.#sheet.titles);
    this.#sheet = sheet;
    if (isOther) {
      [this.#sortedBy, this.#reversed, this.#chosen] = [0, false, null];
      this.#showTitles();
    }
    this.#grid.ariaRowCount = String(sheet.rows.length + 1);
    find('#no-rows').hidden = sheet.rows.length > 0;
    find('#remark').textContent = sheet.remark ?? '';
    this.#sort();
  }

  /** @param {number | null} row */
  choose(row) {
    this.#chosen = row;
    this.repaint();
  }

  #showTitles() {
    const { columns, titles } = this.#sheet;
    const headers = [...columns.map(({ title }) => title), ...titles].map((title, at) => {
      const button = make('button', {}, title);
      button.addEventListener('click', () => {
        this.#reversed = at === this.#sortedBy && !this.#reversed;
        this.#sortedBy = at;
        this.#sort();
      });
      return make('div', { role: 'columnheader', class: this.#classOf(at) }, button);
    });
    find('#columns').replaceChildren(...headers);
  }

  /** @param {number} column */
  #classOf(column) {
    const { columns } = this.#sheet;
    if (column >= columns.length) return column === columns.length ? 'name' : 'place';
    return columns[column].extra ? 'number extra' : 'number';
  }

  #sort() {
    const sheet = this.#sheet;
    const column = sheet.columns.at(this.#sortedBy);
    const text = this.#sortedBy === sheet.columns.length ? 'name' : 'place';
    const { rows } = sheet;
    const places = [...rows.keys()];
    if (column) {
      const keys = rows.map((row) => column.key(row));
      places.sort((a, b) => keys[b] - keys[a] || rows[a] - rows[b]);
    } else {
      const keys = rows.map((row) => sheet.label(row)[text].toLowerCase());
      places.sort((a, b) => (keys[a] < keys[b] ? -1 : keys[a] > keys[b] ? 1 : rows[a] - rows[b]));
    }
    sheet.rows = places.map((at) => rows[at]);
    const { isLast } = sheet;
    if (isLast && this.#sortedBy === 0)
      sheet.rows = [...sheet.rows.filter((row) => !isLast(row)), ...sheet.rows.filter(isLast)];
    if (this.#reversed) sheet.rows.reverse();

    const order = Boolean(column) === this.#reversed ? 'ascending' : 'descending';
    [...find('#columns').children].forEach((header, at) => {
      header.ariaSort = at === this.#sortedBy ? order : null;
    });
    this.#scroller.scrollTop = 0;
    this.repaint();
  }

  /** @param {number} steps */
  #move(steps) {
    const { rows } = this.#sheet;
    const at = clamp(rows.indexOf(this.#chosen ?? -1) + steps, 0, rows.length - 1);
    this.#chosen = rows[at] ?? null;
    reveal(this.#scroller, at * this.#rowHeight, this.#rowHeight);
    this.#paint();
  }

  #fitColumns() {
    const { columns, titles } = this.#sheet;
    const wanted = columns.reduce((sum, { width }) => sum + width, NAME_ROOM + SCROLL_BAR_ROOM);
    find('#table').style.setProperty('--wanted', `${wanted}px`);
    /** @param {Column[]} some */
    const roomBeside = (some) =>
      some.reduce((room, { width }) => room - width, this.#scroller.clientWidth);
    const isNarrow = roomBeside(columns) < NAME_ROOM;
    const shown = columns.filter(({ extra }) => !extra || !isNarrow);
    const isStacked = roomBeside(shown) < NAME_AND_PLACE_ROOM || !titles[1];
    this.#rowHeight = isStacked && titles[1] ? TWO_LINES : ONE_LINE;
    this.#grid.classList.toggle('narrow', isNarrow);
    this.#grid.classList.toggle('stacked', isStacked);
    this.#grid.style.setProperty('--numbers', shown.map(({ width }) => `${width}px`).join(' '));
  }

  #paint() {
    this.#fitColumns();
    const [{ rows }, height] = [this.#sheet, this.#rowHeight];
    const body = find('#rows > div');
    body.style.height = `${rows.length * height}px`;
    const { scrollTop, clientHeight } = this.#scroller;
    const first = Math.max(0, Math.floor(scrollTop / height) - 4);
    const shown = rows.slice(first, Math.ceil((scrollTop + clientHeight) / height) + 4);
    body.replaceChildren(...shown.map((row, at) => this.#row(row, first + at)));
    const active = shown.includes(this.#chosen ?? -1) ? `row-${this.#chosen}` : '';
    this.#grid.setAttribute('aria-activedescendant', active);
  }

  /**
   * @param {number} row
   * @param {number} at
   */
  #row(row, at) {
    const role = 'gridcell';
    const numbers = this.#sheet.columns.map((column, index) => {
      const { text, aside, share = 0, tone = '', parts } = column.cell(row);
      return make(
        'div',
        { role, class: `${this.#classOf(index)} ${tone}`, style: `--share: ${100 * share}%` },
        make('span', {}, text),
        aside === undefined ? '' : make('span', {}, aside),
        parts ? stateBar(parts) : '',
      );
    });
    const { name, place, hint = place } = this.#sheet.label(row);
    const mark = this.#sheet.mark?.(row) ?? '';
    // Names of code without symbols differ only at their ends.
    const cut = /\+0x[0-9a-f]+$/.test(name) ? 'keeps-end' : '';
    return make(
      'div',
      {
        id: `row-${row}`,
        role: 'row',
        'aria-rowindex': String(at + 2),
        'aria-selected': String(row === this.#chosen),
        style: `top: ${at * this.#rowHeight}px; height: ${this.#rowHeight}px`,
      },
      ...numbers,
      make('div', { role, class: `name ${cut}`, title: name }, mark, make('code', {}, name)),
      make('div', { role, class: 'place muted', title: hint }, place),
    );
  }
}
