CREATE TABLE public.branch_history (
    branch_hk character varying(32),
    code character varying(8),
    street character varying(20),
    record_source character varying(100),
    load_date timestamp without time zone,
    valid_from timestamp without time zone,
    valid_to timestamp without time zone
);

CREATE TABLE public.brg_loan (
    member_hk character varying(64),
    book_hk character varying(64),
    load_cycle_id bigint
);

CREATE TABLE public.bridge_reading (
    member_key bigint,
    isbn text
);

CREATE TABLE public.bridge_twin (
    original_key character varying(64),
    member_key character varying(64)
);

CREATE TABLE public.contact_history (
    member_hk character varying(64),
    member_no character varying(8),
    reach character varying(20),
    record_source character varying(100),
    load_date timestamp without time zone,
    valid_from timestamp without time zone,
    valid_to timestamp without time zone,
    load_cycle_id bigint
);

CREATE TABLE public.d_book (
    book_hk character varying(64),
    isbn character varying(8),
    version integer,
    date_from timestamp without time zone,
    date_to timestamp without time zone,
    is_current boolean,
    title character varying(20),
    genre character varying(8),
    load_dt timestamp without time zone
);

CREATE TABLE public.d_member (
    member_hk character varying(64),
    member_no character varying(8),
    version integer,
    date_from timestamp without time zone,
    date_to timestamp without time zone,
    is_current boolean,
    name character varying(20),
    town character varying(20),
    load_dt timestamp without time zone
);

CREATE TABLE public.dim_branch (
    dim_key bigint,
    code character varying(8),
    version integer,
    date_from timestamp without time zone,
    date_to timestamp without time zone,
    is_current boolean,
    street character varying(20),
    load_dt timestamp without time zone
);

CREATE TABLE public.dim_day (
    date_key integer,
    year integer,
    load_dt timestamp without time zone
);

CREATE TABLE public.dim_reader (
    member_key bigint,
    member_no character varying(8),
    version integer,
    date_from timestamp without time zone,
    date_to timestamp without time zone,
    is_current boolean,
    name character varying(20),
    town character varying(20),
    load_dt timestamp without time zone
);

CREATE TABLE public.dim_term (
    term_key bigint,
    days bigint,
    load_dt timestamp without time zone
);

CREATE TABLE public.dim_title (
    isbn text,
    title text,
    load_dt timestamp without time zone
);

CREATE TABLE public.dv_load_cycle (
    cycle_id bigint,
    updated_at timestamp without time zone
);

CREATE TABLE public.dv_orphan_quarantine (
    load_date timestamp without time zone,
    model_name character varying(200),
    child_table character varying(200),
    parent_table character varying(200),
    policy character varying(40),
    reason character varying(40),
    business_key character varying(1000),
    parent_hash character varying(256),
    record_source character varying(200)
);

CREATE TABLE public.f_loan (
    member_key character varying(64),
    book_key character varying(64),
    loan_no character varying(8),
    days bigint
);

CREATE TABLE public.fact_daily (
    lent timestamp without time zone,
    day_key integer,
    loans bigint
);

CREATE TABLE public.fact_delivered (
    day_key integer,
    loan_no text,
    days bigint
);

CREATE TABLE public.fact_lending (
    member_key bigint,
    day_key integer,
    loan_no character varying(8),
    length_band text,
    term_key bigint,
    days bigint
);

CREATE TABLE public.fact_move (
    branch_key bigint,
    street character varying(20),
    moves integer
);

CREATE TABLE public.fact_progress (
    loan_no character varying(8),
    day_key integer,
    days bigint
);

CREATE TABLE public.fact_total (
    member_key bigint,
    days bigint
);

CREATE TABLE public.fact_visit (
    day_key integer,
    loan_no character varying(8),
    lent timestamp without time zone
);

CREATE TABLE public.hub_book (
    book_hk character varying(64),
    isbn character varying(8),
    record_source character varying(100),
    load_date timestamp without time zone,
    load_cycle_id bigint
);

CREATE TABLE public.hub_branch (
    branch_hk character varying(32),
    code character varying(8),
    record_source character varying(100),
    load_date timestamp without time zone
);

CREATE TABLE public.hub_member (
    member_hk character varying(64),
    member_no character varying(8),
    record_source character varying(100),
    load_date timestamp without time zone,
    load_cycle_id bigint
);

CREATE TABLE public.ids (
    hk_raw character varying(64),
    hk_durable character varying(64),
    preferred_bk character varying(256),
    hk_master character varying(64),
    valid_from timestamp without time zone,
    valid_to timestamp without time zone,
    record_source character varying(100),
    rule_version bigint
);

CREATE TABLE public.lnk_loan (
    loan_hk character varying(64),
    member_hk character varying(64),
    book_hk character varying(64),
    loan_no character varying(8),
    record_source character varying(100),
    load_date timestamp without time zone,
    load_cycle_id bigint
);

CREATE TABLE public.lnk_twin (
    twin_hk character varying(64),
    original_hk character varying(64),
    member_hk character varying(64),
    record_source character varying(100),
    load_date timestamp without time zone,
    load_cycle_id bigint
);

CREATE TABLE public.load_pipeline_metric (
    run_id character varying(64) NOT NULL,
    pipeline_name character varying(255) NOT NULL,
    element_type character varying(64),
    element_name character varying(255),
    source_name character varying(255),
    source_rows_read bigint,
    target_rows_read bigint,
    target_rows_inserted bigint,
    errors bigint,
    execution_start_date timestamp without time zone,
    execution_end_date timestamp without time zone,
    duration_ms bigint
);

CREATE TABLE public.load_run (
    run_id character varying(64) NOT NULL,
    started_at timestamp without time zone,
    finished_at timestamp without time zone,
    model_type character varying(16),
    model_name character varying(255),
    workflow_name character varying(255),
    workflow_execution_id character varying(64),
    log_channel_id character varying(64),
    pipeline_run_configuration character varying(255),
    success boolean,
    error_count bigint
);

CREATE TABLE public.loans_now (
    loan_no character varying(8),
    member_no character varying(8),
    isbn character varying(8),
    lent timestamp without time zone,
    days bigint
);

CREATE TABLE public.member_history (
    member_hk character varying(64),
    member_no character varying(8),
    name character varying(20),
    town character varying(20),
    record_source character varying(100),
    load_date timestamp without time zone,
    valid_from timestamp without time zone,
    valid_to timestamp without time zone,
    load_cycle_id bigint
);

CREATE VIEW public.members_now AS
 SELECT member_history.member_no,
    member_history.name,
    member_history.town
   FROM public.member_history
  WHERE ((member_history.valid_to > '9000-01-01 00:00:00'::timestamp without time zone) AND ((member_history.member_no)::text <> ''::text));

CREATE TABLE public.person_history (
    member_hk character varying(64),
    name character varying(20),
    town character varying(20),
    record_source character varying(100),
    load_date timestamp without time zone,
    valid_from timestamp without time zone,
    valid_to timestamp without time zone,
    hk_raw character varying(64),
    preferred_bk character varying(256),
    map_rule_version bigint,
    load_cycle_id bigint
);

CREATE TABLE public.pit_member (
    member_hk character varying(64),
    snapshot_date timestamp without time zone,
    sat_member_ldts timestamp without time zone,
    load_cycle_id bigint
);

CREATE TABLE public.ref_genre (
    genre character varying(8),
    label character varying(20),
    load_date timestamp without time zone,
    record_source character varying(100),
    load_cycle_id bigint
);

CREATE TABLE public.sat_book (
    book_hk character varying(64),
    title character varying(20),
    genre character varying(8),
    record_source character varying(100),
    load_date timestamp without time zone,
    load_cycle_id bigint
);

CREATE TABLE public.sat_branch (
    branch_hk character varying(32),
    street character varying(20),
    record_source character varying(100),
    load_date timestamp without time zone,
    load_end_date timestamp without time zone
);

CREATE TABLE public.sat_loan (
    loan_hk character varying(64),
    lent timestamp without time zone,
    days bigint,
    record_source character varying(100),
    load_date timestamp without time zone,
    load_cycle_id bigint
);

CREATE TABLE public.sat_member (
    member_hk character varying(64),
    name character varying(20),
    town character varying(20),
    record_source character varying(100),
    load_date timestamp without time zone,
    load_cycle_id bigint
);

CREATE TABLE public.sat_phone (
    member_hk character varying(64),
    line character varying(8),
    phone character varying(20),
    record_source character varying(100),
    load_date timestamp without time zone,
    load_cycle_id bigint
);

CREATE TABLE public.schema_harvest_change (
    harvest_run_id character varying(64) NOT NULL,
    change_seq bigint NOT NULL,
    subject_key character varying(512),
    change_kind character varying(64),
    field_name character varying(255),
    expected_detail character varying(2000),
    actual_detail character varying(2000),
    severity character varying(16)
);

CREATE TABLE public.schema_harvest_field (
    harvest_run_id character varying(64) NOT NULL,
    subject_key character varying(512) NOT NULL,
    field_role character varying(16) NOT NULL,
    field_name character varying(255) NOT NULL,
    hop_type character varying(64),
    field_length character varying(64),
    field_precision character varying(64),
    primary_key_position bigint,
    source_data_type character varying(128)
);

CREATE TABLE public.schema_harvest_fk (
    harvest_run_id character varying(64) NOT NULL,
    subject_key character varying(512) NOT NULL,
    field_role character varying(16) NOT NULL,
    constraint_name character varying(255) NOT NULL,
    child_schema character varying(255),
    child_table character varying(255),
    child_columns character varying(2000),
    parent_schema character varying(255),
    parent_table character varying(255),
    parent_columns character varying(2000)
);

CREATE TABLE public.schema_harvest_run (
    harvest_run_id character varying(64) NOT NULL,
    started_at timestamp without time zone,
    finished_at timestamp without time zone,
    resource_group_name character varying(255),
    catalog_connection character varying(255),
    expected_baseline character varying(128),
    status character varying(16),
    subject_count bigint,
    change_count bigint,
    error_count bigint,
    subjects_with_changes bigint,
    workflow_name character varying(255),
    workflow_execution_id character varying(64),
    scope_summary character varying(2000)
);

CREATE TABLE public.schema_harvest_subject (
    harvest_run_id character varying(64) NOT NULL,
    subject_key character varying(512) NOT NULL,
    catalog_connection character varying(255),
    source_type character varying(32),
    database_meta_name character varying(255),
    schema_name character varying(255),
    table_name character varying(255),
    discovery_status character varying(32),
    in_sync boolean,
    change_count bigint,
    message character varying(4000)
);

CREATE TABLE public.sts_member (
    member_hk character varying(64),
    record_status character varying(100),
    record_source character varying(100),
    load_date timestamp without time zone,
    load_cycle_id bigint
);

CREATE TABLE public.vaultflow_rejects (
    table_name text,
    reason character varying(40),
    content text,
    content_hash character varying(32),
    load_date timestamp without time zone
);

