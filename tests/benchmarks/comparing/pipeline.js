// @ts-check
// Stages that spend their time in Node's libraries, so that a change is spread over many functions.
//
//   node pipeline.js STAGE ROUNDS [STAGE ROUNDS]...
'use strict';
const crypto = require('node:crypto');
const querystring = require('node:querystring');
const util = require('node:util');
const zlib = require('node:zlib');

const records = Array.from({length: 100}, (_, id) => ({
  id, name: `user${id * 7919 % 977}`, tags: ['a', 'b', `c${id % 7}`], score: id / 7,
}));
const text = JSON.stringify(records);

/** @type {Record<string, (rounds: number) => number>} */
const stages = {
  parse(rounds) {
    let sum = 0;
    while (rounds-- > 0) sum += JSON.stringify(JSON.parse(text)).length;
    return sum;
  },
  compress(rounds) {
    let sum = 0;
    while (rounds-- > 0) sum += zlib.gunzipSync(zlib.gzipSync(text)).length;
    return sum;
  },
  sign(rounds) {
    let sum = 0;
    while (rounds-- > 0) sum += crypto.createHmac('sha256', 'key').update(text).digest('hex').length;
    return sum;
  },
  render(rounds) {
    let sum = 0;
    while (rounds-- > 0) sum += util.inspect(records.slice(0, 20)).length;
    return sum;
  },
  route(rounds) {
    let sum = 0;
    while (rounds-- > 0) {
      for (const {id, name} of records)
        sum += new URL(`http://localhost/a/../${id}?${querystring.stringify({name})}`).search.length;
    }
    return sum;
  },
  rank(rounds) {
    let sum = 0;
    while (rounds-- > 0)
      sum += structuredClone(records).sort((a, b) => a.name.localeCompare(b.name))[0].id;
    return sum;
  },
};

let sum = 0;
for (let at = 2; at + 1 < process.argv.length; at += 2)
  sum += stages[process.argv[at]](Number(process.argv[at + 1]));
console.log(sum);
