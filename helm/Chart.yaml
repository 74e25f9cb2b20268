apiVersion: v2
name: cistern
description: Durable, queryable memory for LLM agents, served over MCP
type: application
version: 0.1.0
appVersion: "0.1.0"
kubeVersion: ">=1.27.0-0"
