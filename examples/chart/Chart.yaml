apiVersion: v2
name: shop
description: Three Deployments that share a Secret. It needs no change to be guarded.
version: 0.1.0