CREATE TABLE public.vaultflow_state (
    table_name text,
    marker text,
    value text,
    load_date timestamp without time zone
);

CREATE TABLE public.workflow_load_overview (
    overview_id character varying(64) NOT NULL,
    workflow_execution_id character varying(64),
    root_workflow_name character varying(255),
    metrics_workflow_name character varying(255),
    started_at timestamp without time zone,
    finished_at timestamp without time zone,
    duration_ms bigint,
    model_count bigint,
    pipeline_count bigint,
    insight_count bigint,
    total_source_rows_read bigint,
    total_target_rows_inserted bigint,
    total_errors bigint,
    success boolean
);

CREATE TABLE public.workflow_load_overview_model (
    overview_id character varying(64) NOT NULL,
    sequence_no bigint NOT NULL,
    load_run_id character varying(64),
    model_type character varying(16),
    model_name character varying(255),
    pipeline_count bigint,
    source_rows_read bigint,
    target_rows_read bigint,
    target_rows_inserted bigint,
    errors bigint,
    duration_ms bigint,
    insight_count bigint,
    success boolean
);

INSERT INTO public.branch_history VALUES
	('2bf8f791695c70efa9c14e6f1c326403', 'north', 'Quay', 'branches', '2024-01-01 00:00:00', '1900-01-01 00:00:00', '2024-01-02 00:00:00'),
	('2bf8f791695c70efa9c14e6f1c326403', 'north', 'Market', 'branches', '2024-01-02 00:00:00', '2024-01-02 00:00:00', '9999-12-31 23:59:59'),
	('7215ee9c7d9dc229d2921a40e899ec5f', ' ', 'Unknown', 'branches', '2024-01-01 00:00:00', '1900-01-01 00:00:00', '9999-12-31 23:59:59');

INSERT INTO public.brg_loan VALUES
	('ffffffffffffffffffffffffffffffff00000000000000000000000000000000', 'ffffffffffffffffffffffffffffffff00000000000000000000000000000000', 4),
	('0892a10ece1f933ee98f5d554601b28f8437801d1aa1b77799e4035ddcb6950c', 'abdbc2b5cc2c7a519b72bf7a164c58ebf892ab0c2df6468213705cc2f0da8561', 4),
	('2d214ca69b86c255be416d42cca977a59b34a7492873105522c35015fab806f0', '5b950e77941d01cdf246d00b1ece546bc95234b77d98b44c9187e2733afa696a', 4),
	('0000000000000000000000000000000000000000000000000000000000000000', '0000000000000000000000000000000000000000000000000000000000000000', 4),
	('2d214ca69b86c255be416d42cca977a59b34a7492873105522c35015fab806f0', 'abdbc2b5cc2c7a519b72bf7a164c58ebf892ab0c2df6468213705cc2f0da8561', 4),
	('67629a19d082ed3a6a50d4e4ff97d02f6208b8706aeef961e0d6a438604211df', '5b950e77941d01cdf246d00b1ece546bc95234b77d98b44c9187e2733afa696a', 4);

INSERT INTO public.bridge_reading VALUES
	(1, 'B1'),
	(2, 'B2'),
	(4, 'B2'),
	(3, 'B1');

INSERT INTO public.bridge_twin VALUES
	('2d214ca69b86c255be416d42cca977a59b34a7492873105522c35015fab806f0', '449a900ec53efd69a2257a22fea51a952f82eb4039b6d44626393f215aabe9c1');

INSERT INTO public.contact_history VALUES
	('0000000000000000000000000000000000000000000000000000000000000000', NULL, NULL, 'sat_member', '2024-01-01 00:00:00', '1900-01-01 00:00:00', '9999-12-31 23:59:59', 4),
	('2d214ca69b86c255be416d42cca977a59b34a7492873105522c35015fab806f0', 'M1', 'Bruges', 'sat_member', '2024-01-02 00:00:00', '2024-01-02 00:00:00', '9999-12-31 23:59:59', 4),
	('2d214ca69b86c255be416d42cca977a59b34a7492873105522c35015fab806f0', 'M1', 'Ghent', 'sat_member', '2024-01-01 00:00:00', '1900-01-01 00:00:00', '2024-01-02 00:00:00', 4),
	('0892a10ece1f933ee98f5d554601b28f8437801d1aa1b77799e4035ddcb6950c', 'M2', NULL, 'sat_member', '2024-01-01 00:00:00', '1900-01-01 00:00:00', '9999-12-31 23:59:59', 4),
	('67629a19d082ed3a6a50d4e4ff97d02f6208b8706aeef961e0d6a438604211df', 'M3', 'Liege', 'sat_member', '2024-01-01 00:00:00', '1900-01-01 00:00:00', '9999-12-31 23:59:59', 4),
	('449a900ec53efd69a2257a22fea51a952f82eb4039b6d44626393f215aabe9c1', 'M4', 'Ypres', 'sat_member', '2024-01-02 00:00:00', '1900-01-01 00:00:00', '9999-12-31 23:59:59', 4);

INSERT INTO public.d_book VALUES
	('5b950e77941d01cdf246d00b1ece546bc95234b77d98b44c9187e2733afa696a', 'B1', 1, '2024-01-01 00:00:00', '9999-12-31 23:59:59', true, 'Dunes', 'sf', '2024-01-01 00:00:00'),
	('abdbc2b5cc2c7a519b72bf7a164c58ebf892ab0c2df6468213705cc2f0da8561', 'B2', 1, '2024-01-01 00:00:00', '9999-12-31 23:59:59', true, 'Moors', 'novel', '2024-01-01 00:00:00'),
	('?', NULL, 1, '1900-01-01 00:00:00', '9999-12-31 23:59:59', true, NULL, NULL, '2024-01-01 00:00:00');

INSERT INTO public.d_member VALUES
	('0892a10ece1f933ee98f5d554601b28f8437801d1aa1b77799e4035ddcb6950c', 'M2', 1, '2024-01-01 00:00:00', '9999-12-31 23:59:59', true, 'Bob', NULL, '2024-01-01 00:00:00'),
	('67629a19d082ed3a6a50d4e4ff97d02f6208b8706aeef961e0d6a438604211df', 'M3', 1, '2024-01-01 00:00:00', '9999-12-31 23:59:59', true, 'Cas', 'Liege', '2024-01-01 00:00:00'),
	('?', NULL, 1, '1900-01-01 00:00:00', '9999-12-31 23:59:59', true, NULL, NULL, '2024-01-01 00:00:00'),
	('2d214ca69b86c255be416d42cca977a59b34a7492873105522c35015fab806f0', 'M1', 1, '2024-01-01 00:00:00', '2024-01-02 00:00:00', false, 'Ann', 'Ghent', '2024-01-01 00:00:00'),
	('2d214ca69b86c255be416d42cca977a59b34a7492873105522c35015fab806f0', 'M1', 2, '2024-01-02 00:00:00', '9999-12-31 23:59:59', true, 'Ann', 'Bruges', '2024-01-02 00:00:00'),
	('449a900ec53efd69a2257a22fea51a952f82eb4039b6d44626393f215aabe9c1', 'M4', 1, '2024-01-02 00:00:00', '9999-12-31 23:59:59', true, 'Anne', 'Ypres', '2024-01-02 00:00:00');

INSERT INTO public.dim_branch VALUES
	(1, ' ', 1, '2024-01-01 00:00:00', '9999-12-31 23:59:59', true, 'Unknown', '2024-01-01 00:00:00'),
	(0, NULL, 1, '1900-01-01 00:00:00', '9999-12-31 23:59:59', true, NULL, '2024-01-01 00:00:00'),
	(2, 'north', 1, '2024-01-01 00:00:00', '2024-01-02 00:00:00', false, 'Quay', '2024-01-01 00:00:00'),
	(3, 'north', 2, '2024-01-02 00:00:00', '9999-12-31 23:59:59', true, 'Market', '2024-01-02 00:00:00');

INSERT INTO public.dim_day VALUES
	(20240101, 2024, '2024-01-01 00:00:00'),
	(20240102, 2024, '2024-01-01 00:00:00'),
	(20240103, 2024, '2024-01-01 00:00:00');

INSERT INTO public.dim_reader VALUES
	(2, 'M2', 1, '1900-01-01 00:00:00', '9999-12-31 23:59:59', true, 'Bob', NULL, '2024-01-01 00:00:00'),
	(3, 'M3', 1, '1900-01-01 00:00:00', '9999-12-31 23:59:59', true, 'Cas', 'Liege', '2024-01-01 00:00:00'),
	(0, NULL, 1, '1900-01-01 00:00:00', '9999-12-31 23:59:59', true, NULL, NULL, '2024-01-01 00:00:00'),
	(1, 'M1', 1, '1900-01-01 00:00:00', '2024-01-02 00:00:00', false, 'Ann', 'Ghent', '2024-01-01 00:00:00'),
	(4, 'M1', 2, '2024-01-02 00:00:00', '9999-12-31 23:59:59', true, 'Ann', 'Bruges', '2024-01-02 00:00:00'),
	(5, 'M4', 1, '1900-01-01 00:00:00', '9999-12-31 23:59:59', true, 'Anne', 'Ypres', '2024-01-02 00:00:00');

INSERT INTO public.dim_term VALUES
	(1, 7, '2024-01-01 00:00:00'),
	(2, 14, '2024-01-01 00:00:00');

INSERT INTO public.dim_title VALUES
	('B1', 'Dunes', '2024-01-01 00:00:00'),
	('B2', 'Marsh', '2024-01-02 00:00:00');

INSERT INTO public.dv_load_cycle VALUES
	(4, '2027-01-02 15:32:15.13925');

INSERT INTO public.dv_orphan_quarantine VALUES
	('2024-01-02 00:00:00', 'raw', 'lnk_loan', 'hub_book', 'QUARANTINE', 'MISSING_PARENT', 'B9', '3ded92c4648c479ce74d18b838a651e02940569dc5840edd87a7d52216256359', 'loans');

INSERT INTO public.f_loan VALUES
	('2d214ca69b86c255be416d42cca977a59b34a7492873105522c35015fab806f0', '5b950e77941d01cdf246d00b1ece546bc95234b77d98b44c9187e2733afa696a', 'L1', 7),
	('0892a10ece1f933ee98f5d554601b28f8437801d1aa1b77799e4035ddcb6950c', 'abdbc2b5cc2c7a519b72bf7a164c58ebf892ab0c2df6468213705cc2f0da8561', 'L2', 14),
	('67629a19d082ed3a6a50d4e4ff97d02f6208b8706aeef961e0d6a438604211df', '5b950e77941d01cdf246d00b1ece546bc95234b77d98b44c9187e2733afa696a', 'L4', 14),
	('2d214ca69b86c255be416d42cca977a59b34a7492873105522c35015fab806f0', 'abdbc2b5cc2c7a519b72bf7a164c58ebf892ab0c2df6468213705cc2f0da8561', 'L3', 7);

