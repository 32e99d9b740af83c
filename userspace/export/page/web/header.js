// What was recorded, and what the recording lacks.
import { find, make } from './dom.js';
import { counted, formatCount, formatDuration } from './format.js';

const RUN_NAMES = ['Before', 'After'];
// A recording may hold thousands of notes, as with one for each process.
const NOTES_LISTED = 100;

/** @param {import('./data.js').Tables} tables */
export function showHeader({ runs, verdicts }) {
  document.title = `${runs[0].command || 'profile'} – isoprof${runs.length > 1 ? ' diff' : ''}`;
  /** @type {(count: number, what: string) => Node} */
  const lack = (count, what) =>
    make('span', { class: count ? 'warning' : '' }, `${formatCount(count)} ${what}`);
  runs.forEach((run, at) => {
    const facts = [
      formatDuration(run.to - run.from),
      run.method,
      run.memory,
      counted(run.samples, 'sample'),
    ];
    find('#runs').append(
      make(
        'div',
        {},
        runs.length > 1 ? make('b', {}, RUN_NAMES[at]) : '',
        run.files ? make('span', { class: 'files', title: run.files }, run.files) : '',
        make('code', { title: run.command }, run.command),
        make(
          'p',
          {},
          facts.filter(Boolean).join(' · '),
          ', ',
          lack(run.lost, 'lost'),
          ', ',
          lack(run.truncated, 'truncated'),
        ),
      ),
    );
  });

  const [{ part }] = runs;
  find('#part').hidden = !part;
  find('#part').append(make('b', {}, 'A part of the recording. '), `Only: ${part}.`);

  const count = runs.reduce((sum, run) => sum + run.notes.length, verdicts?.warnings.length ?? 0);
  const notes = runs.flatMap((run, at) => {
    const first = run.notes.slice(0, NOTES_LISTED);
    const others = run.notes.length - first.length;
    if (others > 0) first.push(`${formatCount(others)} more; isoprof report --json has all.`);
    return first.map((note) => (runs.length > 1 ? `${RUN_NAMES[at]}: ${note}` : note));
  });
  notes.push(...(verdicts?.warnings ?? []));
  find('#notes').hidden = notes.length === 0;

  find('#notes summary').append(
    make('b', {}, counted(count, 'note')),
    make('span', {}, notes.join(' · ')),
  );
  for (const note of notes) find('#notes ul').append(make('li', {}, note));
}
