// usage: node_service.js REQUESTS CLIENTS WORK_MS SLOW_ONE
// An HTTP service on loopback, with a child that sends it a fixed number of requests. Known answer:
// each request takes WORK_MS of CPU time in render, and the one numbered SLOW_ONE also takes 200 ms
// in rebuildIndex. It prints how long that took.
'use strict';
const http = require('http');
const [requests, clients, workMs, slowOne, port] = process.argv.slice(2).map(Number);

/** @param {number} ms */
function spin(ms) {
  const cpuMs = () => (process.cpuUsage().user + process.cpuUsage().system) / 1000;
  let sum = 0;
  for (const end = cpuMs() + ms; cpuMs() < end; ) {
    for (let i = 0; i < 20000; i++) sum += Math.sqrt(i);
  }
  return sum;
}

function render() {
  return String(spin(workMs));
}

function rebuildIndex() {
  const start = performance.now();
  spin(200);
  console.log(`slow ${(performance.now() - start) / 1000}`);
}

let served = 0;
/** @type {import('http').RequestListener} */
const handle = (_, response) => {
  if (++served === slowOne) rebuildIndex();
  response.end(render());
};

if (port) {
  const agent = new http.Agent({ keepAlive: true });
  let sent = 0;
  const send = () => {
    if (sent++ >= requests) return;
    http.get({ host: '127.0.0.1', port, agent }, (response) => response.resume().on('end', send));
  };
  for (let client = 0; client < clients; ++client) send();
} else {
  const server = http.createServer(handle).listen(0, '127.0.0.1', () => {
    const { port } = /** @type {import('net').AddressInfo} */ (server.address());
    console.log(`pid ${process.pid}`);
    const load = require('child_process').fork(__filename, [...process.argv.slice(2), String(port)]);
    load.on('exit', () => process.exit());
  });
}
