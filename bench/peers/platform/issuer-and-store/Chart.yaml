apiVersion: v2
name: issuer-and-store
version: 0.1.0
