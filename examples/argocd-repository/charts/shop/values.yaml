logLevel: info
persistence: false
