const words = (text: string): string[] => text.split(/\s+/);

/** Those of Trino 476's SHOW FUNCTIONS that compute from their arguments, the clock or chance. */
export const BUILT_IN_FUNCTIONS = words(
  `abs acos all_match any_match any_value approx_distinct approx_most_frequent approx_percentile approx_set arbitrary
  array_agg array_distinct array_except array_histogram array_intersect array_join array_max array_min array_position
  array_remove array_sort array_union arrays_overlap asin at_timezone atan atan2 avg bar beta_cdf bit_count
  bitwise_and bitwise_and_agg bitwise_left_shift bitwise_not bitwise_or bitwise_or_agg bitwise_right_shift
  bitwise_right_shift_arithmetic bitwise_xor bitwise_xor_agg bool_and bool_or cardinality cbrt ceil ceiling checksum
  chr codepoint color combinations concat concat_ws contains contains_sequence corr cos cosh cosine_distance
  cosine_similarity count count_if covar_pop covar_samp crc32 cume_dist current_date current_timezone date date_add
  date_diff date_format date_parse date_trunc day day_of_month day_of_week day_of_year degrees dense_rank dot_product
  dow doy e element_at empty_approx_set euclidean_distance every exp filter first_value flatten floor format_datetime
  format_number from_base from_base32 from_base64 from_base64url from_big_endian_32 from_big_endian_64 from_hex
  from_ieee754_32 from_ieee754_64 from_iso8601_date from_iso8601_timestamp from_iso8601_timestamp_nanos from_unixtime
  from_unixtime_nanos from_utf8 geometric_mean greatest hamming_distance hash_counts histogram hmac_md5 hmac_sha1
  hmac_sha256 hmac_sha512 hour human_readable_seconds infinity intersection_cardinality inverse_beta_cdf
  inverse_normal_cdf is_finite is_infinite is_json_scalar is_nan jaccard_index json_array_contains json_array_get
  json_array_length json_extract json_extract_scalar json_format json_parse json_size kurtosis lag last_day_of_month
  last_value lead least length levenshtein_distance listagg ln log log10 log2 lower lpad ltrim luhn_check
  make_set_digest map map_agg map_concat map_entries map_filter map_from_entries map_keys map_union map_values
  map_zip_with max max_by md5 merge merge_set_digest millisecond min min_by minute mod month multimap_agg
  multimap_from_entries murmur3 nan ngrams none_match normal_cdf normalize now nth_value ntile numeric_histogram
  parse_data_size parse_datetime parse_duration parse_presto_data_size percent_rank pi pow power qdigest_agg
  quantile_at_value quarter radians rand random rank reduce reduce_agg regexp_count regexp_extract regexp_extract_all
  regexp_like regexp_position regexp_replace regexp_split regr_intercept regr_slope render repeat replace reverse rgb
  round row_number rpad rtrim second sequence sha1 sha256 sha512 shuffle sign sin sinh skewness slice soundex split
  split_part split_to_map split_to_multimap spooky_hash_v2_32 spooky_hash_v2_64 sqrt starts_with stddev stddev_pop
  stddev_samp strpos substr substring sum t_cdf t_pdf tan tanh tdigest_agg timezone timezone_hour timezone_minute
  to_base to_base32 to_base64 to_base64url to_big_endian_32 to_big_endian_64 to_hex to_ieee754_32 to_ieee754_64
  to_iso8601 to_milliseconds to_unixtime to_utf8 transform transform_keys transform_values translate trim trim_array
  truncate typeof upper url_decode url_encode url_extract_fragment url_extract_host url_extract_parameter
  url_extract_path url_extract_port url_extract_protocol url_extract_query uuid value_at_quantile values_at_quantiles
  var_pop var_samp variance week week_of_year width_bucket wilson_interval_lower wilson_interval_upper with_timezone
  word_stem xxhash64 year year_of_week yow zip zip_with`,
);

/** Written as calls, but part of the language or of MATCH_RECOGNIZE, so SHOW FUNCTIONS leaves them out. */
const SPECIAL_FORMS = words('coalesce format if nullif try classifier first last match_number next prev');

/** From the geospatial and Teradata plugins, which Trino ships with. */
const PLUGIN_FUNCTIONS =
  words(`bing_tile bing_tile_at bing_tile_coordinates bing_tile_polygon bing_tile_quadkey bing_tile_zoom_level
  bing_tiles_around char2hexint convex_hull_agg from_encoded_polyline from_geojson_geometry geometry_from_hadoop_shape
  geometry_invalid_reason geometry_nearest_points geometry_to_bing_tiles geometry_union geometry_union_agg
  great_circle_distance index line_interpolate_point line_interpolate_points line_locate_point simplify_geometry
  spatial_partitioning spatial_partitions st_area st_asbinary st_astext st_boundary st_buffer st_centroid st_contains
  st_convexhull st_coorddim st_crosses st_difference st_dimension st_disjoint st_distance st_endpoint st_envelope
  st_envelopeaspts st_equals st_exteriorring st_geometries st_geometryfromtext st_geometryn st_geometrytype
  st_geomfrombinary st_geomfromkml st_interiorringn st_interiorrings st_intersection st_intersects st_isclosed
  st_isempty st_isring st_issimple st_isvalid st_length st_linefromtext st_linestring st_multipoint st_numgeometries
  st_numinteriorring st_numpoints st_overlaps st_point st_pointn st_points st_polygon st_relate st_startpoint
  st_symdifference st_touches st_union st_within st_x st_xmax st_xmin st_y st_ymax st_ymin to_char to_date
  to_encoded_polyline to_geojson_geometry to_geometry to_spherical_geography to_timestamp`);

/** The functions that a query may call. One that a later release or another plugin adds is closed until it is listed. */
export const KNOWN_FUNCTIONS: ReadonlySet<string> = new Set([
  ...BUILT_IN_FUNCTIONS,
  ...SPECIAL_FORMS,
  ...PLUGIN_FUNCTIONS,
]);