INSERT INTO public.fact_daily VALUES
	('2024-01-01 10:00:00', 20240101, 2),
	('2024-01-02 10:00:00', 20240102, 2);

INSERT INTO public.fact_delivered VALUES
	(20240101, 'L1', 7),
	(20240101, 'L2', 14),
	(20240102, 'L3', 7),
	(20240102, 'L4', 14),
	(20240102, 'L9', 1);

INSERT INTO public.fact_lending VALUES
	(1, 20240101, 'L1', 'short', 1, 7),
	(2, 20240101, 'L2', 'long', 2, 14),
	(4, 20240102, 'L3', 'short', 1, 7),
	(3, 20240102, 'L4', 'long', 2, 14);

INSERT INTO public.fact_move VALUES
	(2, 'Quay', 1),
	(1, 'Unknown', 1),
	(3, 'Market', 1);

INSERT INTO public.fact_progress VALUES
	('L1', 20240101, 7),
	('L2', 20240101, 14),
	('L3', 20240102, 7),
	('L4', 20240102, 14);

INSERT INTO public.fact_total VALUES
	(3, 14),
	(4, 7),
	(2, 14);

INSERT INTO public.fact_visit VALUES
	(20240101, 'L1', '2024-01-01 10:00:00'),
	(20240101, 'L2', '2024-01-01 10:00:00'),
	(20240102, 'L4', '2024-01-02 10:00:00'),
	(20240102, 'L3', '2024-01-02 10:00:00');

INSERT INTO public.hub_book VALUES
	('0000000000000000000000000000000000000000000000000000000000000000', NULL, 'UNKNOWN', '2024-01-01 00:00:00', 1),
	('ffffffffffffffffffffffffffffffff00000000000000000000000000000000', NULL, 'INVALID', '2024-01-01 00:00:00', 1),
	('5b950e77941d01cdf246d00b1ece546bc95234b77d98b44c9187e2733afa696a', 'B1', 'books', '2024-01-01 00:00:00', 1),
	('abdbc2b5cc2c7a519b72bf7a164c58ebf892ab0c2df6468213705cc2f0da8561', 'B2', 'books', '2024-01-01 00:00:00', 1);

INSERT INTO public.hub_branch VALUES
	('00000000000000000000000000000000', NULL, 'UNKNOWN', '2024-01-01 00:00:00'),
	('2bf8f791695c70efa9c14e6f1c326403', 'north', 'branches', '2024-01-01 00:00:00'),
	('7215ee9c7d9dc229d2921a40e899ec5f', ' ', 'branches', '2024-01-01 00:00:00');

INSERT INTO public.hub_member VALUES
	('0000000000000000000000000000000000000000000000000000000000000000', NULL, 'UNKNOWN', '2024-01-01 00:00:00', 1),
	('ffffffffffffffffffffffffffffffff00000000000000000000000000000000', NULL, 'INVALID', '2024-01-01 00:00:00', 1),
	('2d214ca69b86c255be416d42cca977a59b34a7492873105522c35015fab806f0', 'M1', 'members', '2024-01-01 00:00:00', 1),
	('0892a10ece1f933ee98f5d554601b28f8437801d1aa1b77799e4035ddcb6950c', 'M2', 'members', '2024-01-01 00:00:00', 1),
	('67629a19d082ed3a6a50d4e4ff97d02f6208b8706aeef961e0d6a438604211df', 'M3', 'members', '2024-01-01 00:00:00', 1),
	('449a900ec53efd69a2257a22fea51a952f82eb4039b6d44626393f215aabe9c1', 'M4', 'members', '2024-01-02 00:00:00', 3);

INSERT INTO public.ids VALUES
	('ffffffffffffffffffffffffffffffff00000000000000000000000000000000', '0b480297f8de6725738ae926f1c00e960465ceb71008c8b6d2c149edc2890aa3', NULL, 'ffffffffffffffffffffffffffffffff00000000000000000000000000000000', NULL, '9999-12-31 23:59:59', 'lnk_twin', 1),
	('0000000000000000000000000000000000000000000000000000000000000000', '60e05bd1b195af2f94112fa7197a5c88289058840ce7c6df9693756bc6250f55', NULL, '0000000000000000000000000000000000000000000000000000000000000000', NULL, '9999-12-31 23:59:59', 'lnk_twin', 1),
	('449a900ec53efd69a2257a22fea51a952f82eb4039b6d44626393f215aabe9c1', '6c5d08be9ffbbabd24b5f19affe6590fd402d347a50b519a59d40e15dcc0a6cb', NULL, '2d214ca69b86c255be416d42cca977a59b34a7492873105522c35015fab806f0', NULL, '9999-12-31 23:59:59', 'lnk_twin', 1),
	('2d214ca69b86c255be416d42cca977a59b34a7492873105522c35015fab806f0', '6c5d08be9ffbbabd24b5f19affe6590fd402d347a50b519a59d40e15dcc0a6cb', NULL, '2d214ca69b86c255be416d42cca977a59b34a7492873105522c35015fab806f0', NULL, '9999-12-31 23:59:59', 'lnk_twin', 1);

INSERT INTO public.lnk_loan VALUES
	('0000000000000000000000000000000000000000000000000000000000000000', '0000000000000000000000000000000000000000000000000000000000000000', '0000000000000000000000000000000000000000000000000000000000000000', NULL, 'UNKNOWN', '2024-01-01 00:00:00', 1),
	('ffffffffffffffffffffffffffffffff00000000000000000000000000000000', 'ffffffffffffffffffffffffffffffff00000000000000000000000000000000', 'ffffffffffffffffffffffffffffffff00000000000000000000000000000000', NULL, 'INVALID', '2024-01-01 00:00:00', 1),
	('540774951ce3a644be5bdfaf4566be505057556001b884c8d55b96745086611e', '2d214ca69b86c255be416d42cca977a59b34a7492873105522c35015fab806f0', '5b950e77941d01cdf246d00b1ece546bc95234b77d98b44c9187e2733afa696a', 'L1', 'loans', '2024-01-01 00:00:00', 1),
	('a205500652318cee30bde5960299ea647fc3b08ea29fba4565d625df3e86210a', '0892a10ece1f933ee98f5d554601b28f8437801d1aa1b77799e4035ddcb6950c', 'abdbc2b5cc2c7a519b72bf7a164c58ebf892ab0c2df6468213705cc2f0da8561', 'L2', 'loans', '2024-01-01 00:00:00', 1),
	('c6b5213d36d08f7f76b5398b7c96cfd06e06d1c109ee3d9f9771f546a2553e13', '2d214ca69b86c255be416d42cca977a59b34a7492873105522c35015fab806f0', 'abdbc2b5cc2c7a519b72bf7a164c58ebf892ab0c2df6468213705cc2f0da8561', 'L3', 'loans', '2024-01-02 00:00:00', 3),
	('190a693de0e6e60ddf7d9a948e1a705b15badd6392aeebf56734177c6c4e02b7', '67629a19d082ed3a6a50d4e4ff97d02f6208b8706aeef961e0d6a438604211df', '5b950e77941d01cdf246d00b1ece546bc95234b77d98b44c9187e2733afa696a', 'L4', 'loans', '2024-01-02 00:00:00', 3);

INSERT INTO public.lnk_twin VALUES
	('0000000000000000000000000000000000000000000000000000000000000000', '0000000000000000000000000000000000000000000000000000000000000000', '0000000000000000000000000000000000000000000000000000000000000000', 'UNKNOWN', '2024-01-01 00:00:00', 1),
	('ffffffffffffffffffffffffffffffff00000000000000000000000000000000', 'ffffffffffffffffffffffffffffffff00000000000000000000000000000000', 'ffffffffffffffffffffffffffffffff00000000000000000000000000000000', 'INVALID', '2024-01-01 00:00:00', 1),
	('f0983456773fcd6c9c9ea82d5aa06320b5ba1d6a4424070180c7988680396c16', '2d214ca69b86c255be416d42cca977a59b34a7492873105522c35015fab806f0', '449a900ec53efd69a2257a22fea51a952f82eb4039b6d44626393f215aabe9c1', 'twins', '2024-01-02 00:00:00', 3);

