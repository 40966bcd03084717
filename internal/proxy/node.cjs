// Node before 22.21 heeds no proxy variable. This leads its fetch and its https module to Vigil's proxy.
if (process.env.HTTPS_PROXY && !process.allowedNodeEnvironmentFlags.has('--use-env-proxy')) {
  const http = require('http'), https = require('https'), net = require('net'), tls = require('tls');
  const proxy = new URL(process.env.HTTPS_PROXY);

  const tunnel = (host, port, secure, done) => {
    const target = `${net.isIPv6(host) ? `[${host}]` : host}:${port}`;
    const headers = {host: target, 'proxy-authorization': `Basic ${btoa(`${proxy.username}:${proxy.password}`)}`};
    http.request({host: proxy.hostname, port: proxy.port, method: 'CONNECT', path: target, headers, agent: false})
      .on('error', done)
      .on('connect', (answer, socket) => {
        if (answer.statusCode !== 200) {
          socket.destroy();
          return done(new Error(`the proxy answered ${answer.statusCode} for ${target}`));
        }
        if (!secure) return done(null, socket);
        const inner = tls.connect({servername: net.isIP(host) ? undefined : host, ...secure, host, socket});
        inner.once('error', done).once('secureConnect', () => done(null, inner.off('error', done)));
      })
      .end();
  };

  https.globalAgent.createConnection = (options, done) => tunnel(options.host, options.port, options, done);

  const direct = globalThis.fetch, dispatcher = Symbol.for('undici.globalDispatcher.1');
  let ready = false;
  if (direct) globalThis.fetch = function fetch(...args) {
    if (!ready) {
      ready = true;
      new Response(); // This loads Node's client, which it does not export.
      const Agent = globalThis[dispatcher].constructor;
      if (Agent.name === 'Agent') globalThis[dispatcher] = new Agent({
        connect: ({protocol, hostname, port}, done) => {
          const secure = protocol === 'https:';
          tunnel(hostname.replace(/[[\]]/g, ''), port || (secure ? 443 : 80), secure && {}, done);
        },
      });
    }
    return direct(...args);
  };
}
