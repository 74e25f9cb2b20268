#!/usr/bin/env node
// The build's bundle of `run.ts`, which loads faster than its modules do one by one.
import '#command';