INSERT INTO public.load_pipeline_metric VALUES
	('a6be7de5-7b17-5c54-b91b-774723c87cc0', 'hub-hub_branch', 'hub', 'hub_branch', 'branches', 2, NULL, 3, 0, '2027-01-02 15:31:50.652', '2027-01-02 15:31:50.799', 147),
	('a6be7de5-7b17-5c54-b91b-774723c87cc0', 'sat-sat_branch', 'sat', 'sat_branch', 'branches', 2, NULL, 2, 0, '2027-01-02 15:31:50.799', '2027-01-02 15:31:50.912', 113),
	('2a0cfcbf-a91d-5917-9037-dc4d8e59cbfa', 'hub-hub_member', 'hub', 'hub_member', 'members', 4, NULL, 5, 0, '2027-01-02 15:31:52.405', '2027-01-02 15:31:52.551', 146),
	('2a0cfcbf-a91d-5917-9037-dc4d8e59cbfa', 'hub-hub_book', 'hub', 'hub_book', 'books', 2, NULL, 4, 0, '2027-01-02 15:31:52.647', '2027-01-02 15:31:52.701', 54),
	('2a0cfcbf-a91d-5917-9037-dc4d8e59cbfa', 'sat-sat_member', 'sat', 'sat_member', 'members', 4, NULL, 4, 0, '2027-01-02 15:31:52.895', '2027-01-02 15:31:52.995', 100),
	('2a0cfcbf-a91d-5917-9037-dc4d8e59cbfa', 'sat-sat_phone', 'sat', 'sat_phone', 'phones', 2, NULL, 2, 0, '2027-01-02 15:31:53.089', '2027-01-02 15:31:53.159', 70),
	('2a0cfcbf-a91d-5917-9037-dc4d8e59cbfa', 'sat-sat_book', 'sat', 'sat_book', 'books', 2, NULL, 2, 0, '2027-01-02 15:31:53.16', '2027-01-02 15:31:53.257', 97),
	('2a0cfcbf-a91d-5917-9037-dc4d8e59cbfa', 'link-lnk_loan', 'link', 'lnk_loan', 'loans', 2, NULL, 4, 0, '2027-01-02 15:31:52.751', '2027-01-02 15:31:52.816', 65),
	('2a0cfcbf-a91d-5917-9037-dc4d8e59cbfa', 'sat-sat_loan', 'sat', 'sat_loan', 'loans', 2, NULL, 2, 0, '2027-01-02 15:31:53.257', '2027-01-02 15:31:53.347', 90),
	('2a0cfcbf-a91d-5917-9037-dc4d8e59cbfa', 'link-lnk_twin', 'link', 'lnk_twin', 'twins', 0, NULL, 2, 0, '2027-01-02 15:31:52.856', '2027-01-02 15:31:52.895', 39),
	('2a0cfcbf-a91d-5917-9037-dc4d8e59cbfa', 'ref-ref_genre', 'ref', 'ref_genre', 'genres', 2, NULL, 2, 0, '2027-01-02 15:31:52.107', '2027-01-02 15:31:52.278', 171),
	('2754d679-df7c-5527-b1ae-efa002920554', 'bv-scd2-branch_history', 'scd2', 'branch_history', NULL, 2, NULL, 2, 0, '2027-01-02 15:31:53.804', '2027-01-02 15:31:53.903', 99),
	('ddd76753-1e76-5049-8f41-88d77f790a0a', 'bv-identity-ids', 'identity', 'ids', NULL, 2, NULL, 2, 0, '2027-01-02 15:31:54.961', '2027-01-02 15:31:55.079', 118),
	('ddd76753-1e76-5049-8f41-88d77f790a0a', 'bv-scd2-member_history', 'scd2', 'member_history', NULL, 4, NULL, 4, 0, '2027-01-02 15:31:55.08', '2027-01-02 15:31:55.224', 144),
	('ddd76753-1e76-5049-8f41-88d77f790a0a', 'bv-scd2-person_history', 'scd2', 'person_history', NULL, 4, NULL, 4, 0, '2027-01-02 15:31:55.224', '2027-01-02 15:31:55.392', 168),
	('ddd76753-1e76-5049-8f41-88d77f790a0a', 'bv-scd2-contact_history', 'scd2', 'contact_history', 'mobiles', 5, NULL, 4, 0, '2027-01-02 15:31:55.392', '2027-01-02 15:31:55.556', 164),
	('ddd76753-1e76-5049-8f41-88d77f790a0a', 'bv-pit-pit_member', 'pit', 'pit_member', NULL, 9, NULL, 10, 0, '2027-01-02 15:31:55.556', '2027-01-02 15:31:55.672', 116),
	('ddd76753-1e76-5049-8f41-88d77f790a0a', 'bv-bridge-brg_loan', 'bridge', 'brg_loan', NULL, 4, NULL, 4, 0, '2027-01-02 15:31:55.672', '2027-01-02 15:31:55.736', 64),
	('ddd76753-1e76-5049-8f41-88d77f790a0a', 'bv-biz-loans_now', 'biz', 'loans_now', NULL, 2, NULL, 2, 0, '2027-01-02 15:31:55.736', '2027-01-02 15:31:55.863', 127),
	('ddd76753-1e76-5049-8f41-88d77f790a0a', 'bv-biz-members_now', 'biz', 'members_now', NULL, NULL, NULL, 0, 0, '2027-01-02 15:31:55.863', '2027-01-02 15:31:55.988', 125),
	('b6493fd7-df84-5339-bb3c-e4531d430045', 'dm-dim-dim_branch', 'dimension', 'dim_branch', 'dim_branch', 2, NULL, 3, 0, '2027-01-02 15:31:56.637', '2027-01-02 15:31:56.807', 170),
	('b6493fd7-df84-5339-bb3c-e4531d430045', 'dm-fact-fact_move', 'fact', 'fact_move', 'fact_move', 2, NULL, 2, 0, '2027-01-02 15:31:56.807', '2027-01-02 15:31:56.915', 108),
	('11ad34f4-9ca1-5f00-a8ef-c6551f6307aa', 'dm-dim-d_member', 'dimension', 'dim_member', 'dim_member', 3, NULL, 4, 0, '2027-01-02 15:31:57.59', '2027-01-02 15:31:57.694', 104),
	('11ad34f4-9ca1-5f00-a8ef-c6551f6307aa', 'dm-dim-d_book', 'dimension', 'dim_book', 'dim_book', 2, NULL, 3, 0, '2027-01-02 15:31:57.694', '2027-01-02 15:31:57.804', 110),
	('11ad34f4-9ca1-5f00-a8ef-c6551f6307aa', 'dm-fact-f_loan', 'fact', 'fact_loan', 'fact_loan', 2, NULL, 2, 0, '2027-01-02 15:31:57.804', '2027-01-02 15:31:57.864', 60),
	('11ad34f4-9ca1-5f00-a8ef-c6551f6307aa', 'dm-bridge-bridge_twin', 'bridge', 'bridge_twin', 'bridge_twin', 0, NULL, 0, 0, '2027-01-02 15:31:57.864', '2027-01-02 15:31:57.923', 59),
	('6bf6f147-0879-5481-ab05-532b80c726af', 'dm-dim-dim_reader', 'dimension', 'dim_reader', 'dim_reader', 3, NULL, 4, 0, '2027-01-02 15:31:58.562', '2027-01-02 15:31:58.715', 153),
	('6bf6f147-0879-5481-ab05-532b80c726af', 'dm-dim-dim_title', 'dimension', 'dim_title', 'books', 2, NULL, 2, 0, '2027-01-02 15:31:58.811', '2027-01-02 15:31:58.928', 117),
	('6bf6f147-0879-5481-ab05-532b80c726af', 'dm-dim-dim_day', 'dimension', 'dim_day', 'dim_day', 3, NULL, 3, 0, '2027-01-02 15:31:58.979', '2027-01-02 15:31:59.04', 61),
	('6bf6f147-0879-5481-ab05-532b80c726af', 'dm-fact-fact_lending', 'fact', 'fact_lending', 'fact_lending', 2, NULL, 2, 0, '2027-01-02 15:31:59.04', '2027-01-02 15:31:59.105', 65),
	('6bf6f147-0879-5481-ab05-532b80c726af', 'dm-fact-fact_delivered', 'fact', 'fact_delivered', 'loans', 2, NULL, 2, 0, '2027-01-02 15:31:59.152', '2027-01-02 15:31:59.211', 59),
	('6bf6f147-0879-5481-ab05-532b80c726af', 'dm-fact-fact_visit', 'fact', 'fact_visit', 'fact_visit', 2, NULL, 2, 0, '2027-01-02 15:31:59.211', '2027-01-02 15:31:59.233', 22),
	('6bf6f147-0879-5481-ab05-532b80c726af', 'dm-fact-fact_daily', 'fact', 'fact_daily', 'fact_daily', 1, NULL, 1, 0, '2027-01-02 15:31:59.233', '2027-01-02 15:31:59.308', 75),
	('6bf6f147-0879-5481-ab05-532b80c726af', 'dm-fact-fact_progress', 'fact', 'fact_progress', 'fact_progress', 2, NULL, 2, 0, '2027-01-02 15:31:59.308', '2027-01-02 15:31:59.369', 61),
	('6bf6f147-0879-5481-ab05-532b80c726af', 'dm-fact-fact_total', 'fact', 'fact_total', 'fact_total', 2, NULL, 2, 0, '2027-01-02 15:31:59.37', '2027-01-02 15:31:59.424', 54),
	('6bf6f147-0879-5481-ab05-532b80c726af', 'dm-bridge-bridge_reading', 'bridge', 'bridge_reading', 'bridge_reading', 2, NULL, 2, 0, '2027-01-02 15:31:59.424', '2027-01-02 15:31:59.496', 72),
	('b3c2b8e7-1a35-5b56-84e7-200782c896f4', 'hub-hub_branch', 'hub', 'hub_branch', 'branches', 2, NULL, 0, 0, '2027-01-02 15:32:12.621', '2027-01-02 15:32:12.688', 67),
	('b3c2b8e7-1a35-5b56-84e7-200782c896f4', 'sat-sat_branch', 'sat', 'sat_branch', 'branches', 2, NULL, 1, 0, '2027-01-02 15:32:12.688', '2027-01-02 15:32:12.764', 76),
	('c7770eae-89b7-5f81-b3e4-09f6e960cbd4', 'hub-hub_member', 'hub', 'hub_member', 'members', 5, NULL, 1, 0, '2027-01-02 15:32:13.695', '2027-01-02 15:32:13.762', 67),
	('c7770eae-89b7-5f81-b3e4-09f6e960cbd4', 'hub-hub_book', 'hub', 'hub_book', 'books', 3, NULL, 0, 0, '2027-01-02 15:32:13.842', '2027-01-02 15:32:13.892', 50),
	('c7770eae-89b7-5f81-b3e4-09f6e960cbd4', 'sat-sat_member', 'sat', 'sat_member', 'members', 5, NULL, 2, 0, '2027-01-02 15:32:14.195', '2027-01-02 15:32:14.36', 165),
	('c7770eae-89b7-5f81-b3e4-09f6e960cbd4', 'sat-sat_phone', 'sat', 'sat_phone', 'phones', 2, NULL, 0, 0, '2027-01-02 15:32:14.426', '2027-01-02 15:32:14.499', 73),
	('c7770eae-89b7-5f81-b3e4-09f6e960cbd4', 'sat-sat_book', 'sat', 'sat_book', 'books', 3, NULL, 0, 0, '2027-01-02 15:32:14.499', '2027-01-02 15:32:14.619', 120),
	('c7770eae-89b7-5f81-b3e4-09f6e960cbd4', 'link-lnk_loan', 'link', 'lnk_loan', 'loans', 3, NULL, 2, 0, '2027-01-02 15:32:13.986', '2027-01-02 15:32:14.088', 102),
	('c7770eae-89b7-5f81-b3e4-09f6e960cbd4', 'sat-sat_loan', 'sat', 'sat_loan', 'loans', 3, NULL, 3, 0, '2027-01-02 15:32:14.619', '2027-01-02 15:32:14.714', 95),
	('c7770eae-89b7-5f81-b3e4-09f6e960cbd4', 'link-lnk_twin', 'link', 'lnk_twin', 'twins', 1, NULL, 1, 0, '2027-01-02 15:32:14.144', '2027-01-02 15:32:14.195', 51),
	('c7770eae-89b7-5f81-b3e4-09f6e960cbd4', 'ref-ref_genre', 'ref', 'ref_genre', 'genres', 2, NULL, 2, 0, '2027-01-02 15:32:13.578', '2027-01-02 15:32:13.639', 61),
	('f6b326bf-b7e7-53f6-b0bb-37b67ac3add3', 'bv-scd2-branch_history', 'scd2', 'branch_history', NULL, 3, NULL, 3, 0, '2027-01-02 15:32:14.98', '2027-01-02 15:32:15.05', 70),
	('4f900bec-adab-5f60-8959-210165f9c41e', 'bv-identity-ids', 'identity', 'ids', NULL, 3, NULL, 2, 0, '2027-01-02 15:32:15.601', '2027-01-02 15:32:15.656', 55),
	('4f900bec-adab-5f60-8959-210165f9c41e', 'bv-scd2-member_history', 'scd2', 'member_history', NULL, 6, NULL, 3, 0, '2027-01-02 15:32:15.657', '2027-01-02 15:32:15.724', 67),
	('4f900bec-adab-5f60-8959-210165f9c41e', 'bv-scd2-person_history', 'scd2', 'person_history', NULL, 6, NULL, 5, 0, '2027-01-02 15:32:15.724', '2027-01-02 15:32:15.766', 42),
	('4f900bec-adab-5f60-8959-210165f9c41e', 'bv-scd2-contact_history', 'scd2', 'contact_history', 'mobiles', 7, NULL, 6, 0, '2027-01-02 15:32:15.767', '2027-01-02 15:32:15.808', 41),
	('4f900bec-adab-5f60-8959-210165f9c41e', 'bv-pit-pit_member', 'pit', 'pit_member', NULL, 12, NULL, 4, 0, '2027-01-02 15:32:15.808', '2027-01-02 15:32:15.909', 101),
	('4f900bec-adab-5f60-8959-210165f9c41e', 'bv-bridge-brg_loan', 'bridge', 'brg_loan', NULL, 6, NULL, 6, 0, '2027-01-02 15:32:15.909', '2027-01-02 15:32:15.938', 29),
	('4f900bec-adab-5f60-8959-210165f9c41e', 'bv-biz-loans_now', 'biz', 'loans_now', NULL, 4, NULL, 4, 0, '2027-01-02 15:32:15.938', '2027-01-02 15:32:15.984', 46),
	('4f900bec-adab-5f60-8959-210165f9c41e', 'bv-biz-members_now', 'biz', 'members_now', NULL, NULL, NULL, 0, 0, '2027-01-02 15:32:15.984', '2027-01-02 15:32:16.005', 21),
	('e8e38c33-f77b-5b18-9918-9d2df198943a', 'dm-dim-dim_branch', 'dimension', 'dim_branch', 'dim_branch', 3, NULL, 1, 0, '2027-01-02 15:32:16.227', '2027-01-02 15:32:16.266', 39),
	('e8e38c33-f77b-5b18-9918-9d2df198943a', 'dm-fact-fact_move', 'fact', 'fact_move', 'fact_move', 3, NULL, 1, 0, '2027-01-02 15:32:16.266', '2027-01-02 15:32:16.308', 42),
	('25ad3e41-3920-51d8-b848-67ca25c3cd97', 'dm-dim-d_member', 'dimension', 'dim_member', 'dim_member', 4, NULL, 2, 0, '2027-01-02 15:32:16.759', '2027-01-02 15:32:16.888', 129),
	('25ad3e41-3920-51d8-b848-67ca25c3cd97', 'dm-dim-d_book', 'dimension', 'dim_book', 'dim_book', 2, NULL, 0, 0, '2027-01-02 15:32:16.888', '2027-01-02 15:32:17.013', 125),
	('25ad3e41-3920-51d8-b848-67ca25c3cd97', 'dm-fact-f_loan', 'fact', 'fact_loan', 'fact_loan', 4, NULL, 2, 0, '2027-01-02 15:32:17.013', '2027-01-02 15:32:17.174', 161),
	('25ad3e41-3920-51d8-b848-67ca25c3cd97', 'dm-bridge-bridge_twin', 'bridge', 'bridge_twin', 'bridge_twin', 1, NULL, 1, 0, '2027-01-02 15:32:17.174', '2027-01-02 15:32:17.27', 96),
	('3d201674-ec74-5997-964b-c92a4c355aa2', 'dm-dim-dim_reader', 'dimension', 'dim_reader', 'dim_reader', 4, NULL, 2, 0, '2027-01-02 15:32:18.786', '2027-01-02 15:32:18.928', 142),
	('3d201674-ec74-5997-964b-c92a4c355aa2', 'dm-dim-dim_title', 'dimension', 'dim_title', 'books', 3, NULL, 0, 0, '2027-01-02 15:32:19.004', '2027-01-02 15:32:19.125', 121),
	('3d201674-ec74-5997-964b-c92a4c355aa2', 'dm-dim-dim_day', 'dimension', 'dim_day', 'dim_day', 3, NULL, 0, 0, '2027-01-02 15:32:19.21', '2027-01-02 15:32:19.285', 75),
	('3d201674-ec74-5997-964b-c92a4c355aa2', 'dm-fact-fact_lending', 'fact', 'fact_lending', 'fact_lending', 4, NULL, 2, 0, '2027-01-02 15:32:19.285', '2027-01-02 15:32:19.409', 124),
	('3d201674-ec74-5997-964b-c92a4c355aa2', 'dm-fact-fact_delivered', 'fact', 'fact_delivered', 'loans', 3, NULL, 3, 0, '2027-01-02 15:32:19.493', '2027-01-02 15:32:19.55', 57),
	('3d201674-ec74-5997-964b-c92a4c355aa2', 'dm-fact-fact_visit', 'fact', 'fact_visit', 'fact_visit', 4, NULL, 2, 0, '2027-01-02 15:32:19.55', '2027-01-02 15:32:19.662', 112),
	('3d201674-ec74-5997-964b-c92a4c355aa2', 'dm-fact-fact_daily', 'fact', 'fact_daily', 'fact_daily', 2, NULL, 1, 0, '2027-01-02 15:32:19.662', '2027-01-02 15:32:19.766', 104),
	('3d201674-ec74-5997-964b-c92a4c355aa2', 'dm-fact-fact_progress', 'fact', 'fact_progress', 'fact_progress', 4, NULL, 2, 0, '2027-01-02 15:32:19.766', '2027-01-02 15:32:19.969', 203),
	('3d201674-ec74-5997-964b-c92a4c355aa2', 'dm-fact-fact_total', 'fact', 'fact_total', 'fact_total', 3, NULL, 3, 0, '2027-01-02 15:32:19.969', '2027-01-02 15:32:20.038', 69),
	('3d201674-ec74-5997-964b-c92a4c355aa2', 'dm-bridge-bridge_reading', 'bridge', 'bridge_reading', 'bridge_reading', 4, NULL, 2, 0, '2027-01-02 15:32:20.038', '2027-01-02 15:32:20.201', 163);

