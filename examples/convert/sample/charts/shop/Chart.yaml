apiVersion: v2
name: shop
version: 1.2.0
description: A sample that mints a password on every render
