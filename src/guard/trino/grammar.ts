// What the front end takes from the generated grammar. Node cannot load these modules as they are published, so
// scripts/bundle-grammar.mjs bundles this file, and the rest of the code imports it as `#trino-grammar`.
export { BailErrorStrategy, CharStreams, CommonTokenStream, ParserRuleContext, PredictionMode, Token } from 'antlr4ng';
export { TrinoSqlLexer } from 'dt-sql-parser/dist/lib/trino/TrinoSqlLexer.js';
export { TrinoSqlParser } from 'dt-sql-parser/dist/lib/trino/TrinoSqlParser.js';