INSERT INTO public.load_run VALUES
	('a6be7de5-7b17-5c54-b91b-774723c87cc0', '2027-01-02 15:31:49.944', '2027-01-02 15:31:51.16', 'dv', 'branches', 'library', 'ad1d5664-7d32-4e72-ac8e-2d8a3eae4b77', '1a99bb4c-d6e3-4cc7-8f67-cd20b3298ebb', NULL, true, 0),
	('2a0cfcbf-a91d-5917-9037-dc4d8e59cbfa', '2027-01-02 15:31:51.16', '2027-01-02 15:31:53.516', 'dv', 'raw', 'library', 'ad1d5664-7d32-4e72-ac8e-2d8a3eae4b77', '1a99bb4c-d6e3-4cc7-8f67-cd20b3298ebb', NULL, true, 0),
	('2754d679-df7c-5527-b1ae-efa002920554', '2027-01-02 15:31:53.516', '2027-01-02 15:31:53.944', 'bv', 'branches', 'library', 'ad1d5664-7d32-4e72-ac8e-2d8a3eae4b77', '1a99bb4c-d6e3-4cc7-8f67-cd20b3298ebb', NULL, true, 0),
	('ddd76753-1e76-5049-8f41-88d77f790a0a', '2027-01-02 15:31:53.944', '2027-01-02 15:31:56.17', 'bv', 'business', 'library', 'ad1d5664-7d32-4e72-ac8e-2d8a3eae4b77', '1a99bb4c-d6e3-4cc7-8f67-cd20b3298ebb', NULL, true, 0),
	('b6493fd7-df84-5339-bb3c-e4531d430045', '2027-01-02 15:31:56.17', '2027-01-02 15:31:57.058', 'dm', 'branches', 'library', 'ad1d5664-7d32-4e72-ac8e-2d8a3eae4b77', '1a99bb4c-d6e3-4cc7-8f67-cd20b3298ebb', NULL, true, 0),
	('11ad34f4-9ca1-5f00-a8ef-c6551f6307aa', '2027-01-02 15:31:57.058', '2027-01-02 15:31:58.004', 'dm', 'raw-draft', 'library', 'ad1d5664-7d32-4e72-ac8e-2d8a3eae4b77', '1a99bb4c-d6e3-4cc7-8f67-cd20b3298ebb', NULL, true, 0),
	('6bf6f147-0879-5481-ab05-532b80c726af', '2027-01-02 15:31:58.004', '2027-01-02 15:31:59.72', 'dm', 'star', 'library', 'ad1d5664-7d32-4e72-ac8e-2d8a3eae4b77', '1a99bb4c-d6e3-4cc7-8f67-cd20b3298ebb', NULL, true, 0),
	('b3c2b8e7-1a35-5b56-84e7-200782c896f4', '2027-01-02 15:32:12.352', '2027-01-02 15:32:12.839', 'dv', 'branches', 'library', '96b2d9b0-c61f-46d5-9984-88c03a522498', '04dac4ae-2995-4d37-8da1-4f4696d7323a', NULL, true, 0),
	('c7770eae-89b7-5f81-b3e4-09f6e960cbd4', '2027-01-02 15:32:12.84', '2027-01-02 15:32:14.815', 'dv', 'raw', 'library', '96b2d9b0-c61f-46d5-9984-88c03a522498', '04dac4ae-2995-4d37-8da1-4f4696d7323a', NULL, true, 0),
	('f6b326bf-b7e7-53f6-b0bb-37b67ac3add3', '2027-01-02 15:32:14.815', '2027-01-02 15:32:15.075', 'bv', 'branches', 'library', '96b2d9b0-c61f-46d5-9984-88c03a522498', '04dac4ae-2995-4d37-8da1-4f4696d7323a', NULL, true, 0),
	('4f900bec-adab-5f60-8959-210165f9c41e', '2027-01-02 15:32:15.076', '2027-01-02 15:32:16.035', 'bv', 'business', 'library', '96b2d9b0-c61f-46d5-9984-88c03a522498', '04dac4ae-2995-4d37-8da1-4f4696d7323a', NULL, true, 0),
	('e8e38c33-f77b-5b18-9918-9d2df198943a', '2027-01-02 15:32:16.035', '2027-01-02 15:32:16.332', 'dm', 'branches', 'library', '96b2d9b0-c61f-46d5-9984-88c03a522498', '04dac4ae-2995-4d37-8da1-4f4696d7323a', NULL, true, 0),
	('25ad3e41-3920-51d8-b848-67ca25c3cd97', '2027-01-02 15:32:16.332', '2027-01-02 15:32:17.393', 'dm', 'raw-draft', 'library', '96b2d9b0-c61f-46d5-9984-88c03a522498', '04dac4ae-2995-4d37-8da1-4f4696d7323a', NULL, true, 0),
	('3d201674-ec74-5997-964b-c92a4c355aa2', '2027-01-02 15:32:17.393', '2027-01-02 15:32:20.355', 'dm', 'star', 'library', '96b2d9b0-c61f-46d5-9984-88c03a522498', '04dac4ae-2995-4d37-8da1-4f4696d7323a', NULL, true, 0);

