# Every option, at its default. An edit takes effect within a second. A duration is milliseconds, or text such as 90s.
# In a host application, set these in the host's own `harper-render-sweep:` block instead.
renderSweep:
  sweepInterval: 1m # longest gap between sweeps; the sweeper also wakes for the next row that comes due
  sweepCap: 500000 # most rows that one sweep reads; a capped sweep is continued at once
  readyCapacity: 2000000 # most due rows held in memory; needs a restart
  auditInterval: 1h # gap between comparisons of memory with the table; 0 is off
  defaultInterval: 24h # cadence of a row that carries none
  adaptive: false # true, or { rendersPerHour: 5000 }: spend the renders where they buy the most freshness
  minInterval: 1h # shortest adapted cadence
  maxInterval: 7d # longest adapted cadence
  sitemapBoost: 2 # score multiplier for rows from a sitemap
  deviceTypes: [desktop] # rows made for a URL that is given without a device
  leaseTime: 10m # how long a renderer has for a job
  maxClaim: 1000 # most jobs in one claim
  maxAttempts: 3 # grants of one occurrence before it waits for its next slot
  retryDelay: 30s # wait after a first failure; it doubles each time
  recheckInterval: 7d # wait after a non-indexable or permanently moved page
  hostLimits: {} # by host name, or '*' for each other host: { concurrency: 4, perSecond: 2 }
  rules: [] # by pattern, and the first that matches wins: { match: /products/*, interval: 6h } or { match: /cart*, exclude: true }
  maxRenderAge: 0 # above 0, a page is checked first, and rendered only if it changed or its last render is this old
  canaries: false # after a deploy, render a few pages of each kind, and the rest only if those changed
  guardPages: true # keep the stored page when a render has lost its title or most of its text
  sitemaps: [] # imported again and again: URLs, or { url, refreshInterval: 1h, interval, prune: false, allowHosts: [] }
  serving: null # answers crawlers on /prerender/: { hosts: [shop.example], tokens: [a-long-secret] }
  rendererRoles: [renderer] # Harper roles that may claim and report
  operatorRoles: [] # Harper roles that may do everything
  metricsRoles: [] # Harper roles that may read the Prometheus metrics, and nothing else
  callbackOrigin: null # where renderers reach this node, if a proxy hides that
  diskReserve: null # bytes to keep free; null is a tenth of the disk, and at most 2 GB
  indexAccess: auto # `search` reads the table through Harper's documented calls only, and is slower
  replicas: all # in a cluster, how many nodes store each row and page
  nodeTimeout: 10s # how long a node may be silent before its peers take its rows
  handoverRate: 2000 # most rows a second that a node writes again for new holders

# What Harper loads.
graphqlSchema:
  files: schema/*.graphql
jsResource:
  files: dist/resources/index.js
pluginModule: scripts/plugin-entry.js
