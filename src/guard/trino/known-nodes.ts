/** The grammar's nodes that a query may hold. One that an upgrade adds is refused until it is listed here. */
export const KNOWN_NODES: ReadonlySet<string> = new Set(
  `StatementDefault RootQuery QueryStatement With NamedQuery QueryNoWith LimitRowCount RowCount QueryTermDefault
  SetOperation Subquery QueryPrimaryDefault Table InlineTable SortItem QuerySpecification WhereClause HavingClause
  SelectList SelectItem SelectAllWithoutTable TableAllColumns SelectLiteralColumnName SelectExpressionColumnName
  SetQuantifier GroupBy MultipleGroupingSets SingleGroupingSet Cube Rollup GroupingSet GroupingTerm

  RelationDefault JoinRelation JoinType JoinCriteria JoinColumnEquality JoinColumnReference SampledRelation SampleType
  AliasedRelation ColumnAliases ExpressionSourceTable ParenthesizedRelation TableName SubqueryRelation Unnest Lateral
  TableFunctionInvocation TableOrViewName TableRef ViewRef QueryPeriod RangeType

  Expression LogicalNot Predicated Or And Comparison Like InSubquery DistinctFrom InList NullPredicate Between
  QuantifiedComparison ComparisonOperator ComparisonQuantifier ValueExpressionDefault Concatenation ArithmeticBinary
  ArithmeticUnary AtTimeZone TimeZoneInterval TimeZoneString Dereference TypeConstructor Substring Cast Lambda Trim
  TrimsSpecification ParenthesizedExpression Parameter Normalize NormalForm ListAgg ListAggOverflowBehavior
  ListAggCountIndication SimpleCase SearchedCase WhenClause ColumnReference RowConstructor Subscript Coalesce
  SubqueryExpression Extract ArrayConstructor FunctionCall Filter Exists Position GroupingOperation
  CurrentDate CurrentTime CurrentTimestamp LocalTime LocalTimestamp CurrentUser CurrentCatalog CurrentSchema CurrentPath

  Over WindowDefinition WindowSpecification PartitionBy WindowFrame FrameExtent BoundedFrame UnboundedFrame
  CurrentRowBound NullTreatment ProcessingMode Measure

  PatternRecognition MeasureDefinition RowsPerMatch EmptyMatchHandling SkipTo SubsetDefinition VariableDefinition
  QuantifiedPrimary PatternConcatenation PatternAlternation PatternPermutation PartitionEndAnchor PatternVariable
  ExcludedPattern PartitionStartAnchor EmptyPattern GroupedPattern ZeroOrMoreQuantifier OneOrMoreQuantifier
  ZeroOrOneQuantifier RangeQuantifier

  JsonValue JsonObject JsonArray JsonExists JsonQuery JsonPathInvocation JsonValueExpression JsonRepresentation
  JsonArgument JsonExistsErrorBehavior JsonValueBehavior JsonQueryWrapperBehavior JsonQueryBehavior JsonObjectMember
  JsonTable QueryColumn NestedColumns ValueColumn OrdinalityColumn CrossPlan JoinPlan LeafPlan UnionPlan
  JsonTablePathName PlanPrimary JsonTableDefaultPlan

  NullLiteral IntervalLiteral Interval IntervalField NumericLiteral DecimalLiteral DoubleLiteral IntegerLiteral
  BooleanLiteral BooleanValue BinaryLiteral StringLiteral UnicodeStringLiteral BasicStringLiteral

  RowType IntervalType ArrayType DoublePrecisionType TimeType LegacyArrayType GenericType DateTimeType LegacyMapType
  RowField TypeParameter

  FunctionName ColumnRef ColumnName QualifiedName QuotedIdentifier UnquotedIdentifier`.split(/\s+/),
);