INSERT INTO public.loans_now VALUES
	('L1', 'M1', 'B1', '2024-01-01 10:00:00', 7),
	('L2', 'M2', 'B2', '2024-01-01 10:00:00', 14),
	('L3', 'M1', 'B2', '2024-01-02 10:00:00', 7),
	('L4', 'M3', 'B1', '2024-01-02 10:00:00', 14);

INSERT INTO public.member_history VALUES
	('0000000000000000000000000000000000000000000000000000000000000000', NULL, 'Total', NULL, 'members', '2024-01-01 00:00:00', '1900-01-01 00:00:00', '9999-12-31 23:59:59', 2),
	('0892a10ece1f933ee98f5d554601b28f8437801d1aa1b77799e4035ddcb6950c', 'M2', 'Bob', NULL, 'members', '2024-01-01 00:00:00', '1900-01-01 00:00:00', '9999-12-31 23:59:59', 2),
	('67629a19d082ed3a6a50d4e4ff97d02f6208b8706aeef961e0d6a438604211df', 'M3', 'Cas', 'Liege', 'members', '2024-01-01 00:00:00', '1900-01-01 00:00:00', '9999-12-31 23:59:59', 2),
	('2d214ca69b86c255be416d42cca977a59b34a7492873105522c35015fab806f0', 'M1', 'Ann', 'Bruges', 'members', '2024-01-02 00:00:00', '2024-01-02 00:00:00', '9999-12-31 23:59:59', 4),
	('2d214ca69b86c255be416d42cca977a59b34a7492873105522c35015fab806f0', 'M1', 'Ann', 'Ghent', 'members', '2024-01-01 00:00:00', '1900-01-01 00:00:00', '2024-01-02 00:00:00', 4),
	('449a900ec53efd69a2257a22fea51a952f82eb4039b6d44626393f215aabe9c1', 'M4', 'Anne', 'Ypres', 'members', '2024-01-02 00:00:00', '1900-01-01 00:00:00', '9999-12-31 23:59:59', 4);

INSERT INTO public.person_history VALUES
	('0892a10ece1f933ee98f5d554601b28f8437801d1aa1b77799e4035ddcb6950c', 'Bob', NULL, 'members', '2024-01-01 00:00:00', '1900-01-01 00:00:00', '9999-12-31 23:59:59', '0892a10ece1f933ee98f5d554601b28f8437801d1aa1b77799e4035ddcb6950c', NULL, NULL, 4),
	('60e05bd1b195af2f94112fa7197a5c88289058840ce7c6df9693756bc6250f55', 'Total', NULL, 'members', '2024-01-01 00:00:00', '1900-01-01 00:00:00', '9999-12-31 23:59:59', '0000000000000000000000000000000000000000000000000000000000000000', NULL, 1, 4),
	('67629a19d082ed3a6a50d4e4ff97d02f6208b8706aeef961e0d6a438604211df', 'Cas', 'Liege', 'members', '2024-01-01 00:00:00', '1900-01-01 00:00:00', '9999-12-31 23:59:59', '67629a19d082ed3a6a50d4e4ff97d02f6208b8706aeef961e0d6a438604211df', NULL, NULL, 4),
	('6c5d08be9ffbbabd24b5f19affe6590fd402d347a50b519a59d40e15dcc0a6cb', 'Ann', 'Ghent', 'members', '2024-01-01 00:00:00', '1900-01-01 00:00:00', '2024-01-02 00:00:00', '2d214ca69b86c255be416d42cca977a59b34a7492873105522c35015fab806f0', NULL, 1, 4),
	('6c5d08be9ffbbabd24b5f19affe6590fd402d347a50b519a59d40e15dcc0a6cb', 'Anne', 'Ypres', 'members', '2024-01-02 00:00:00', '2024-01-02 00:00:00', '9999-12-31 23:59:59', '449a900ec53efd69a2257a22fea51a952f82eb4039b6d44626393f215aabe9c1', NULL, 1, 4);

INSERT INTO public.pit_member VALUES
	('0892a10ece1f933ee98f5d554601b28f8437801d1aa1b77799e4035ddcb6950c', '2024-01-02 23:59:59', '2024-01-01 00:00:00', 2),
	('0892a10ece1f933ee98f5d554601b28f8437801d1aa1b77799e4035ddcb6950c', '2024-01-03 23:59:59', '2024-01-01 00:00:00', 2),
	('67629a19d082ed3a6a50d4e4ff97d02f6208b8706aeef961e0d6a438604211df', '2024-01-02 23:59:59', '2024-01-01 00:00:00', 2),
	('67629a19d082ed3a6a50d4e4ff97d02f6208b8706aeef961e0d6a438604211df', '2024-01-03 23:59:59', '2024-01-01 00:00:00', 2),
	('ffffffffffffffffffffffffffffffff00000000000000000000000000000000', '2024-01-02 23:59:59', NULL, 2),
	('ffffffffffffffffffffffffffffffff00000000000000000000000000000000', '2024-01-03 23:59:59', NULL, 2),
	('0000000000000000000000000000000000000000000000000000000000000000', '2024-01-02 23:59:59', '2024-01-01 00:00:00', 2),
	('0000000000000000000000000000000000000000000000000000000000000000', '2024-01-03 23:59:59', '2024-01-01 00:00:00', 2),
	('2d214ca69b86c255be416d42cca977a59b34a7492873105522c35015fab806f0', '2024-01-02 23:59:59', '2024-01-02 00:00:00', 4),
	('2d214ca69b86c255be416d42cca977a59b34a7492873105522c35015fab806f0', '2024-01-03 23:59:59', '2024-01-02 00:00:00', 4),
	('449a900ec53efd69a2257a22fea51a952f82eb4039b6d44626393f215aabe9c1', '2024-01-02 23:59:59', '2024-01-02 00:00:00', 4),
	('449a900ec53efd69a2257a22fea51a952f82eb4039b6d44626393f215aabe9c1', '2024-01-03 23:59:59', '2024-01-02 00:00:00', 4);

INSERT INTO public.ref_genre VALUES
	('novel', 'Novels', '2024-01-02 00:00:00', 'genres', 3),
	('sf', 'Science', '2024-01-02 00:00:00', 'genres', 3);

INSERT INTO public.sat_book VALUES
	('5b950e77941d01cdf246d00b1ece546bc95234b77d98b44c9187e2733afa696a', 'Dunes', 'sf', 'books', '2024-01-01 00:00:00', 1),
	('abdbc2b5cc2c7a519b72bf7a164c58ebf892ab0c2df6468213705cc2f0da8561', 'Moors', 'novel', 'books', '2024-01-01 00:00:00', 1);

INSERT INTO public.sat_branch VALUES
	('7215ee9c7d9dc229d2921a40e899ec5f', 'Unknown', 'branches', '2024-01-01 00:00:00', NULL),
	('2bf8f791695c70efa9c14e6f1c326403', 'Quay', 'branches', '2024-01-01 00:00:00', '2024-01-02 00:00:00'),
	('2bf8f791695c70efa9c14e6f1c326403', 'Market', 'branches', '2024-01-02 00:00:00', NULL);

INSERT INTO public.sat_loan VALUES
	('540774951ce3a644be5bdfaf4566be505057556001b884c8d55b96745086611e', '2024-01-01 10:00:00', 7, 'loans', '2024-01-01 00:00:00', 1),
	('a205500652318cee30bde5960299ea647fc3b08ea29fba4565d625df3e86210a', '2024-01-01 10:00:00', 14, 'loans', '2024-01-01 00:00:00', 1),
	('190a693de0e6e60ddf7d9a948e1a705b15badd6392aeebf56734177c6c4e02b7', '2024-01-02 10:00:00', 14, 'loans', '2024-01-02 00:00:00', 3),
	('9b5fdef6b8f4099e236762134039b52ad58a5787af3deb1d2fae728ae5ea6c89', '2024-01-02 10:00:00', 1, 'loans', '2024-01-02 00:00:00', 3),
	('c6b5213d36d08f7f76b5398b7c96cfd06e06d1c109ee3d9f9771f546a2553e13', '2024-01-02 10:00:00', 7, 'loans', '2024-01-02 00:00:00', 3);

INSERT INTO public.sat_member VALUES
	('2d214ca69b86c255be416d42cca977a59b34a7492873105522c35015fab806f0', 'Ann', 'Ghent', 'members', '2024-01-01 00:00:00', 1),
	('0892a10ece1f933ee98f5d554601b28f8437801d1aa1b77799e4035ddcb6950c', 'Bob', NULL, 'members', '2024-01-01 00:00:00', 1),
	('67629a19d082ed3a6a50d4e4ff97d02f6208b8706aeef961e0d6a438604211df', 'Cas', 'Liege', 'members', '2024-01-01 00:00:00', 1),
	('0000000000000000000000000000000000000000000000000000000000000000', 'Total', NULL, 'members', '2024-01-01 00:00:00', 1),
	('2d214ca69b86c255be416d42cca977a59b34a7492873105522c35015fab806f0', 'Ann', 'Bruges', 'members', '2024-01-02 00:00:00', 3),
	('449a900ec53efd69a2257a22fea51a952f82eb4039b6d44626393f215aabe9c1', 'Anne', 'Ypres', 'members', '2024-01-02 00:00:00', 3);

INSERT INTO public.sat_phone VALUES
	('2d214ca69b86c255be416d42cca977a59b34a7492873105522c35015fab806f0', 'home', '101', 'phones', '2024-01-01 00:00:00', 1),
	('0892a10ece1f933ee98f5d554601b28f8437801d1aa1b77799e4035ddcb6950c', 'mobile', '202', 'phones', '2024-01-01 00:00:00', 1);

