// Reads rows of whole numbers. page_columns.h describes their bytes.

const BLOCK_ROWS = 65536;

/**
 * Adds three bytes of each number, or fewer at the top, to what `into` has.
 * @param {Uint32Array | Float64Array | Uint8Array} into
 * @param {Uint8Array} low
 * @param {Uint8Array} middle
 * @param {Uint8Array} high
 * @param {number} scale
 */
function addPlanes(into, low, middle, high, scale) {
  for (let at = 0; at < into.length; ++at)
    into[at] += (low[at] | (middle[at] << 8) | (high[at] << 16)) * scale;
}

export class Columns {
  #zeros = new Uint8Array(BLOCK_ROWS);
  #bytes;
  #view;
  #at = 0;

  /** @param {ArrayBuffer} buffer */
  constructor(buffer) {
    this.#bytes = new Uint8Array(buffer);
    this.#view = new DataView(buffer);
  }

  get hasMore() {
    return this.#at < this.#bytes.length;
  }

  /**
   * The number of rows in the next run.
   * @param {number} columns
   */
  count(columns) {
    let count = 0;
    for (let at = this.#at, rows = BLOCK_ROWS; rows === BLOCK_ROWS; count += rows) {
      rows = this.#view.getUint32(at, true);
      at += 4;
      for (let left = rows && columns; left > 0; --left) at += 1 + this.#bytes[at] * rows;
    }
    return count;
  }

  /** @param {(Uint32Array | Float64Array | Uint8Array)[]} columns empty, and as long as the run */
  fill(...columns) {
    for (let first = 0; first <= columns[0].length; first += BLOCK_ROWS) {
      this.#at += 4;
      for (const column of first < columns[0].length ? columns : [])
        this.#fillBlock(column.subarray(first, first + BLOCK_ROWS));
    }
  }

  /** @param {Uint32Array | Float64Array | Uint8Array} into */
  #fillBlock(into) {
    const planes = Array.from({ length: this.#bytes[this.#at++] }, () => {
      this.#at += into.length;
      return this.#bytes.subarray(this.#at - into.length, this.#at);
    });
    if (planes.length === 1) return into.set(planes[0]);
    for (let byte = 0; byte < planes.length; byte += 3) {
      const [low, middle = this.#zeros, high = this.#zeros] = planes.slice(byte);
      addPlanes(into, low, middle, high, 256 ** byte);
    }
  }
}

/**
 * Turns changes into values.
 * @param {Float64Array} changes
 */
export function addUp(changes) {
  for (let at = 1; at < changes.length; ++at) changes[at] += changes[at - 1];
}
