resources: [../base/shop.yaml]