INSERT INTO public.schema_harvest_field VALUES
	('bb4637be-eeaa-40a5-815b-c21aacf2b409', 'feeds/books', 'EXPECTED', 'isbn', 'String', '8', '', 0, 'String'),
	('bb4637be-eeaa-40a5-815b-c21aacf2b409', 'feeds/books', 'EXPECTED', 'title', 'String', '20', '', 0, 'String'),
	('bb4637be-eeaa-40a5-815b-c21aacf2b409', 'feeds/books', 'EXPECTED', 'genre', 'String', '8', '', 0, 'String'),
	('bb4637be-eeaa-40a5-815b-c21aacf2b409', 'feeds/books', 'DISCOVERED', 'isbn', 'String', '', '', 0, ''),
	('bb4637be-eeaa-40a5-815b-c21aacf2b409', 'feeds/books', 'DISCOVERED', 'title', 'String', '', '', 0, ''),
	('bb4637be-eeaa-40a5-815b-c21aacf2b409', 'feeds/books', 'DISCOVERED', 'genre', 'String', '', '', 0, ''),
	('bb4637be-eeaa-40a5-815b-c21aacf2b409', 'feeds/genres', 'EXPECTED', 'genre', 'String', '8', '', 0, 'String'),
	('bb4637be-eeaa-40a5-815b-c21aacf2b409', 'feeds/genres', 'EXPECTED', 'label', 'String', '20', '', 0, 'String'),
	('bb4637be-eeaa-40a5-815b-c21aacf2b409', 'feeds/genres', 'DISCOVERED', 'genre', 'String', '', '', 0, ''),
	('bb4637be-eeaa-40a5-815b-c21aacf2b409', 'feeds/genres', 'DISCOVERED', 'label', 'String', '', '', 0, ''),
	('bb4637be-eeaa-40a5-815b-c21aacf2b409', 'feeds/loans', 'EXPECTED', 'loan_no', 'String', '8', '', 0, 'String'),
	('bb4637be-eeaa-40a5-815b-c21aacf2b409', 'feeds/loans', 'EXPECTED', 'member_no', 'String', '8', '', 0, 'String'),
	('bb4637be-eeaa-40a5-815b-c21aacf2b409', 'feeds/loans', 'EXPECTED', 'isbn', 'String', '8', '', 0, 'String'),
	('bb4637be-eeaa-40a5-815b-c21aacf2b409', 'feeds/loans', 'EXPECTED', 'lent', 'Timestamp', '', '', 0, 'Timestamp'),
	('bb4637be-eeaa-40a5-815b-c21aacf2b409', 'feeds/loans', 'EXPECTED', 'days', 'Integer', '', '', 0, 'Integer'),
	('bb4637be-eeaa-40a5-815b-c21aacf2b409', 'feeds/loans', 'DISCOVERED', 'loan_no', 'String', '', '', 0, ''),
	('bb4637be-eeaa-40a5-815b-c21aacf2b409', 'feeds/loans', 'DISCOVERED', 'member_no', 'String', '', '', 0, ''),
	('bb4637be-eeaa-40a5-815b-c21aacf2b409', 'feeds/loans', 'DISCOVERED', 'isbn', 'String', '', '', 0, ''),
	('bb4637be-eeaa-40a5-815b-c21aacf2b409', 'feeds/loans', 'DISCOVERED', 'lent', 'Timestamp', '', '', 0, ''),
	('bb4637be-eeaa-40a5-815b-c21aacf2b409', 'feeds/loans', 'DISCOVERED', 'days', 'Integer', '', '', 0, ''),
	('bb4637be-eeaa-40a5-815b-c21aacf2b409', 'feeds/members', 'EXPECTED', 'member_no', 'String', '8', '', 0, 'String'),
	('bb4637be-eeaa-40a5-815b-c21aacf2b409', 'feeds/members', 'EXPECTED', 'name', 'String', '20', '', 0, 'String'),
	('bb4637be-eeaa-40a5-815b-c21aacf2b409', 'feeds/members', 'EXPECTED', 'town', 'String', '20', '', 0, 'String'),
	('bb4637be-eeaa-40a5-815b-c21aacf2b409', 'feeds/members', 'DISCOVERED', 'member_no', 'String', '', '', 0, ''),
	('bb4637be-eeaa-40a5-815b-c21aacf2b409', 'feeds/members', 'DISCOVERED', 'name', 'String', '', '', 0, ''),
	('bb4637be-eeaa-40a5-815b-c21aacf2b409', 'feeds/members', 'DISCOVERED', 'town', 'String', '', '', 0, ''),
	('bb4637be-eeaa-40a5-815b-c21aacf2b409', 'feeds/phones', 'EXPECTED', 'member_no', 'String', '8', '', 0, 'String'),
	('bb4637be-eeaa-40a5-815b-c21aacf2b409', 'feeds/phones', 'EXPECTED', 'line', 'String', '8', '', 0, 'String'),
	('bb4637be-eeaa-40a5-815b-c21aacf2b409', 'feeds/phones', 'EXPECTED', 'phone', 'String', '20', '', 0, 'String'),
	('bb4637be-eeaa-40a5-815b-c21aacf2b409', 'feeds/phones', 'DISCOVERED', 'member_no', 'String', '', '', 0, ''),
	('bb4637be-eeaa-40a5-815b-c21aacf2b409', 'feeds/phones', 'DISCOVERED', 'line', 'String', '', '', 0, ''),
	('bb4637be-eeaa-40a5-815b-c21aacf2b409', 'feeds/phones', 'DISCOVERED', 'phone', 'String', '', '', 0, ''),
	('bb4637be-eeaa-40a5-815b-c21aacf2b409', 'feeds/twins', 'EXPECTED', 'original_no', 'String', '8', '', 0, 'String'),
	('bb4637be-eeaa-40a5-815b-c21aacf2b409', 'feeds/twins', 'EXPECTED', 'member_no', 'String', '8', '', 0, 'String'),
	('bb4637be-eeaa-40a5-815b-c21aacf2b409', 'feeds/twins', 'DISCOVERED', 'original_no', 'String', '', '', 0, ''),
	('bb4637be-eeaa-40a5-815b-c21aacf2b409', 'feeds/twins', 'DISCOVERED', 'member_no', 'String', '', '', 0, ''),
	('bb4637be-eeaa-40a5-815b-c21aacf2b409', 'hop/library/sources/branches', 'EXPECTED', 'code', 'String', '8', '', 0, 'String'),
	('bb4637be-eeaa-40a5-815b-c21aacf2b409', 'hop/library/sources/branches', 'EXPECTED', 'street', 'String', '20', '', 0, 'String'),
	('bb4637be-eeaa-40a5-815b-c21aacf2b409', 'hop/library/sources/branches', 'DISCOVERED', 'code', 'String', '', '', 0, ''),
	('bb4637be-eeaa-40a5-815b-c21aacf2b409', 'hop/library/sources/branches', 'DISCOVERED', 'street', 'String', '', '', 0, '');

INSERT INTO public.schema_harvest_run VALUES
	('bb4637be-eeaa-40a5-815b-c21aacf2b409', '2027-01-02 15:32:28.908', '2027-01-02 15:32:29.205', 'library', 'local-catalog', 'WORKING', 'SUCCESS', 7, 0, 0, 0, 'harvest_source_metadata', '18ab8db7-c5b1-469d-86b3-0577f89eb7ef', 'books, genres, loans, members, phones, twins, branches');

INSERT INTO public.schema_harvest_subject VALUES
	('bb4637be-eeaa-40a5-815b-c21aacf2b409', 'feeds/books', 'local-catalog', 'CSV', NULL, NULL, NULL, 'OK', true, 0, 'Keys are not compared.'),
	('bb4637be-eeaa-40a5-815b-c21aacf2b409', 'feeds/genres', 'local-catalog', 'CSV', NULL, NULL, NULL, 'OK', true, 0, 'Keys are not compared.'),
	('bb4637be-eeaa-40a5-815b-c21aacf2b409', 'feeds/loans', 'local-catalog', 'CSV', NULL, NULL, NULL, 'OK', true, 0, 'Keys are not compared.'),
	('bb4637be-eeaa-40a5-815b-c21aacf2b409', 'feeds/members', 'local-catalog', 'CSV', NULL, NULL, NULL, 'OK', true, 0, 'Keys are not compared.'),
	('bb4637be-eeaa-40a5-815b-c21aacf2b409', 'feeds/phones', 'local-catalog', 'CSV', NULL, NULL, NULL, 'OK', true, 0, 'Keys are not compared.'),
	('bb4637be-eeaa-40a5-815b-c21aacf2b409', 'feeds/twins', 'local-catalog', 'CSV', NULL, NULL, NULL, 'OK', true, 0, 'Keys are not compared.'),
	('bb4637be-eeaa-40a5-815b-c21aacf2b409', 'hop/library/sources/branches', 'local-catalog', 'CSV', NULL, NULL, NULL, 'OK', true, 0, 'Keys are not compared.');

INSERT INTO public.sts_member VALUES
	('67629a19d082ed3a6a50d4e4ff97d02f6208b8706aeef961e0d6a438604211df', 'ACTIVE', 'members', '2024-01-01 00:00:00', 1),
	('2d214ca69b86c255be416d42cca977a59b34a7492873105522c35015fab806f0', 'ACTIVE', 'members', '2024-01-01 00:00:00', 1),
	('0892a10ece1f933ee98f5d554601b28f8437801d1aa1b77799e4035ddcb6950c', 'ACTIVE', 'members', '2024-01-01 00:00:00', 1),
	('2d214ca69b86c255be416d42cca977a59b34a7492873105522c35015fab806f0', 'ACTIVE', 'members', '2024-01-02 00:00:00', 3),
	('0892a10ece1f933ee98f5d554601b28f8437801d1aa1b77799e4035ddcb6950c', 'ACTIVE', 'members', '2024-01-02 00:00:00', 3),
	('449a900ec53efd69a2257a22fea51a952f82eb4039b6d44626393f215aabe9c1', 'ACTIVE', 'members', '2024-01-02 00:00:00', 3),
	('67629a19d082ed3a6a50d4e4ff97d02f6208b8706aeef961e0d6a438604211df', 'ACTIVE', 'members', '2024-01-02 00:00:00', 3);

INSERT INTO public.vaultflow_rejects VALUES
	('hub_member', 'NULL key', '{"member_no":" "}', 'c7708fe503209d33e42d2a5aeae8870d', '2024-01-01 00:00:00'),
	('lnk_loan', 'missing parent', '{"member_no":"M2","isbn":"B9","loan_no":"L9"}', '5c9e45429c7f5acf96bd6be4f85797c5', '2024-01-02 00:00:00'),
	('sat_book', 'conflicting duplicate', '{"isbn":"B2","title":"Marsh","genre":"novel"}', '0b469f4cb2dde19ab1999dd42ee628d5', '2024-01-02 00:00:00'),
	('dim_title', 'conflicting duplicate', '{"isbn":"B2","title":"Moors"}', '7a35bd093f8e256a0e268f3b911ba0c2', '2024-01-02 00:00:00');

