name: shop
region: us-west-2
loadBalancer: true
externalDns: { zones: [shop.example.com] }
certManager: { zones: [shop.example.com], email: ops@example.com }
externalSecrets: { secrets: [shop/*] }
charts:
  shop/web:
    chart: ./web
    values: { host: shop.example.com, secret: shop/web }
