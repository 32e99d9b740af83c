// Searching and grouping in typed arrays of millions.

/**
 * The first index from `low` on for which `isPast` holds, or `high`. It is quick if that is near.
 * @param {number} low
 * @param {number} high
 * @param {(at: number) => boolean} isPast false up to some index, and true from there
 */
export function firstWhere(low, high, isPast) {
  let [least, most] = [low, low];
  for (let step = 1; most < high && !isPast(most); step *= 2) {
    least = most + 1;
    most = Math.min(high, most + step);
  }
  while (least < most) {
    const middle = (least + most) >>> 1;
    if (isPast(middle)) most = middle;
    else least = middle + 1;
  }
  return least;
}

/**
 * The same for the first value that is no less than `least`, without a call for each.
 * @param {Float64Array} sorted
 * @param {number} least
 * @param {number} start
 */
export function firstAtLeast(sorted, least, start) {
  let low = start;
  let high = start;
  for (let step = 1; high < sorted.length && sorted[high] < least; step *= 2) {
    low = high + 1;
    high = Math.min(sorted.length, high + step);
  }
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (sorted[middle] < least) low = middle + 1;
    else high = middle;
  }
  return low;
}

/**
 * For each group, the indices of its items in order.
 * @param {Uint32Array} keys by item
 * @param {Int32Array} groupOf by key; -1 for none
 * @param {number} groups
 */
export function groupIndices(keys, groupOf, groups) {
  const starts = new Uint32Array(groups + 2);
  for (let at = 0; at < keys.length; ++at) ++starts[groupOf[keys[at]] + 2];
  for (let group = 1; group < starts.length; ++group) starts[group] += starts[group - 1];
  const indices = new Uint32Array(keys.length);
  for (let at = 0; at < keys.length; ++at) indices[starts[groupOf[keys[at]] + 1]++] = at;
  return Array.from({ length: groups }, (_, at) => indices.subarray(starts[at], starts[at + 1]));
}

/**
 * The value that sorting would put at `rank`. It leaves no larger value before that place, and no
 * smaller one after it.
 * @param {Float64Array} values
 * @param {number} rank
 */
export function selectRank(values, rank) {
  for (let low = 0, high = values.length - 1; low < high; ) {
    const pivot = values[low + Math.floor(Math.random() * (high - low + 1))];
    let left = low;
    let right = high;
    while (left <= right) {
      while (values[left] < pivot) ++left;
      while (values[right] > pivot) --right;
      if (left > right) break;
      const value = values[left];
      values[left++] = values[right];
      values[right--] = value;
    }
    if (right < rank) low = left;
    if (rank < left) high = right;
  }
  return values[rank];
}