INSERT INTO public.vaultflow_state VALUES
	('public.branch_history', 'input 2', '2024-01-01 00:00:00|3|4026563913628157663', '2024-01-01 00:00:00'),
	('public.branch_history', 'model', '43859b5a1a977ce4f1a962cc44eb164634409125c2651f0e80b0b4c2900cd844', '2024-01-01 00:00:00'),
	('public.member_history', 'model', '15454194b19264f72d6b1c3ed7174236aa7a91e18509064b689a406d2eea46a8', '2024-01-01 00:00:00'),
	('public.person_history', 'model', '7178dcbcab0fa48ded4588c9a254614a3a9cdcd1abc6d13b8d0cfc7c9c7d5731', '2024-01-01 00:00:00'),
	('public.contact_history', 'input 2', '2024-01-01 00:00:00|1|3571627953679637541', '2024-01-01 00:00:00'),
	('public.contact_history', 'model', '40e49d441eb70e4981ec3e23989ceb16677c3eca6a5d0f1d1205aeceab4b3169', '2024-01-01 00:00:00'),
	('public.pit_member', 'model', 'aff8a0003d842140006a44588a59151be453920ff25ec3e23ca43d2ccdbc3b71', '2024-01-01 00:00:00'),
	('public.pit_member', 'range', '2024-01-02 00:00:00|2024-01-03 00:00:00', '2024-01-01 00:00:00'),
	('public.branch_history', 'input 1', '2024-01-02 00:00:00|3|6912893056967098459', '2024-01-02 00:00:00'),
	('public.branch_history', 'target', '|3|10628474777752877957', '2024-01-02 00:00:00'),
	('public.member_history', 'input 1', '2024-01-02 00:00:00|6|-1652853948326877242', '2024-01-02 00:00:00'),
	('public.member_history', 'input 2', '2024-01-02 00:00:00|6|18861955808799626748', '2024-01-02 00:00:00'),
	('public.member_history', 'target', '|6|8278672415860213735', '2024-01-02 00:00:00'),
	('public.person_history', 'input 1', '2024-01-02 00:00:00|6|-1652853948326877242', '2024-01-02 00:00:00'),
	('public.person_history', 'input 2', '|4|-426393453237820443', '2024-01-02 00:00:00'),
	('public.person_history', 'target', '|5|-6386122470808159169', '2024-01-02 00:00:00'),
	('public.contact_history', 'input 1', '2024-01-02 00:00:00|6|28793058870328009884', '2024-01-02 00:00:00'),
	('public.contact_history', 'input 3', '2024-01-02 00:00:00|6|18861955808799626748', '2024-01-02 00:00:00'),
	('public.contact_history', 'target', '|6|22263199804583507133', '2024-01-02 00:00:00'),
	('public.pit_member', 'input 1', '2024-01-02 00:00:00|6|-10212547372878212837', '2024-01-02 00:00:00'),
	('public.pit_member', 'input 2', '2024-01-02 00:00:00|6|-6294823066702981201', '2024-01-02 00:00:00'),
	('public.pit_member', 'target', '|12|-15756220284623221343', '2024-01-02 00:00:00'),
	('fact_delivered', 'last batch', '3:979653686610204161', '2024-01-02 00:00:00');

INSERT INTO public.workflow_load_overview VALUES
	('0690497d-0540-469b-88ab-43d0b3e39093', 'ad1d5664-7d32-4e72-ac8e-2d8a3eae4b77', 'library', 'library', '2027-01-02 15:31:48.279', '2027-01-02 15:31:59.72', 11441, 7, 36, 0, 88, 100, 0, true),
	('7bf3ef03-7941-48b7-9559-3f462adc2a6f', '96b2d9b0-c61f-46d5-9984-88c03a522498', 'library', 'library', '2027-01-02 15:32:10.489', '2027-01-02 15:32:20.355', 9866, 7, 36, 0, 129, 69, 0, true);

INSERT INTO public.workflow_load_overview_model VALUES
	('0690497d-0540-469b-88ab-43d0b3e39093', 1, 'a6be7de5-7b17-5c54-b91b-774723c87cc0', 'dv', 'branches', 2, 4, NULL, 5, 0, 1216, 0, true),
	('0690497d-0540-469b-88ab-43d0b3e39093', 2, '2a0cfcbf-a91d-5917-9037-dc4d8e59cbfa', 'dv', 'raw', 9, 20, NULL, 27, 0, 2356, 0, true),
	('0690497d-0540-469b-88ab-43d0b3e39093', 3, '2754d679-df7c-5527-b1ae-efa002920554', 'bv', 'branches', 1, 2, NULL, 2, 0, 428, 0, true),
	('0690497d-0540-469b-88ab-43d0b3e39093', 4, 'ddd76753-1e76-5049-8f41-88d77f790a0a', 'bv', 'business', 8, 30, NULL, 30, 0, 2226, 0, true),
	('0690497d-0540-469b-88ab-43d0b3e39093', 5, 'b6493fd7-df84-5339-bb3c-e4531d430045', 'dm', 'branches', 2, 4, NULL, 5, 0, 888, 0, true),
	('0690497d-0540-469b-88ab-43d0b3e39093', 6, '11ad34f4-9ca1-5f00-a8ef-c6551f6307aa', 'dm', 'raw-draft', 4, 7, NULL, 9, 0, 946, 0, true),
	('0690497d-0540-469b-88ab-43d0b3e39093', 7, '6bf6f147-0879-5481-ab05-532b80c726af', 'dm', 'star', 10, 21, NULL, 22, 0, 1716, 0, true),
	('7bf3ef03-7941-48b7-9559-3f462adc2a6f', 1, 'b3c2b8e7-1a35-5b56-84e7-200782c896f4', 'dv', 'branches', 2, 4, NULL, 1, 0, 487, 0, true),
	('7bf3ef03-7941-48b7-9559-3f462adc2a6f', 2, 'c7770eae-89b7-5f81-b3e4-09f6e960cbd4', 'dv', 'raw', 9, 27, NULL, 11, 0, 1975, 0, true),
	('7bf3ef03-7941-48b7-9559-3f462adc2a6f', 3, 'f6b326bf-b7e7-53f6-b0bb-37b67ac3add3', 'bv', 'branches', 1, 3, NULL, 3, 0, 260, 0, true),
	('7bf3ef03-7941-48b7-9559-3f462adc2a6f', 4, '4f900bec-adab-5f60-8959-210165f9c41e', 'bv', 'business', 8, 44, NULL, 30, 0, 959, 0, true),
	('7bf3ef03-7941-48b7-9559-3f462adc2a6f', 5, 'e8e38c33-f77b-5b18-9918-9d2df198943a', 'dm', 'branches', 2, 6, NULL, 2, 0, 297, 0, true),
	('7bf3ef03-7941-48b7-9559-3f462adc2a6f', 6, '25ad3e41-3920-51d8-b848-67ca25c3cd97', 'dm', 'raw-draft', 4, 11, NULL, 5, 0, 1061, 0, true),
	('7bf3ef03-7941-48b7-9559-3f462adc2a6f', 7, '3d201674-ec74-5997-964b-c92a4c355aa2', 'dm', 'star', 10, 34, NULL, 17, 0, 2962, 0, true);

ALTER TABLE ONLY public.load_pipeline_metric
    ADD CONSTRAINT load_pipeline_metric_pkey PRIMARY KEY (run_id, pipeline_name);

ALTER TABLE ONLY public.load_run
    ADD CONSTRAINT load_run_pkey PRIMARY KEY (run_id);

ALTER TABLE ONLY public.schema_harvest_change
    ADD CONSTRAINT schema_harvest_change_pkey PRIMARY KEY (harvest_run_id, change_seq);

ALTER TABLE ONLY public.schema_harvest_field
    ADD CONSTRAINT schema_harvest_field_pkey PRIMARY KEY (harvest_run_id, subject_key, field_role, field_name);

ALTER TABLE ONLY public.schema_harvest_fk
    ADD CONSTRAINT schema_harvest_fk_pkey PRIMARY KEY (harvest_run_id, subject_key, field_role, constraint_name);

ALTER TABLE ONLY public.schema_harvest_run
    ADD CONSTRAINT schema_harvest_run_pkey PRIMARY KEY (harvest_run_id);

ALTER TABLE ONLY public.schema_harvest_subject
    ADD CONSTRAINT schema_harvest_subject_pkey PRIMARY KEY (harvest_run_id, subject_key);

ALTER TABLE ONLY public.workflow_load_overview_model
    ADD CONSTRAINT workflow_load_overview_model_pkey PRIMARY KEY (overview_id, sequence_no);

ALTER TABLE ONLY public.workflow_load_overview
    ADD CONSTRAINT workflow_load_overview_pkey PRIMARY KEY (overview_id);

CREATE INDEX idx_bridge_reading_lookup ON public.bridge_reading USING btree (member_key, isbn);

CREATE INDEX idx_bridge_twin_lookup ON public.bridge_twin USING btree (original_key, member_key);

CREATE INDEX idx_d_book_nk ON public.d_book USING btree (isbn, date_from);

CREATE INDEX idx_d_book_tk ON public.d_book USING btree (book_hk);

CREATE INDEX idx_d_member_nk ON public.d_member USING btree (member_no, date_from);

CREATE INDEX idx_d_member_tk ON public.d_member USING btree (member_hk);

CREATE INDEX idx_dim_branch_nk ON public.dim_branch USING btree (code, date_from);

CREATE INDEX idx_dim_branch_tk ON public.dim_branch USING btree (dim_key);

CREATE INDEX idx_dim_day_nk ON public.dim_day USING btree (date_key);

CREATE INDEX idx_dim_reader_nk ON public.dim_reader USING btree (member_no, date_from);

CREATE INDEX idx_dim_reader_tk ON public.dim_reader USING btree (member_key);

CREATE INDEX idx_dim_term_nk ON public.dim_term USING btree (days);

CREATE INDEX idx_dim_title_nk ON public.dim_title USING btree (isbn);

CREATE INDEX idx_fact_daily_day ON public.fact_daily USING btree (lent);

CREATE INDEX idx_fact_lending_day ON public.fact_lending USING btree (day_key);

CREATE INDEX idx_fact_progress_lookup ON public.fact_progress USING btree (loan_no);

CREATE INDEX idx_fact_visit_baseline ON public.fact_visit USING btree (lent);

CREATE INDEX idx_fact_visit_lookup ON public.fact_visit USING btree (loan_no);

CREATE INDEX idx_hub_book_hk ON public.hub_book USING btree (book_hk);

CREATE INDEX idx_hub_branch_hk ON public.hub_branch USING btree (branch_hk);

CREATE INDEX idx_hub_member_hk ON public.hub_member USING btree (member_hk);

CREATE INDEX idx_lnk_loan_hk ON public.lnk_loan USING btree (loan_hk);

CREATE INDEX idx_lnk_twin_hk ON public.lnk_twin USING btree (twin_hk);

CREATE INDEX idx_member_history_hk ON public.member_history USING btree (member_hk);

CREATE INDEX idx_ref_genre_nk ON public.ref_genre USING btree (genre);

CREATE INDEX idx_sat_book_lookup ON public.sat_book USING btree (book_hk, load_date);

CREATE INDEX idx_sat_branch_lookup ON public.sat_branch USING btree (branch_hk, load_date);

CREATE INDEX idx_sat_loan_lookup ON public.sat_loan USING btree (loan_hk, load_date);

CREATE INDEX idx_sat_member_lookup ON public.sat_member USING btree (member_hk, load_date);

CREATE INDEX idx_sat_phone_lookup ON public.sat_phone USING btree (member_hk, line, load_date);

CREATE INDEX idx_sts_member_lookup ON public.sts_member USING btree (member_hk, load_date);

