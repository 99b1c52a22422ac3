package sql

// These lists are the dialects' own words. A function is on one only if it changes nothing, and runs no statement that it is given.
const (
	operators = `+ - * / % ^ < > = == <= >= <> != || | & ~ << >> -> ->> #> #>> #- @> <@ ? ?| ?& @? @@ && ~* !~ !~* ~~ ~~* !~~ !~~*
		=> <-> <=> <#> # @ ^@`

	// beforeGroups are the keywords that a parenthesis may follow.
	beforeGroups = `select distinct all on where and or not in exists any some values row array case when then else between symmetric
		like ilike glob to escape is by having limit offset over filter group as from using union intersect except
		returning cast sets cube rollup grouping zone first next both leading trailing for overlaps`
	// afterSources are those that may follow a table, and are no alias.
	afterSources = `join inner left right full cross natural outer on using indexed not tablesample and or then else end when is from
		as asc desc`
	// valueWords stand for a value, even where a column has the same name.
	valueWords = `user current_user session_user system_user current_role current_schema current_catalog current_date current_time
		current_timestamp localtime localtimestamp null true false`

	sizedTypes = `numeric decimal varchar char character varying bit timestamp timestamptz time timetz interval float vector`

	commonFunctions = `count sum avg min max string_agg row_number rank dense_rank percent_rank cume_dist ntile lag lead first_value
		last_value nth_value coalesce nullif abs round sign ceil ceiling floor trunc mod power pow sqrt exp ln log log10 pi
		sin cos tan asin acos atan atan2 degrees radians random lower upper length octet_length substr substring trim ltrim rtrim
		replace concat concat_ws format date json_array_length json_each json_object json_array generate_series`

	sqliteFunctions = `total group_concat ifnull iif if instr printf quote hex unhex char unicode typeof likely unlikely likelihood soundex
		zeroblob randomblob log2 time datetime julianday unixepoch strftime timediff changes total_changes last_insert_rowid
		json jsonb json_extract json_type json_valid json_quote json_tree json_group_array json_group_object json_set json_insert
		json_replace json_remove json_patch json_pretty bm25 highlight snippet match regexp`

	postgreSQLFunctions = `array_agg bool_and bool_or every bit_and bit_or stddev stddev_pop stddev_samp variance var_pop var_samp corr
		covar_pop covar_samp regr_slope regr_intercept percentile_cont percentile_disc mode any_value greatest least div cbrt
		width_bucket gcd lcm num_nulls num_nonnulls
		char_length character_length bit_length position overlay strpos left right lpad rpad btrim initcap reverse repeat translate
		split_part starts_with ascii chr md5 sha256 encode decode convert_from convert_to to_hex quote_ident quote_literal
		quote_nullable regexp_replace regexp_match regexp_matches regexp_like regexp_count regexp_substr regexp_split_to_array
		regexp_split_to_table string_to_array string_to_table text int4 int8 float8 bool gen_random_uuid
		now clock_timestamp statement_timestamp transaction_timestamp current_timestamp age extract date_part date_trunc date_bin
		timezone to_char to_date to_timestamp to_number make_date make_time make_timestamp make_timestamptz make_interval
		justify_days justify_hours justify_interval isfinite daterange tsrange tstzrange int4range int8range numrange isempty
		unnest cardinality array_length array_upper array_lower array_position array_positions array_append array_prepend array_cat
		array_remove array_replace array_to_string array_to_json generate_subscripts
		to_json to_jsonb row_to_json json_agg jsonb_agg json_object_agg jsonb_object_agg json_build_object jsonb_build_object
		json_build_array jsonb_build_array json_array_elements jsonb_array_elements json_array_elements_text
		jsonb_array_elements_text jsonb_array_length jsonb_each json_each_text jsonb_each_text json_object_keys jsonb_object_keys
		json_extract_path json_extract_path_text jsonb_extract_path jsonb_extract_path_text json_typeof jsonb_typeof jsonb_set
		jsonb_insert jsonb_pretty jsonb_strip_nulls jsonb_path_query jsonb_path_query_first jsonb_path_query_array
		jsonb_path_exists jsonb_to_record jsonb_to_recordset json_to_record json_to_recordset json_populate_record
		to_tsvector to_tsquery plainto_tsquery phraseto_tsquery websearch_to_tsquery ts_rank ts_rank_cd ts_headline
		version current_setting current_database current_schema current_schemas pg_backend_pid pg_typeof format_type to_regclass
		obj_description col_description pg_size_pretty pg_relation_size pg_total_relation_size pg_table_size pg_indexes_size
		pg_database_size pg_column_size pg_get_viewdef pg_get_indexdef pg_get_constraintdef pg_get_triggerdef pg_get_functiondef
		pg_get_expr pg_get_userbyid pg_get_serial_sequence pg_table_is_visible pg_is_in_recovery pg_postmaster_start_time
		pg_blocking_pids has_table_privilege has_column_privilege has_schema_privilege currval lastval`

	// samples are the catalog's tables that hold values from other tables.
	samples = `pg_stats pg_stats_ext pg_stats_ext_exprs pg_statistic pg_statistic_ext_data
		sqlite_stat2 sqlite_stat3 sqlite_stat4 sqlite_dbpage sqlite_dbdata`

	// readingPragmas only read, with an argument too. settingPragmas only read without one.
	readingPragmas = `table_info table_xinfo table_list index_list index_info index_xinfo foreign_key_list foreign_key_check database_list
		integrity_check quick_check collation_list function_list compile_options`
	settingPragmas = `foreign_keys user_version schema_version application_id journal_mode page_count page_size freelist_count encoding
		synchronous cache_size busy_timeout auto_vacuum`
)
