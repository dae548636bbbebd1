CREATE TABLE branch_history(branch_hk VARCHAR, code VARCHAR, street VARCHAR, RECORD_SOURCE VARCHAR, LOAD_DATE TIMESTAMP, valid_from TIMESTAMP, valid_to TIMESTAMP);

INSERT INTO "branch_history" VALUES
  ('2bf8f791695c70efa9c14e6f1c326403', 'north', 'Market', 'branches', '2024-01-02 00:00:00', '2024-01-02 00:00:00', '9999-12-31 23:59:59'),
  ('2bf8f791695c70efa9c14e6f1c326403', 'north', 'Quay', 'branches', '2024-01-01 00:00:00', '1900-01-01 00:00:00', '2024-01-02 00:00:00'),
  ('7215ee9c7d9dc229d2921a40e899ec5f', ' ', 'Unknown', 'branches', '2024-01-01 00:00:00', '1900-01-01 00:00:00', '9999-12-31 23:59:59');

CREATE TABLE brg_loan(member_hk VARCHAR, book_hk VARCHAR, LOAD_CYCLE_ID BIGINT);

INSERT INTO "brg_loan" VALUES
  ('0000000000000000000000000000000000000000000000000000000000000000', '0000000000000000000000000000000000000000000000000000000000000000', '4'),
  ('0892a10ece1f933ee98f5d554601b28f8437801d1aa1b77799e4035ddcb6950c', 'abdbc2b5cc2c7a519b72bf7a164c58ebf892ab0c2df6468213705cc2f0da8561', '4'),
  ('2d214ca69b86c255be416d42cca977a59b34a7492873105522c35015fab806f0', '5b950e77941d01cdf246d00b1ece546bc95234b77d98b44c9187e2733afa696a', '4'),
  ('2d214ca69b86c255be416d42cca977a59b34a7492873105522c35015fab806f0', 'abdbc2b5cc2c7a519b72bf7a164c58ebf892ab0c2df6468213705cc2f0da8561', '4'),
  ('67629a19d082ed3a6a50d4e4ff97d02f6208b8706aeef961e0d6a438604211df', '5b950e77941d01cdf246d00b1ece546bc95234b77d98b44c9187e2733afa696a', '4'),
  ('ffffffffffffffffffffffffffffffff00000000000000000000000000000000', 'ffffffffffffffffffffffffffffffff00000000000000000000000000000000', '4');

CREATE TABLE bridge_reading(member_key BIGINT, isbn VARCHAR);

INSERT INTO "bridge_reading" VALUES
  ('1', 'B1'),
  ('2', 'B2'),
  ('3', 'B1'),
  ('4', 'B2');

CREATE TABLE bridge_twin(original_key VARCHAR, member_key VARCHAR);

INSERT INTO "bridge_twin" VALUES
  ('2d214ca69b86c255be416d42cca977a59b34a7492873105522c35015fab806f0', '449a900ec53efd69a2257a22fea51a952f82eb4039b6d44626393f215aabe9c1');

CREATE TABLE contact_history(member_hk VARCHAR, member_no VARCHAR, reach VARCHAR, RECORD_SOURCE VARCHAR, LOAD_DATE TIMESTAMP, valid_from TIMESTAMP, valid_to TIMESTAMP, LOAD_CYCLE_ID BIGINT);

INSERT INTO "contact_history" VALUES
  ('0000000000000000000000000000000000000000000000000000000000000000', NULL, NULL, 'sat_member', '2024-01-01 00:00:00', '1900-01-01 00:00:00', '9999-12-31 23:59:59', '4'),
  ('0892a10ece1f933ee98f5d554601b28f8437801d1aa1b77799e4035ddcb6950c', 'M2', NULL, 'sat_member', '2024-01-01 00:00:00', '1900-01-01 00:00:00', '9999-12-31 23:59:59', '4'),
  ('2d214ca69b86c255be416d42cca977a59b34a7492873105522c35015fab806f0', 'M1', 'Bruges', 'sat_member', '2024-01-02 00:00:00', '2024-01-02 00:00:00', '9999-12-31 23:59:59', '4'),
  ('2d214ca69b86c255be416d42cca977a59b34a7492873105522c35015fab806f0', 'M1', 'Ghent', 'sat_member', '2024-01-01 00:00:00', '1900-01-01 00:00:00', '2024-01-02 00:00:00', '4'),
  ('449a900ec53efd69a2257a22fea51a952f82eb4039b6d44626393f215aabe9c1', 'M4', 'Ypres', 'sat_member', '2024-01-02 00:00:00', '1900-01-01 00:00:00', '9999-12-31 23:59:59', '4'),
  ('67629a19d082ed3a6a50d4e4ff97d02f6208b8706aeef961e0d6a438604211df', 'M3', 'Liege', 'sat_member', '2024-01-01 00:00:00', '1900-01-01 00:00:00', '9999-12-31 23:59:59', '4');

CREATE TABLE d_book(book_hk VARCHAR, isbn VARCHAR, "version" INTEGER, date_from TIMESTAMP, date_to TIMESTAMP, is_current BOOLEAN, title VARCHAR, genre VARCHAR, load_dt TIMESTAMP);

INSERT INTO "d_book" VALUES
  ('5b950e77941d01cdf246d00b1ece546bc95234b77d98b44c9187e2733afa696a', 'B1', '1', '2024-01-01 00:00:00', '9999-12-31 23:59:59', 'true', 'Dunes', 'sf', '2024-01-01 00:00:00'),
  ('?', NULL, '1', '1900-01-01 00:00:00', '9999-12-31 23:59:59', 'true', NULL, NULL, '2024-01-01 00:00:00'),
  ('abdbc2b5cc2c7a519b72bf7a164c58ebf892ab0c2df6468213705cc2f0da8561', 'B2', '1', '2024-01-01 00:00:00', '9999-12-31 23:59:59', 'true', 'Moors', 'novel', '2024-01-01 00:00:00');

CREATE TABLE d_member(member_hk VARCHAR, member_no VARCHAR, "version" INTEGER, date_from TIMESTAMP, date_to TIMESTAMP, is_current BOOLEAN, "name" VARCHAR, town VARCHAR, load_dt TIMESTAMP);

INSERT INTO "d_member" VALUES
  ('0892a10ece1f933ee98f5d554601b28f8437801d1aa1b77799e4035ddcb6950c', 'M2', '1', '2024-01-01 00:00:00', '9999-12-31 23:59:59', 'true', 'Bob', NULL, '2024-01-01 00:00:00'),
  ('2d214ca69b86c255be416d42cca977a59b34a7492873105522c35015fab806f0', 'M1', '1', '2024-01-01 00:00:00', '2024-01-02 00:00:00', 'false', 'Ann', 'Ghent', '2024-01-01 00:00:00'),
  ('2d214ca69b86c255be416d42cca977a59b34a7492873105522c35015fab806f0', 'M1', '2', '2024-01-02 00:00:00', '9999-12-31 23:59:59', 'true', 'Ann', 'Bruges', '2024-01-02 00:00:00'),
  ('449a900ec53efd69a2257a22fea51a952f82eb4039b6d44626393f215aabe9c1', 'M4', '1', '2024-01-02 00:00:00', '9999-12-31 23:59:59', 'true', 'Anne', 'Ypres', '2024-01-02 00:00:00'),
  ('67629a19d082ed3a6a50d4e4ff97d02f6208b8706aeef961e0d6a438604211df', 'M3', '1', '2024-01-01 00:00:00', '9999-12-31 23:59:59', 'true', 'Cas', 'Liege', '2024-01-01 00:00:00'),
  ('?', NULL, '1', '1900-01-01 00:00:00', '9999-12-31 23:59:59', 'true', NULL, NULL, '2024-01-01 00:00:00');

CREATE TABLE dim_branch(dim_key BIGINT, code VARCHAR, "version" INTEGER, date_from TIMESTAMP, date_to TIMESTAMP, is_current BOOLEAN, street VARCHAR, load_dt TIMESTAMP);

INSERT INTO "dim_branch" VALUES
  ('0', NULL, '1', '1900-01-01 00:00:00', '9999-12-31 23:59:59', 'true', NULL, '2024-01-01 00:00:00'),
  ('1', ' ', '1', '2024-01-01 00:00:00', '9999-12-31 23:59:59', 'true', 'Unknown', '2024-01-01 00:00:00'),
  ('2', 'north', '1', '2024-01-01 00:00:00', '2024-01-02 00:00:00', 'false', 'Quay', '2024-01-01 00:00:00'),
  ('3', 'north', '2', '2024-01-02 00:00:00', '9999-12-31 23:59:59', 'true', 'Market', '2024-01-02 00:00:00');

CREATE TABLE dim_day(date_key INTEGER, "year" INTEGER, load_dt TIMESTAMP);

INSERT INTO "dim_day" VALUES
  ('20240101', '2024', '2024-01-01 00:00:00'),
  ('20240102', '2024', '2024-01-01 00:00:00'),
  ('20240103', '2024', '2024-01-01 00:00:00');

CREATE TABLE dim_reader(member_key BIGINT, member_no VARCHAR, "version" INTEGER, date_from TIMESTAMP, date_to TIMESTAMP, is_current BOOLEAN, "name" VARCHAR, town VARCHAR, load_dt TIMESTAMP);

INSERT INTO "dim_reader" VALUES
  ('0', NULL, '1', '1900-01-01 00:00:00', '9999-12-31 23:59:59', 'true', NULL, NULL, '2024-01-01 00:00:00'),
  ('1', 'M1', '1', '1900-01-01 00:00:00', '2024-01-02 00:00:00', 'false', 'Ann', 'Ghent', '2024-01-01 00:00:00'),
  ('2', 'M2', '1', '1900-01-01 00:00:00', '9999-12-31 23:59:59', 'true', 'Bob', NULL, '2024-01-01 00:00:00'),
  ('3', 'M3', '1', '1900-01-01 00:00:00', '9999-12-31 23:59:59', 'true', 'Cas', 'Liege', '2024-01-01 00:00:00'),
  ('4', 'M1', '2', '2024-01-02 00:00:00', '9999-12-31 23:59:59', 'true', 'Ann', 'Bruges', '2024-01-02 00:00:00'),
  ('5', 'M4', '1', '1900-01-01 00:00:00', '9999-12-31 23:59:59', 'true', 'Anne', 'Ypres', '2024-01-02 00:00:00');

CREATE TABLE dim_term(term_key BIGINT, "days" BIGINT, load_dt TIMESTAMP);

INSERT INTO "dim_term" VALUES
  ('1', '7', '2024-01-01 00:00:00'),
  ('2', '14', '2024-01-01 00:00:00');

CREATE TABLE dim_title(isbn VARCHAR, title VARCHAR, load_dt TIMESTAMP);

INSERT INTO "dim_title" VALUES
  ('B1', 'Dunes', '2024-01-01 00:00:00'),
  ('B2', 'Marsh', '2024-01-02 00:00:00');

CREATE TABLE dv_load_cycle(cycle_id BIGINT, updated_at TIMESTAMP);

INSERT INTO "dv_load_cycle" VALUES
  ('4', '2027-01-02 15:31:12.380736');

CREATE TABLE dv_orphan_quarantine(load_date TIMESTAMP, model_name VARCHAR, child_table VARCHAR, parent_table VARCHAR, "policy" VARCHAR, reason VARCHAR, business_key VARCHAR, parent_hash VARCHAR, record_source VARCHAR);

INSERT INTO "dv_orphan_quarantine" VALUES
  ('2024-01-02 00:00:00', 'raw', 'lnk_loan', 'hub_book', 'QUARANTINE', 'MISSING_PARENT', 'B9', '3ded92c4648c479ce74d18b838a651e02940569dc5840edd87a7d52216256359', 'loans');

CREATE TABLE f_loan(member_key VARCHAR, book_key VARCHAR, loan_no VARCHAR, "days" BIGINT);

INSERT INTO "f_loan" VALUES
  ('0892a10ece1f933ee98f5d554601b28f8437801d1aa1b77799e4035ddcb6950c', 'abdbc2b5cc2c7a519b72bf7a164c58ebf892ab0c2df6468213705cc2f0da8561', 'L2', '14'),
  ('2d214ca69b86c255be416d42cca977a59b34a7492873105522c35015fab806f0', '5b950e77941d01cdf246d00b1ece546bc95234b77d98b44c9187e2733afa696a', 'L1', '7'),
  ('2d214ca69b86c255be416d42cca977a59b34a7492873105522c35015fab806f0', 'abdbc2b5cc2c7a519b72bf7a164c58ebf892ab0c2df6468213705cc2f0da8561', 'L3', '7'),
  ('67629a19d082ed3a6a50d4e4ff97d02f6208b8706aeef961e0d6a438604211df', '5b950e77941d01cdf246d00b1ece546bc95234b77d98b44c9187e2733afa696a', 'L4', '14');

CREATE TABLE fact_daily(lent TIMESTAMP, day_key INTEGER, loans BIGINT);

INSERT INTO "fact_daily" VALUES
  ('2024-01-01 10:00:00', '20240101', '2'),
  ('2024-01-02 10:00:00', '20240102', '2');

CREATE TABLE fact_delivered(day_key INTEGER, loan_no VARCHAR, "days" BIGINT);

INSERT INTO "fact_delivered" VALUES
  ('20240101', 'L1', '7'),
  ('20240101', 'L2', '14'),
  ('20240102', 'L3', '7'),
  ('20240102', 'L4', '14'),
  ('20240102', 'L9', '1');

CREATE TABLE fact_lending(member_key BIGINT, day_key INTEGER, loan_no VARCHAR, length_band VARCHAR, term_key BIGINT, "days" BIGINT);

INSERT INTO "fact_lending" VALUES
  ('1', '20240101', 'L1', 'short', '1', '7'),
  ('2', '20240101', 'L2', 'long', '2', '14'),
  ('3', '20240102', 'L4', 'long', '2', '14'),
  ('4', '20240102', 'L3', 'short', '1', '7');

CREATE TABLE fact_move(branch_key BIGINT, street VARCHAR, moves INTEGER);

INSERT INTO "fact_move" VALUES
  ('1', 'Unknown', '1'),
  ('2', 'Quay', '1'),
  ('3', 'Market', '1');

CREATE TABLE fact_progress(loan_no VARCHAR, day_key INTEGER, "days" BIGINT);

INSERT INTO "fact_progress" VALUES
  ('L1', '20240101', '7'),
  ('L2', '20240101', '14'),
  ('L3', '20240102', '7'),
  ('L4', '20240102', '14');

CREATE TABLE fact_total(member_key BIGINT, "days" BIGINT);

INSERT INTO "fact_total" VALUES
  ('2', '14'),
  ('3', '14'),
  ('4', '7');

CREATE TABLE fact_visit(day_key INTEGER, loan_no VARCHAR, lent TIMESTAMP);

INSERT INTO "fact_visit" VALUES
  ('20240101', 'L1', '2024-01-01 10:00:00'),
  ('20240101', 'L2', '2024-01-01 10:00:00'),
  ('20240102', 'L3', '2024-01-02 10:00:00'),
  ('20240102', 'L4', '2024-01-02 10:00:00');

CREATE TABLE hub_book(book_hk VARCHAR, isbn VARCHAR, RECORD_SOURCE VARCHAR, LOAD_DATE TIMESTAMP, LOAD_CYCLE_ID BIGINT);

INSERT INTO "hub_book" VALUES
  ('0000000000000000000000000000000000000000000000000000000000000000', NULL, 'UNKNOWN', '2024-01-01 00:00:00', '1'),
  ('5b950e77941d01cdf246d00b1ece546bc95234b77d98b44c9187e2733afa696a', 'B1', 'books', '2024-01-01 00:00:00', '1'),
  ('abdbc2b5cc2c7a519b72bf7a164c58ebf892ab0c2df6468213705cc2f0da8561', 'B2', 'books', '2024-01-01 00:00:00', '1'),
  ('ffffffffffffffffffffffffffffffff00000000000000000000000000000000', NULL, 'INVALID', '2024-01-01 00:00:00', '1');

CREATE TABLE hub_branch(branch_hk VARCHAR, code VARCHAR, RECORD_SOURCE VARCHAR, LOAD_DATE TIMESTAMP);

INSERT INTO "hub_branch" VALUES
  ('00000000000000000000000000000000', NULL, 'UNKNOWN', '2024-01-01 00:00:00'),
  ('2bf8f791695c70efa9c14e6f1c326403', 'north', 'branches', '2024-01-01 00:00:00'),
  ('7215ee9c7d9dc229d2921a40e899ec5f', ' ', 'branches', '2024-01-01 00:00:00');

CREATE TABLE hub_member(member_hk VARCHAR, member_no VARCHAR, RECORD_SOURCE VARCHAR, LOAD_DATE TIMESTAMP, LOAD_CYCLE_ID BIGINT);

INSERT INTO "hub_member" VALUES
  ('0000000000000000000000000000000000000000000000000000000000000000', NULL, 'UNKNOWN', '2024-01-01 00:00:00', '1'),
  ('0892a10ece1f933ee98f5d554601b28f8437801d1aa1b77799e4035ddcb6950c', 'M2', 'members', '2024-01-01 00:00:00', '1'),
  ('2d214ca69b86c255be416d42cca977a59b34a7492873105522c35015fab806f0', 'M1', 'members', '2024-01-01 00:00:00', '1'),
  ('449a900ec53efd69a2257a22fea51a952f82eb4039b6d44626393f215aabe9c1', 'M4', 'members', '2024-01-02 00:00:00', '3'),
  ('67629a19d082ed3a6a50d4e4ff97d02f6208b8706aeef961e0d6a438604211df', 'M3', 'members', '2024-01-01 00:00:00', '1'),
  ('ffffffffffffffffffffffffffffffff00000000000000000000000000000000', NULL, 'INVALID', '2024-01-01 00:00:00', '1');

CREATE TABLE ids(hk_raw VARCHAR, hk_durable VARCHAR, preferred_bk VARCHAR, hk_master VARCHAR, valid_from TIMESTAMP, valid_to TIMESTAMP, record_source VARCHAR, rule_version BIGINT);

INSERT INTO "ids" VALUES
  ('0000000000000000000000000000000000000000000000000000000000000000', '60e05bd1b195af2f94112fa7197a5c88289058840ce7c6df9693756bc6250f55', NULL, '0000000000000000000000000000000000000000000000000000000000000000', NULL, '9999-12-31 23:59:59', 'lnk_twin', '1'),
  ('2d214ca69b86c255be416d42cca977a59b34a7492873105522c35015fab806f0', '6c5d08be9ffbbabd24b5f19affe6590fd402d347a50b519a59d40e15dcc0a6cb', NULL, '2d214ca69b86c255be416d42cca977a59b34a7492873105522c35015fab806f0', NULL, '9999-12-31 23:59:59', 'lnk_twin', '1'),
  ('449a900ec53efd69a2257a22fea51a952f82eb4039b6d44626393f215aabe9c1', '6c5d08be9ffbbabd24b5f19affe6590fd402d347a50b519a59d40e15dcc0a6cb', NULL, '2d214ca69b86c255be416d42cca977a59b34a7492873105522c35015fab806f0', NULL, '9999-12-31 23:59:59', 'lnk_twin', '1'),
  ('ffffffffffffffffffffffffffffffff00000000000000000000000000000000', '0b480297f8de6725738ae926f1c00e960465ceb71008c8b6d2c149edc2890aa3', NULL, 'ffffffffffffffffffffffffffffffff00000000000000000000000000000000', NULL, '9999-12-31 23:59:59', 'lnk_twin', '1');

CREATE TABLE lnk_loan(loan_hk VARCHAR, member_hk VARCHAR, book_hk VARCHAR, loan_no VARCHAR, RECORD_SOURCE VARCHAR, LOAD_DATE TIMESTAMP, LOAD_CYCLE_ID BIGINT);

INSERT INTO "lnk_loan" VALUES
  ('0000000000000000000000000000000000000000000000000000000000000000', '0000000000000000000000000000000000000000000000000000000000000000', '0000000000000000000000000000000000000000000000000000000000000000', NULL, 'UNKNOWN', '2024-01-01 00:00:00', '1'),
  ('190a693de0e6e60ddf7d9a948e1a705b15badd6392aeebf56734177c6c4e02b7', '67629a19d082ed3a6a50d4e4ff97d02f6208b8706aeef961e0d6a438604211df', '5b950e77941d01cdf246d00b1ece546bc95234b77d98b44c9187e2733afa696a', 'L4', 'loans', '2024-01-02 00:00:00', '3'),
  ('540774951ce3a644be5bdfaf4566be505057556001b884c8d55b96745086611e', '2d214ca69b86c255be416d42cca977a59b34a7492873105522c35015fab806f0', '5b950e77941d01cdf246d00b1ece546bc95234b77d98b44c9187e2733afa696a', 'L1', 'loans', '2024-01-01 00:00:00', '1'),
  ('a205500652318cee30bde5960299ea647fc3b08ea29fba4565d625df3e86210a', '0892a10ece1f933ee98f5d554601b28f8437801d1aa1b77799e4035ddcb6950c', 'abdbc2b5cc2c7a519b72bf7a164c58ebf892ab0c2df6468213705cc2f0da8561', 'L2', 'loans', '2024-01-01 00:00:00', '1'),
  ('c6b5213d36d08f7f76b5398b7c96cfd06e06d1c109ee3d9f9771f546a2553e13', '2d214ca69b86c255be416d42cca977a59b34a7492873105522c35015fab806f0', 'abdbc2b5cc2c7a519b72bf7a164c58ebf892ab0c2df6468213705cc2f0da8561', 'L3', 'loans', '2024-01-02 00:00:00', '3'),
  ('ffffffffffffffffffffffffffffffff00000000000000000000000000000000', 'ffffffffffffffffffffffffffffffff00000000000000000000000000000000', 'ffffffffffffffffffffffffffffffff00000000000000000000000000000000', NULL, 'INVALID', '2024-01-01 00:00:00', '1');

CREATE TABLE lnk_twin(twin_hk VARCHAR, original_hk VARCHAR, member_hk VARCHAR, RECORD_SOURCE VARCHAR, LOAD_DATE TIMESTAMP, LOAD_CYCLE_ID BIGINT);

INSERT INTO "lnk_twin" VALUES
  ('0000000000000000000000000000000000000000000000000000000000000000', '0000000000000000000000000000000000000000000000000000000000000000', '0000000000000000000000000000000000000000000000000000000000000000', 'UNKNOWN', '2024-01-01 00:00:00', '1'),
  ('f0983456773fcd6c9c9ea82d5aa06320b5ba1d6a4424070180c7988680396c16', '2d214ca69b86c255be416d42cca977a59b34a7492873105522c35015fab806f0', '449a900ec53efd69a2257a22fea51a952f82eb4039b6d44626393f215aabe9c1', 'twins', '2024-01-02 00:00:00', '3'),
  ('ffffffffffffffffffffffffffffffff00000000000000000000000000000000', 'ffffffffffffffffffffffffffffffff00000000000000000000000000000000', 'ffffffffffffffffffffffffffffffff00000000000000000000000000000000', 'INVALID', '2024-01-01 00:00:00', '1');

CREATE TABLE load_pipeline_metric(run_id VARCHAR, pipeline_name VARCHAR, element_type VARCHAR, element_name VARCHAR, source_name VARCHAR, source_rows_read BIGINT, target_rows_read BIGINT, target_rows_inserted BIGINT, errors BIGINT, execution_start_date TIMESTAMP, execution_end_date TIMESTAMP, duration_ms BIGINT, PRIMARY KEY(run_id, pipeline_name));

INSERT INTO "load_pipeline_metric" VALUES
  ('2606801d-ae85-5db0-a43a-010726c4ba65', 'dm-dim-dim_branch', 'dimension', 'dim_branch', 'dim_branch', '2', NULL, '3', '0', '2027-01-02 15:30:53.41', '2027-01-02 15:30:53.791', '381'),
  ('2606801d-ae85-5db0-a43a-010726c4ba65', 'dm-fact-fact_move', 'fact', 'fact_move', 'fact_move', '2', NULL, '2', '0', '2027-01-02 15:30:53.791', '2027-01-02 15:30:53.921', '130'),
  ('2cde3588-faf5-5de0-853d-12fe6b452deb', 'dm-bridge-bridge_reading', 'bridge', 'bridge_reading', 'bridge_reading', '4', NULL, '2', '0', '2027-01-02 15:31:20.456', '2027-01-02 15:31:20.603', '147'),
  ('2cde3588-faf5-5de0-853d-12fe6b452deb', 'dm-dim-dim_day', 'dimension', 'dim_day', 'dim_day', '3', NULL, '0', '0', '2027-01-02 15:31:19.079', '2027-01-02 15:31:19.27', '191'),
  ('2cde3588-faf5-5de0-853d-12fe6b452deb', 'dm-dim-dim_reader', 'dimension', 'dim_reader', 'dim_reader', '4', NULL, '2', '0', '2027-01-02 15:31:18.236', '2027-01-02 15:31:18.584', '348'),
  ('2cde3588-faf5-5de0-853d-12fe6b452deb', 'dm-dim-dim_title', 'dimension', 'dim_title', 'books', '3', NULL, '0', '0', '2027-01-02 15:31:18.674', '2027-01-02 15:31:18.948', '274'),
  ('2cde3588-faf5-5de0-853d-12fe6b452deb', 'dm-fact-fact_daily', 'fact', 'fact_daily', 'fact_daily', '2', NULL, '1', '0', '2027-01-02 15:31:19.964', '2027-01-02 15:31:20.167', '203'),
  ('2cde3588-faf5-5de0-853d-12fe6b452deb', 'dm-fact-fact_delivered', 'fact', 'fact_delivered', 'loans', '3', NULL, '3', '0', '2027-01-02 15:31:19.655', '2027-01-02 15:31:19.755', '100'),
  ('2cde3588-faf5-5de0-853d-12fe6b452deb', 'dm-fact-fact_lending', 'fact', 'fact_lending', 'fact_lending', '4', NULL, '2', '0', '2027-01-02 15:31:19.27', '2027-01-02 15:31:19.58', '310'),
  ('2cde3588-faf5-5de0-853d-12fe6b452deb', 'dm-fact-fact_progress', 'fact', 'fact_progress', 'fact_progress', '4', NULL, '2', '0', '2027-01-02 15:31:20.167', '2027-01-02 15:31:20.287', '120'),
  ('2cde3588-faf5-5de0-853d-12fe6b452deb', 'dm-fact-fact_total', 'fact', 'fact_total', 'fact_total', '3', NULL, '3', '0', '2027-01-02 15:31:20.287', '2027-01-02 15:31:20.455', '168'),
  ('2cde3588-faf5-5de0-853d-12fe6b452deb', 'dm-fact-fact_visit', 'fact', 'fact_visit', 'fact_visit', '4', NULL, '2', '0', '2027-01-02 15:31:19.755', '2027-01-02 15:31:19.964', '209'),
  ('4282fcb8-e57b-57bb-b480-23695bb34f01', 'bv-scd2-branch_history', 'scd2', 'branch_history', NULL, '3', NULL, '3', '0', '2027-01-02 15:31:11.904', '2027-01-02 15:31:12.139', '235'),
  ('6d34b5b4-54f9-52b8-8703-6946356578b4', 'bv-scd2-branch_history', 'scd2', 'branch_history', NULL, '2', NULL, '2', '0', '2027-01-02 15:30:49.945', '2027-01-02 15:30:50.125', '180'),
  ('73eb466b-c4c5-5816-af6a-c34432e50db1', 'bv-biz-loans_now', 'biz', 'loans_now', NULL, '4', NULL, '4', '0', '2027-01-02 15:31:14.33', '2027-01-02 15:31:14.467', '137'),
  ('73eb466b-c4c5-5816-af6a-c34432e50db1', 'bv-biz-members_now', 'biz', 'members_now', NULL, NULL, NULL, '0', '0', '2027-01-02 15:31:14.467', '2027-01-02 15:31:14.545', '78'),
  ('73eb466b-c4c5-5816-af6a-c34432e50db1', 'bv-bridge-brg_loan', 'bridge', 'brg_loan', NULL, '6', NULL, '6', '0', '2027-01-02 15:31:14.244', '2027-01-02 15:31:14.33', '86'),
  ('73eb466b-c4c5-5816-af6a-c34432e50db1', 'bv-identity-ids', 'identity', 'ids', NULL, '3', NULL, '2', '0', '2027-01-02 15:31:13.292', '2027-01-02 15:31:13.437', '145'),
  ('73eb466b-c4c5-5816-af6a-c34432e50db1', 'bv-pit-pit_member', 'pit', 'pit_member', NULL, '12', NULL, '4', '0', '2027-01-02 15:31:14.069', '2027-01-02 15:31:14.244', '175'),
  ('73eb466b-c4c5-5816-af6a-c34432e50db1', 'bv-scd2-contact_history', 'scd2', 'contact_history', 'mobiles', '7', NULL, '6', '0', '2027-01-02 15:31:13.824', '2027-01-02 15:31:14.069', '245'),
  ('73eb466b-c4c5-5816-af6a-c34432e50db1', 'bv-scd2-member_history', 'scd2', 'member_history', NULL, '6', NULL, '3', '0', '2027-01-02 15:31:13.437', '2027-01-02 15:31:13.654', '217'),
  ('73eb466b-c4c5-5816-af6a-c34432e50db1', 'bv-scd2-person_history', 'scd2', 'person_history', NULL, '6', NULL, '5', '0', '2027-01-02 15:31:13.654', '2027-01-02 15:31:13.824', '170'),
  ('753afa36-416e-5c9f-bcea-9cfd688ff115', 'hub-hub_branch', 'hub', 'hub_branch', 'branches', '2', NULL, '0', '0', '2027-01-02 15:31:08.589', '2027-01-02 15:31:08.709', '120'),
  ('753afa36-416e-5c9f-bcea-9cfd688ff115', 'sat-sat_branch', 'sat', 'sat_branch', 'branches', '2', NULL, '1', '0', '2027-01-02 15:31:08.709', '2027-01-02 15:31:08.985', '276'),
  ('9283ed5e-d1b9-5eb9-b94b-a62c1d2713c4', 'hub-hub_book', 'hub', 'hub_book', 'books', '3', NULL, '0', '0', '2027-01-02 15:31:10.334', '2027-01-02 15:31:10.414', '80'),
  ('9283ed5e-d1b9-5eb9-b94b-a62c1d2713c4', 'hub-hub_member', 'hub', 'hub_member', 'members', '5', NULL, '1', '0', '2027-01-02 15:31:10.166', '2027-01-02 15:31:10.286', '120'),
  ('9283ed5e-d1b9-5eb9-b94b-a62c1d2713c4', 'link-lnk_loan', 'link', 'lnk_loan', 'loans', '3', NULL, '2', '0', '2027-01-02 15:31:10.449', '2027-01-02 15:31:10.576', '127'),
  ('9283ed5e-d1b9-5eb9-b94b-a62c1d2713c4', 'link-lnk_twin', 'link', 'lnk_twin', 'twins', '1', NULL, '1', '0', '2027-01-02 15:31:10.609', '2027-01-02 15:31:10.699', '90'),
  ('9283ed5e-d1b9-5eb9-b94b-a62c1d2713c4', 'ref-ref_genre', 'ref', 'ref_genre', 'genres', '2', NULL, '2', '0', '2027-01-02 15:31:10.041', '2027-01-02 15:31:10.109', '68'),
  ('9283ed5e-d1b9-5eb9-b94b-a62c1d2713c4', 'sat-sat_book', 'sat', 'sat_book', 'books', '3', NULL, '0', '0', '2027-01-02 15:31:11.109', '2027-01-02 15:31:11.306', '197'),
  ('9283ed5e-d1b9-5eb9-b94b-a62c1d2713c4', 'sat-sat_loan', 'sat', 'sat_loan', 'loans', '3', NULL, '3', '0', '2027-01-02 15:31:11.306', '2027-01-02 15:31:11.537', '231'),
  ('9283ed5e-d1b9-5eb9-b94b-a62c1d2713c4', 'sat-sat_member', 'sat', 'sat_member', 'members', '5', NULL, '2', '0', '2027-01-02 15:31:10.699', '2027-01-02 15:31:10.961', '262'),
  ('9283ed5e-d1b9-5eb9-b94b-a62c1d2713c4', 'sat-sat_phone', 'sat', 'sat_phone', 'phones', '2', NULL, '0', '0', '2027-01-02 15:31:11.04', '2027-01-02 15:31:11.109', '69'),
  ('96d1bca4-fd5e-5a23-83ab-b7b105666a97', 'hub-hub_branch', 'hub', 'hub_branch', 'branches', '2', NULL, '3', '0', '2027-01-02 15:30:46.081', '2027-01-02 15:30:46.187', '106'),
  ('96d1bca4-fd5e-5a23-83ab-b7b105666a97', 'sat-sat_branch', 'sat', 'sat_branch', 'branches', '2', NULL, '2', '0', '2027-01-02 15:30:46.187', '2027-01-02 15:30:46.316', '129'),
  ('b4089a13-fd24-5760-8fd6-6da07b9227a9', 'dm-bridge-bridge_reading', 'bridge', 'bridge_reading', 'bridge_reading', '2', NULL, '2', '0', '2027-01-02 15:30:57.608', '2027-01-02 15:30:57.66', '52'),
  ('b4089a13-fd24-5760-8fd6-6da07b9227a9', 'dm-dim-dim_day', 'dimension', 'dim_day', 'dim_day', '3', NULL, '3', '0', '2027-01-02 15:30:57.069', '2027-01-02 15:30:57.217', '148'),
  ('b4089a13-fd24-5760-8fd6-6da07b9227a9', 'dm-dim-dim_reader', 'dimension', 'dim_reader', 'dim_reader', '3', NULL, '4', '0', '2027-01-02 15:30:56.553', '2027-01-02 15:30:56.744', '191'),
  ('b4089a13-fd24-5760-8fd6-6da07b9227a9', 'dm-dim-dim_title', 'dimension', 'dim_title', 'books', '2', NULL, '2', '0', '2027-01-02 15:30:56.838', '2027-01-02 15:30:57.002', '164'),
  ('b4089a13-fd24-5760-8fd6-6da07b9227a9', 'dm-fact-fact_daily', 'fact', 'fact_daily', 'fact_daily', '1', NULL, '1', '0', '2027-01-02 15:30:57.467', '2027-01-02 15:30:57.502', '35'),
  ('b4089a13-fd24-5760-8fd6-6da07b9227a9', 'dm-fact-fact_delivered', 'fact', 'fact_delivered', 'loans', '2', NULL, '2', '0', '2027-01-02 15:30:57.368', '2027-01-02 15:30:57.431', '63'),
  ('b4089a13-fd24-5760-8fd6-6da07b9227a9', 'dm-fact-fact_lending', 'fact', 'fact_lending', 'fact_lending', '2', NULL, '2', '0', '2027-01-02 15:30:57.217', '2027-01-02 15:30:57.312', '95'),
  ('b4089a13-fd24-5760-8fd6-6da07b9227a9', 'dm-fact-fact_progress', 'fact', 'fact_progress', 'fact_progress', '2', NULL, '2', '0', '2027-01-02 15:30:57.502', '2027-01-02 15:30:57.551', '49'),
  ('b4089a13-fd24-5760-8fd6-6da07b9227a9', 'dm-fact-fact_total', 'fact', 'fact_total', 'fact_total', '2', NULL, '2', '0', '2027-01-02 15:30:57.551', '2027-01-02 15:30:57.608', '57'),
  ('b4089a13-fd24-5760-8fd6-6da07b9227a9', 'dm-fact-fact_visit', 'fact', 'fact_visit', 'fact_visit', '2', NULL, '2', '0', '2027-01-02 15:30:57.431', '2027-01-02 15:30:57.467', '36'),
  ('bebe2baf-f466-54d3-80f4-4e80818e0431', 'dm-bridge-bridge_twin', 'bridge', 'bridge_twin', 'bridge_twin', '1', NULL, '1', '0', '2027-01-02 15:31:16.661', '2027-01-02 15:31:16.824', '163'),
  ('bebe2baf-f466-54d3-80f4-4e80818e0431', 'dm-dim-d_book', 'dimension', 'dim_book', 'dim_book', '2', NULL, '0', '0', '2027-01-02 15:31:16.264', '2027-01-02 15:31:16.532', '268'),
  ('bebe2baf-f466-54d3-80f4-4e80818e0431', 'dm-dim-d_member', 'dimension', 'dim_member', 'dim_member', '4', NULL, '2', '0', '2027-01-02 15:31:15.898', '2027-01-02 15:31:16.264', '366'),
  ('bebe2baf-f466-54d3-80f4-4e80818e0431', 'dm-fact-f_loan', 'fact', 'fact_loan', 'fact_loan', '4', NULL, '2', '0', '2027-01-02 15:31:16.532', '2027-01-02 15:31:16.661', '129'),
  ('ca241beb-3fd6-5981-8de6-11a82ee6e5c1', 'dm-bridge-bridge_twin', 'bridge', 'bridge_twin', 'bridge_twin', '0', NULL, '0', '0', '2027-01-02 15:30:55.425', '2027-01-02 15:30:55.58', '155'),
  ('ca241beb-3fd6-5981-8de6-11a82ee6e5c1', 'dm-dim-d_book', 'dimension', 'dim_book', 'dim_book', '2', NULL, '3', '0', '2027-01-02 15:30:55.07', '2027-01-02 15:30:55.317', '247'),
  ('ca241beb-3fd6-5981-8de6-11a82ee6e5c1', 'dm-dim-d_member', 'dimension', 'dim_member', 'dim_member', '3', NULL, '4', '0', '2027-01-02 15:30:54.828', '2027-01-02 15:30:55.07', '242'),
  ('ca241beb-3fd6-5981-8de6-11a82ee6e5c1', 'dm-fact-f_loan', 'fact', 'fact_loan', 'fact_loan', '2', NULL, '2', '0', '2027-01-02 15:30:55.317', '2027-01-02 15:30:55.425', '108'),
  ('cdcc7a84-834b-5a16-b1b9-5b19ac1ddbe2', 'hub-hub_book', 'hub', 'hub_book', 'books', '2', NULL, '4', '0', '2027-01-02 15:30:47.947', '2027-01-02 15:30:48.134', '187'),
  ('cdcc7a84-834b-5a16-b1b9-5b19ac1ddbe2', 'hub-hub_member', 'hub', 'hub_member', 'members', '4', NULL, '5', '0', '2027-01-02 15:30:47.616', '2027-01-02 15:30:47.786', '170'),
  ('cdcc7a84-834b-5a16-b1b9-5b19ac1ddbe2', 'link-lnk_loan', 'link', 'lnk_loan', 'loans', '2', NULL, '4', '0', '2027-01-02 15:30:48.233', '2027-01-02 15:30:48.467', '234'),
  ('cdcc7a84-834b-5a16-b1b9-5b19ac1ddbe2', 'link-lnk_twin', 'link', 'lnk_twin', 'twins', '0', NULL, '2', '0', '2027-01-02 15:30:48.532', '2027-01-02 15:30:48.673', '141'),
  ('cdcc7a84-834b-5a16-b1b9-5b19ac1ddbe2', 'ref-ref_genre', 'ref', 'ref_genre', 'genres', '2', NULL, '2', '0', '2027-01-02 15:30:47.322', '2027-01-02 15:30:47.491', '169'),
  ('cdcc7a84-834b-5a16-b1b9-5b19ac1ddbe2', 'sat-sat_book', 'sat', 'sat_book', 'books', '2', NULL, '2', '0', '2027-01-02 15:30:49.034', '2027-01-02 15:30:49.2', '166'),
  ('cdcc7a84-834b-5a16-b1b9-5b19ac1ddbe2', 'sat-sat_loan', 'sat', 'sat_loan', 'loans', '2', NULL, '2', '0', '2027-01-02 15:30:49.202', '2027-01-02 15:30:49.425', '223'),
  ('cdcc7a84-834b-5a16-b1b9-5b19ac1ddbe2', 'sat-sat_member', 'sat', 'sat_member', 'members', '4', NULL, '4', '0', '2027-01-02 15:30:48.673', '2027-01-02 15:30:48.816', '143'),
  ('cdcc7a84-834b-5a16-b1b9-5b19ac1ddbe2', 'sat-sat_phone', 'sat', 'sat_phone', 'phones', '2', NULL, '2', '0', '2027-01-02 15:30:48.879', '2027-01-02 15:30:49.034', '155'),
  ('da4b6754-a348-5f94-94c7-93b7897af710', 'dm-dim-dim_branch', 'dimension', 'dim_branch', 'dim_branch', '3', NULL, '1', '0', '2027-01-02 15:31:14.956', '2027-01-02 15:31:15.173', '217'),
  ('da4b6754-a348-5f94-94c7-93b7897af710', 'dm-fact-fact_move', 'fact', 'fact_move', 'fact_move', '3', NULL, '1', '0', '2027-01-02 15:31:15.173', '2027-01-02 15:31:15.311', '138'),
  ('fa137d50-43b4-5254-ba75-38a919fbe697', 'bv-biz-loans_now', 'biz', 'loans_now', NULL, '2', NULL, '2', '0', '2027-01-02 15:30:52.27', '2027-01-02 15:30:52.438', '168'),
  ('fa137d50-43b4-5254-ba75-38a919fbe697', 'bv-biz-members_now', 'biz', 'members_now', NULL, NULL, NULL, '0', '0', '2027-01-02 15:30:52.438', '2027-01-02 15:30:52.563', '125'),
  ('fa137d50-43b4-5254-ba75-38a919fbe697', 'bv-bridge-brg_loan', 'bridge', 'brg_loan', NULL, '4', NULL, '4', '0', '2027-01-02 15:30:52.13', '2027-01-02 15:30:52.27', '140'),
  ('fa137d50-43b4-5254-ba75-38a919fbe697', 'bv-identity-ids', 'identity', 'ids', NULL, '2', NULL, '2', '0', '2027-01-02 15:30:51.16', '2027-01-02 15:30:51.406', '246'),
  ('fa137d50-43b4-5254-ba75-38a919fbe697', 'bv-pit-pit_member', 'pit', 'pit_member', NULL, '9', NULL, '10', '0', '2027-01-02 15:30:51.941', '2027-01-02 15:30:52.13', '189'),
  ('fa137d50-43b4-5254-ba75-38a919fbe697', 'bv-scd2-contact_history', 'scd2', 'contact_history', 'mobiles', '5', NULL, '4', '0', '2027-01-02 15:30:51.772', '2027-01-02 15:30:51.941', '169'),
  ('fa137d50-43b4-5254-ba75-38a919fbe697', 'bv-scd2-member_history', 'scd2', 'member_history', NULL, '4', NULL, '4', '0', '2027-01-02 15:30:51.406', '2027-01-02 15:30:51.559', '153'),
  ('fa137d50-43b4-5254-ba75-38a919fbe697', 'bv-scd2-person_history', 'scd2', 'person_history', NULL, '4', NULL, '4', '0', '2027-01-02 15:30:51.559', '2027-01-02 15:30:51.772', '213');

CREATE TABLE load_run(run_id VARCHAR, started_at TIMESTAMP, finished_at TIMESTAMP, model_type VARCHAR, model_name VARCHAR, workflow_name VARCHAR, workflow_execution_id VARCHAR, log_channel_id VARCHAR, pipeline_run_configuration VARCHAR, success BOOLEAN, error_count BIGINT, PRIMARY KEY(run_id));

INSERT INTO "load_run" VALUES
  ('2606801d-ae85-5db0-a43a-010726c4ba65', '2027-01-02 15:30:52.685', '2027-01-02 15:30:54.062', 'dm', 'branches', 'library', 'ccd54068-1943-463f-9a87-898f6d1ae2b2', '653fe0fb-bc74-46c6-a2da-b0105fa9df9d', NULL, 'true', '0'),
  ('2cde3588-faf5-5de0-853d-12fe6b452deb', '2027-01-02 15:31:16.904', '2027-01-02 15:31:20.749', 'dm', 'star', 'library', 'fec73062-c239-47f0-8712-61424c39dbe1', '991e72fe-74d1-4922-9e57-c56c8202b813', NULL, 'true', '0'),
  ('4282fcb8-e57b-57bb-b480-23695bb34f01', '2027-01-02 15:31:11.644', '2027-01-02 15:31:12.215', 'bv', 'branches', 'library', 'fec73062-c239-47f0-8712-61424c39dbe1', '991e72fe-74d1-4922-9e57-c56c8202b813', NULL, 'true', '0'),
  ('6d34b5b4-54f9-52b8-8703-6946356578b4', '2027-01-02 15:30:49.552', '2027-01-02 15:30:50.201', 'bv', 'branches', 'library', 'ccd54068-1943-463f-9a87-898f6d1ae2b2', '653fe0fb-bc74-46c6-a2da-b0105fa9df9d', NULL, 'true', '0'),
  ('73eb466b-c4c5-5816-af6a-c34432e50db1', '2027-01-02 15:31:12.215', '2027-01-02 15:31:14.618', 'bv', 'business', 'library', 'fec73062-c239-47f0-8712-61424c39dbe1', '991e72fe-74d1-4922-9e57-c56c8202b813', NULL, 'true', '0'),
  ('753afa36-416e-5c9f-bcea-9cfd688ff115', '2027-01-02 15:31:08.129', '2027-01-02 15:31:09.123', 'dv', 'branches', 'library', 'fec73062-c239-47f0-8712-61424c39dbe1', '991e72fe-74d1-4922-9e57-c56c8202b813', NULL, 'true', '0'),
  ('9283ed5e-d1b9-5eb9-b94b-a62c1d2713c4', '2027-01-02 15:31:09.124', '2027-01-02 15:31:11.644', 'dv', 'raw', 'library', 'fec73062-c239-47f0-8712-61424c39dbe1', '991e72fe-74d1-4922-9e57-c56c8202b813', NULL, 'true', '0'),
  ('96d1bca4-fd5e-5a23-83ab-b7b105666a97', '2027-01-02 15:30:45.576', '2027-01-02 15:30:46.592', 'dv', 'branches', 'library', 'ccd54068-1943-463f-9a87-898f6d1ae2b2', '653fe0fb-bc74-46c6-a2da-b0105fa9df9d', NULL, 'true', '0'),
  ('b4089a13-fd24-5760-8fd6-6da07b9227a9', '2027-01-02 15:30:55.761', '2027-01-02 15:30:57.811', 'dm', 'star', 'library', 'ccd54068-1943-463f-9a87-898f6d1ae2b2', '653fe0fb-bc74-46c6-a2da-b0105fa9df9d', NULL, 'true', '0'),
  ('bebe2baf-f466-54d3-80f4-4e80818e0431', '2027-01-02 15:31:15.352', '2027-01-02 15:31:16.903', 'dm', 'raw-draft', 'library', 'fec73062-c239-47f0-8712-61424c39dbe1', '991e72fe-74d1-4922-9e57-c56c8202b813', NULL, 'true', '0'),
  ('ca241beb-3fd6-5981-8de6-11a82ee6e5c1', '2027-01-02 15:30:54.062', '2027-01-02 15:30:55.761', 'dm', 'raw-draft', 'library', 'ccd54068-1943-463f-9a87-898f6d1ae2b2', '653fe0fb-bc74-46c6-a2da-b0105fa9df9d', NULL, 'true', '0'),
  ('cdcc7a84-834b-5a16-b1b9-5b19ac1ddbe2', '2027-01-02 15:30:46.593', '2027-01-02 15:30:49.552', 'dv', 'raw', 'library', 'ccd54068-1943-463f-9a87-898f6d1ae2b2', '653fe0fb-bc74-46c6-a2da-b0105fa9df9d', NULL, 'true', '0'),
  ('da4b6754-a348-5f94-94c7-93b7897af710', '2027-01-02 15:31:14.618', '2027-01-02 15:31:15.351', 'dm', 'branches', 'library', 'fec73062-c239-47f0-8712-61424c39dbe1', '991e72fe-74d1-4922-9e57-c56c8202b813', NULL, 'true', '0'),
  ('fa137d50-43b4-5254-ba75-38a919fbe697', '2027-01-02 15:30:50.201', '2027-01-02 15:30:52.685', 'bv', 'business', 'library', 'ccd54068-1943-463f-9a87-898f6d1ae2b2', '653fe0fb-bc74-46c6-a2da-b0105fa9df9d', NULL, 'true', '0');

CREATE TABLE loans_now(loan_no VARCHAR, member_no VARCHAR, isbn VARCHAR, lent TIMESTAMP, "days" BIGINT);

INSERT INTO "loans_now" VALUES
  ('L1', 'M1', 'B1', '2024-01-01 10:00:00', '7'),
  ('L2', 'M2', 'B2', '2024-01-01 10:00:00', '14'),
  ('L3', 'M1', 'B2', '2024-01-02 10:00:00', '7'),
  ('L4', 'M3', 'B1', '2024-01-02 10:00:00', '14');

CREATE TABLE member_history(member_hk VARCHAR, member_no VARCHAR, "name" VARCHAR, town VARCHAR, RECORD_SOURCE VARCHAR, LOAD_DATE TIMESTAMP, valid_from TIMESTAMP, valid_to TIMESTAMP, LOAD_CYCLE_ID BIGINT);

INSERT INTO "member_history" VALUES
  ('0000000000000000000000000000000000000000000000000000000000000000', NULL, 'Total', NULL, 'members', '2024-01-01 00:00:00', '1900-01-01 00:00:00', '9999-12-31 23:59:59', '2'),
  ('0892a10ece1f933ee98f5d554601b28f8437801d1aa1b77799e4035ddcb6950c', 'M2', 'Bob', NULL, 'members', '2024-01-01 00:00:00', '1900-01-01 00:00:00', '9999-12-31 23:59:59', '2'),
  ('2d214ca69b86c255be416d42cca977a59b34a7492873105522c35015fab806f0', 'M1', 'Ann', 'Bruges', 'members', '2024-01-02 00:00:00', '2024-01-02 00:00:00', '9999-12-31 23:59:59', '4'),
  ('2d214ca69b86c255be416d42cca977a59b34a7492873105522c35015fab806f0', 'M1', 'Ann', 'Ghent', 'members', '2024-01-01 00:00:00', '1900-01-01 00:00:00', '2024-01-02 00:00:00', '4'),
  ('449a900ec53efd69a2257a22fea51a952f82eb4039b6d44626393f215aabe9c1', 'M4', 'Anne', 'Ypres', 'members', '2024-01-02 00:00:00', '1900-01-01 00:00:00', '9999-12-31 23:59:59', '4'),
  ('67629a19d082ed3a6a50d4e4ff97d02f6208b8706aeef961e0d6a438604211df', 'M3', 'Cas', 'Liege', 'members', '2024-01-01 00:00:00', '1900-01-01 00:00:00', '9999-12-31 23:59:59', '2');

CREATE TABLE person_history(member_hk VARCHAR, "name" VARCHAR, town VARCHAR, RECORD_SOURCE VARCHAR, LOAD_DATE TIMESTAMP, valid_from TIMESTAMP, valid_to TIMESTAMP, hk_raw VARCHAR, preferred_bk VARCHAR, map_rule_version BIGINT, LOAD_CYCLE_ID BIGINT);

INSERT INTO "person_history" VALUES
  ('0892a10ece1f933ee98f5d554601b28f8437801d1aa1b77799e4035ddcb6950c', 'Bob', NULL, 'members', '2024-01-01 00:00:00', '1900-01-01 00:00:00', '9999-12-31 23:59:59', '0892a10ece1f933ee98f5d554601b28f8437801d1aa1b77799e4035ddcb6950c', NULL, NULL, '4'),
  ('60e05bd1b195af2f94112fa7197a5c88289058840ce7c6df9693756bc6250f55', 'Total', NULL, 'members', '2024-01-01 00:00:00', '1900-01-01 00:00:00', '9999-12-31 23:59:59', '0000000000000000000000000000000000000000000000000000000000000000', NULL, '1', '4'),
  ('67629a19d082ed3a6a50d4e4ff97d02f6208b8706aeef961e0d6a438604211df', 'Cas', 'Liege', 'members', '2024-01-01 00:00:00', '1900-01-01 00:00:00', '9999-12-31 23:59:59', '67629a19d082ed3a6a50d4e4ff97d02f6208b8706aeef961e0d6a438604211df', NULL, NULL, '4'),
  ('6c5d08be9ffbbabd24b5f19affe6590fd402d347a50b519a59d40e15dcc0a6cb', 'Ann', 'Ghent', 'members', '2024-01-01 00:00:00', '1900-01-01 00:00:00', '2024-01-02 00:00:00', '2d214ca69b86c255be416d42cca977a59b34a7492873105522c35015fab806f0', NULL, '1', '4'),
  ('6c5d08be9ffbbabd24b5f19affe6590fd402d347a50b519a59d40e15dcc0a6cb', 'Anne', 'Ypres', 'members', '2024-01-02 00:00:00', '2024-01-02 00:00:00', '9999-12-31 23:59:59', '449a900ec53efd69a2257a22fea51a952f82eb4039b6d44626393f215aabe9c1', NULL, '1', '4');

CREATE TABLE pit_member(member_hk VARCHAR, snapshot_date TIMESTAMP, sat_member_ldts TIMESTAMP, LOAD_CYCLE_ID BIGINT);

INSERT INTO "pit_member" VALUES
  ('0000000000000000000000000000000000000000000000000000000000000000', '2024-01-02 23:59:59', '2024-01-01 00:00:00', '2'),
  ('0000000000000000000000000000000000000000000000000000000000000000', '2024-01-03 23:59:59', '2024-01-01 00:00:00', '2'),
  ('0892a10ece1f933ee98f5d554601b28f8437801d1aa1b77799e4035ddcb6950c', '2024-01-02 23:59:59', '2024-01-01 00:00:00', '2'),
  ('0892a10ece1f933ee98f5d554601b28f8437801d1aa1b77799e4035ddcb6950c', '2024-01-03 23:59:59', '2024-01-01 00:00:00', '2'),
  ('2d214ca69b86c255be416d42cca977a59b34a7492873105522c35015fab806f0', '2024-01-02 23:59:59', '2024-01-02 00:00:00', '4'),
  ('2d214ca69b86c255be416d42cca977a59b34a7492873105522c35015fab806f0', '2024-01-03 23:59:59', '2024-01-02 00:00:00', '4'),
  ('449a900ec53efd69a2257a22fea51a952f82eb4039b6d44626393f215aabe9c1', '2024-01-02 23:59:59', '2024-01-02 00:00:00', '4'),
  ('449a900ec53efd69a2257a22fea51a952f82eb4039b6d44626393f215aabe9c1', '2024-01-03 23:59:59', '2024-01-02 00:00:00', '4'),
  ('67629a19d082ed3a6a50d4e4ff97d02f6208b8706aeef961e0d6a438604211df', '2024-01-02 23:59:59', '2024-01-01 00:00:00', '2'),
  ('67629a19d082ed3a6a50d4e4ff97d02f6208b8706aeef961e0d6a438604211df', '2024-01-03 23:59:59', '2024-01-01 00:00:00', '2'),
  ('ffffffffffffffffffffffffffffffff00000000000000000000000000000000', '2024-01-02 23:59:59', NULL, '2'),
  ('ffffffffffffffffffffffffffffffff00000000000000000000000000000000', '2024-01-03 23:59:59', NULL, '2');

CREATE TABLE ref_genre(genre VARCHAR, "label" VARCHAR, LOAD_DATE TIMESTAMP, RECORD_SOURCE VARCHAR, LOAD_CYCLE_ID BIGINT);

INSERT INTO "ref_genre" VALUES
  ('novel', 'Novels', '2024-01-02 00:00:00', 'genres', '3'),
  ('sf', 'Science', '2024-01-02 00:00:00', 'genres', '3');

CREATE TABLE sat_book(book_hk VARCHAR, title VARCHAR, genre VARCHAR, RECORD_SOURCE VARCHAR, LOAD_DATE TIMESTAMP, LOAD_CYCLE_ID BIGINT);

INSERT INTO "sat_book" VALUES
  ('5b950e77941d01cdf246d00b1ece546bc95234b77d98b44c9187e2733afa696a', 'Dunes', 'sf', 'books', '2024-01-01 00:00:00', '1'),
  ('abdbc2b5cc2c7a519b72bf7a164c58ebf892ab0c2df6468213705cc2f0da8561', 'Moors', 'novel', 'books', '2024-01-01 00:00:00', '1');

CREATE TABLE sat_branch(branch_hk VARCHAR, street VARCHAR, RECORD_SOURCE VARCHAR, LOAD_DATE TIMESTAMP, LOAD_END_DATE TIMESTAMP);

INSERT INTO "sat_branch" VALUES
  ('2bf8f791695c70efa9c14e6f1c326403', 'Market', 'branches', '2024-01-02 00:00:00', NULL),
  ('2bf8f791695c70efa9c14e6f1c326403', 'Quay', 'branches', '2024-01-01 00:00:00', '2024-01-02 00:00:00'),
  ('7215ee9c7d9dc229d2921a40e899ec5f', 'Unknown', 'branches', '2024-01-01 00:00:00', NULL);

CREATE TABLE sat_loan(loan_hk VARCHAR, lent TIMESTAMP, "days" BIGINT, RECORD_SOURCE VARCHAR, LOAD_DATE TIMESTAMP, LOAD_CYCLE_ID BIGINT);

INSERT INTO "sat_loan" VALUES
  ('190a693de0e6e60ddf7d9a948e1a705b15badd6392aeebf56734177c6c4e02b7', '2024-01-02 10:00:00', '14', 'loans', '2024-01-02 00:00:00', '3'),
  ('540774951ce3a644be5bdfaf4566be505057556001b884c8d55b96745086611e', '2024-01-01 10:00:00', '7', 'loans', '2024-01-01 00:00:00', '1'),
  ('9b5fdef6b8f4099e236762134039b52ad58a5787af3deb1d2fae728ae5ea6c89', '2024-01-02 10:00:00', '1', 'loans', '2024-01-02 00:00:00', '3'),
  ('a205500652318cee30bde5960299ea647fc3b08ea29fba4565d625df3e86210a', '2024-01-01 10:00:00', '14', 'loans', '2024-01-01 00:00:00', '1'),
  ('c6b5213d36d08f7f76b5398b7c96cfd06e06d1c109ee3d9f9771f546a2553e13', '2024-01-02 10:00:00', '7', 'loans', '2024-01-02 00:00:00', '3');

CREATE TABLE sat_member(member_hk VARCHAR, "name" VARCHAR, town VARCHAR, RECORD_SOURCE VARCHAR, LOAD_DATE TIMESTAMP, LOAD_CYCLE_ID BIGINT);

INSERT INTO "sat_member" VALUES
  ('0000000000000000000000000000000000000000000000000000000000000000', 'Total', NULL, 'members', '2024-01-01 00:00:00', '1'),
  ('0892a10ece1f933ee98f5d554601b28f8437801d1aa1b77799e4035ddcb6950c', 'Bob', NULL, 'members', '2024-01-01 00:00:00', '1'),
  ('2d214ca69b86c255be416d42cca977a59b34a7492873105522c35015fab806f0', 'Ann', 'Bruges', 'members', '2024-01-02 00:00:00', '3'),
  ('2d214ca69b86c255be416d42cca977a59b34a7492873105522c35015fab806f0', 'Ann', 'Ghent', 'members', '2024-01-01 00:00:00', '1'),
  ('449a900ec53efd69a2257a22fea51a952f82eb4039b6d44626393f215aabe9c1', 'Anne', 'Ypres', 'members', '2024-01-02 00:00:00', '3'),
  ('67629a19d082ed3a6a50d4e4ff97d02f6208b8706aeef961e0d6a438604211df', 'Cas', 'Liege', 'members', '2024-01-01 00:00:00', '1');

CREATE TABLE sat_phone(member_hk VARCHAR, line VARCHAR, phone VARCHAR, RECORD_SOURCE VARCHAR, LOAD_DATE TIMESTAMP, LOAD_CYCLE_ID BIGINT);

INSERT INTO "sat_phone" VALUES
  ('0892a10ece1f933ee98f5d554601b28f8437801d1aa1b77799e4035ddcb6950c', 'mobile', '202', 'phones', '2024-01-01 00:00:00', '1'),
  ('2d214ca69b86c255be416d42cca977a59b34a7492873105522c35015fab806f0', 'home', '101', 'phones', '2024-01-01 00:00:00', '1');

CREATE TABLE schema_harvest_change(harvest_run_id VARCHAR, change_seq BIGINT, subject_key VARCHAR, change_kind VARCHAR, field_name VARCHAR, expected_detail VARCHAR, actual_detail VARCHAR, severity VARCHAR, PRIMARY KEY(harvest_run_id, change_seq));

CREATE TABLE schema_harvest_field(harvest_run_id VARCHAR, subject_key VARCHAR, field_role VARCHAR, field_name VARCHAR, hop_type VARCHAR, field_length VARCHAR, field_precision VARCHAR, primary_key_position BIGINT, source_data_type VARCHAR, PRIMARY KEY(harvest_run_id, subject_key, field_role, field_name));

INSERT INTO "schema_harvest_field" VALUES
  ('656d20ef-945a-4f89-a8ab-bf0c8f0eaa38', 'feeds/books', 'DISCOVERED', 'genre', 'String', '', '', '0', ''),
  ('656d20ef-945a-4f89-a8ab-bf0c8f0eaa38', 'feeds/books', 'DISCOVERED', 'isbn', 'String', '', '', '0', ''),
  ('656d20ef-945a-4f89-a8ab-bf0c8f0eaa38', 'feeds/books', 'DISCOVERED', 'title', 'String', '', '', '0', ''),
  ('656d20ef-945a-4f89-a8ab-bf0c8f0eaa38', 'feeds/books', 'EXPECTED', 'genre', 'String', '8', '', '0', 'String'),
  ('656d20ef-945a-4f89-a8ab-bf0c8f0eaa38', 'feeds/books', 'EXPECTED', 'isbn', 'String', '8', '', '0', 'String'),
  ('656d20ef-945a-4f89-a8ab-bf0c8f0eaa38', 'feeds/books', 'EXPECTED', 'title', 'String', '20', '', '0', 'String'),
  ('656d20ef-945a-4f89-a8ab-bf0c8f0eaa38', 'feeds/genres', 'DISCOVERED', 'genre', 'String', '', '', '0', ''),
  ('656d20ef-945a-4f89-a8ab-bf0c8f0eaa38', 'feeds/genres', 'DISCOVERED', 'label', 'String', '', '', '0', ''),
  ('656d20ef-945a-4f89-a8ab-bf0c8f0eaa38', 'feeds/genres', 'EXPECTED', 'genre', 'String', '8', '', '0', 'String'),
  ('656d20ef-945a-4f89-a8ab-bf0c8f0eaa38', 'feeds/genres', 'EXPECTED', 'label', 'String', '20', '', '0', 'String'),
  ('656d20ef-945a-4f89-a8ab-bf0c8f0eaa38', 'feeds/loans', 'DISCOVERED', 'days', 'Integer', '', '', '0', ''),
  ('656d20ef-945a-4f89-a8ab-bf0c8f0eaa38', 'feeds/loans', 'DISCOVERED', 'isbn', 'String', '', '', '0', ''),
  ('656d20ef-945a-4f89-a8ab-bf0c8f0eaa38', 'feeds/loans', 'DISCOVERED', 'lent', 'Timestamp', '', '', '0', ''),
  ('656d20ef-945a-4f89-a8ab-bf0c8f0eaa38', 'feeds/loans', 'DISCOVERED', 'loan_no', 'String', '', '', '0', ''),
  ('656d20ef-945a-4f89-a8ab-bf0c8f0eaa38', 'feeds/loans', 'DISCOVERED', 'member_no', 'String', '', '', '0', ''),
  ('656d20ef-945a-4f89-a8ab-bf0c8f0eaa38', 'feeds/loans', 'EXPECTED', 'days', 'Integer', '', '', '0', 'Integer'),
  ('656d20ef-945a-4f89-a8ab-bf0c8f0eaa38', 'feeds/loans', 'EXPECTED', 'isbn', 'String', '8', '', '0', 'String'),
  ('656d20ef-945a-4f89-a8ab-bf0c8f0eaa38', 'feeds/loans', 'EXPECTED', 'lent', 'Timestamp', '', '', '0', 'Timestamp'),
  ('656d20ef-945a-4f89-a8ab-bf0c8f0eaa38', 'feeds/loans', 'EXPECTED', 'loan_no', 'String', '8', '', '0', 'String'),
  ('656d20ef-945a-4f89-a8ab-bf0c8f0eaa38', 'feeds/loans', 'EXPECTED', 'member_no', 'String', '8', '', '0', 'String'),
  ('656d20ef-945a-4f89-a8ab-bf0c8f0eaa38', 'feeds/members', 'DISCOVERED', 'member_no', 'String', '', '', '0', ''),
  ('656d20ef-945a-4f89-a8ab-bf0c8f0eaa38', 'feeds/members', 'DISCOVERED', 'name', 'String', '', '', '0', ''),
  ('656d20ef-945a-4f89-a8ab-bf0c8f0eaa38', 'feeds/members', 'DISCOVERED', 'town', 'String', '', '', '0', ''),
  ('656d20ef-945a-4f89-a8ab-bf0c8f0eaa38', 'feeds/members', 'EXPECTED', 'member_no', 'String', '8', '', '0', 'String'),
  ('656d20ef-945a-4f89-a8ab-bf0c8f0eaa38', 'feeds/members', 'EXPECTED', 'name', 'String', '20', '', '0', 'String'),
  ('656d20ef-945a-4f89-a8ab-bf0c8f0eaa38', 'feeds/members', 'EXPECTED', 'town', 'String', '20', '', '0', 'String'),
  ('656d20ef-945a-4f89-a8ab-bf0c8f0eaa38', 'feeds/phones', 'DISCOVERED', 'line', 'String', '', '', '0', ''),
  ('656d20ef-945a-4f89-a8ab-bf0c8f0eaa38', 'feeds/phones', 'DISCOVERED', 'member_no', 'String', '', '', '0', ''),
  ('656d20ef-945a-4f89-a8ab-bf0c8f0eaa38', 'feeds/phones', 'DISCOVERED', 'phone', 'String', '', '', '0', ''),
  ('656d20ef-945a-4f89-a8ab-bf0c8f0eaa38', 'feeds/phones', 'EXPECTED', 'line', 'String', '8', '', '0', 'String'),
  ('656d20ef-945a-4f89-a8ab-bf0c8f0eaa38', 'feeds/phones', 'EXPECTED', 'member_no', 'String', '8', '', '0', 'String'),
  ('656d20ef-945a-4f89-a8ab-bf0c8f0eaa38', 'feeds/phones', 'EXPECTED', 'phone', 'String', '20', '', '0', 'String'),
  ('656d20ef-945a-4f89-a8ab-bf0c8f0eaa38', 'feeds/twins', 'DISCOVERED', 'member_no', 'String', '', '', '0', ''),
  ('656d20ef-945a-4f89-a8ab-bf0c8f0eaa38', 'feeds/twins', 'DISCOVERED', 'original_no', 'String', '', '', '0', ''),
  ('656d20ef-945a-4f89-a8ab-bf0c8f0eaa38', 'feeds/twins', 'EXPECTED', 'member_no', 'String', '8', '', '0', 'String'),
  ('656d20ef-945a-4f89-a8ab-bf0c8f0eaa38', 'feeds/twins', 'EXPECTED', 'original_no', 'String', '8', '', '0', 'String'),
  ('656d20ef-945a-4f89-a8ab-bf0c8f0eaa38', 'hop/library/sources/branches', 'DISCOVERED', 'code', 'String', '', '', '0', ''),
  ('656d20ef-945a-4f89-a8ab-bf0c8f0eaa38', 'hop/library/sources/branches', 'DISCOVERED', 'street', 'String', '', '', '0', ''),
  ('656d20ef-945a-4f89-a8ab-bf0c8f0eaa38', 'hop/library/sources/branches', 'EXPECTED', 'code', 'String', '8', '', '0', 'String'),
  ('656d20ef-945a-4f89-a8ab-bf0c8f0eaa38', 'hop/library/sources/branches', 'EXPECTED', 'street', 'String', '20', '', '0', 'String');

CREATE TABLE schema_harvest_fk(harvest_run_id VARCHAR, subject_key VARCHAR, field_role VARCHAR, constraint_name VARCHAR, child_schema VARCHAR, child_table VARCHAR, child_columns VARCHAR, parent_schema VARCHAR, parent_table VARCHAR, parent_columns VARCHAR, PRIMARY KEY(harvest_run_id, subject_key, field_role, constraint_name));

CREATE TABLE schema_harvest_run(harvest_run_id VARCHAR, started_at TIMESTAMP, finished_at TIMESTAMP, resource_group_name VARCHAR, catalog_connection VARCHAR, expected_baseline VARCHAR, status VARCHAR, subject_count BIGINT, change_count BIGINT, error_count BIGINT, subjects_with_changes BIGINT, workflow_name VARCHAR, workflow_execution_id VARCHAR, scope_summary VARCHAR, PRIMARY KEY(harvest_run_id));

INSERT INTO "schema_harvest_run" VALUES
  ('656d20ef-945a-4f89-a8ab-bf0c8f0eaa38', '2027-01-02 15:31:33.559', '2027-01-02 15:31:34.605', 'library', 'local-catalog', 'WORKING', 'SUCCESS', '7', '0', '0', '0', 'harvest_source_metadata', 'e219b8d5-d5c4-471e-837f-ef488abc3282', 'books, genres, loans, members, phones, twins, branches');

CREATE TABLE schema_harvest_subject(harvest_run_id VARCHAR, subject_key VARCHAR, catalog_connection VARCHAR, source_type VARCHAR, database_meta_name VARCHAR, schema_name VARCHAR, table_name VARCHAR, discovery_status VARCHAR, in_sync BOOLEAN, change_count BIGINT, message VARCHAR, PRIMARY KEY(harvest_run_id, subject_key));

INSERT INTO "schema_harvest_subject" VALUES
  ('656d20ef-945a-4f89-a8ab-bf0c8f0eaa38', 'feeds/books', 'local-catalog', 'CSV', NULL, NULL, NULL, 'OK', 'true', '0', 'Keys are not compared.'),
  ('656d20ef-945a-4f89-a8ab-bf0c8f0eaa38', 'feeds/genres', 'local-catalog', 'CSV', NULL, NULL, NULL, 'OK', 'true', '0', 'Keys are not compared.'),
  ('656d20ef-945a-4f89-a8ab-bf0c8f0eaa38', 'feeds/loans', 'local-catalog', 'CSV', NULL, NULL, NULL, 'OK', 'true', '0', 'Keys are not compared.'),
  ('656d20ef-945a-4f89-a8ab-bf0c8f0eaa38', 'feeds/members', 'local-catalog', 'CSV', NULL, NULL, NULL, 'OK', 'true', '0', 'Keys are not compared.'),
  ('656d20ef-945a-4f89-a8ab-bf0c8f0eaa38', 'feeds/phones', 'local-catalog', 'CSV', NULL, NULL, NULL, 'OK', 'true', '0', 'Keys are not compared.'),
  ('656d20ef-945a-4f89-a8ab-bf0c8f0eaa38', 'feeds/twins', 'local-catalog', 'CSV', NULL, NULL, NULL, 'OK', 'true', '0', 'Keys are not compared.'),
  ('656d20ef-945a-4f89-a8ab-bf0c8f0eaa38', 'hop/library/sources/branches', 'local-catalog', 'CSV', NULL, NULL, NULL, 'OK', 'true', '0', 'Keys are not compared.');

CREATE TABLE sts_member(member_hk VARCHAR, record_status VARCHAR, RECORD_SOURCE VARCHAR, LOAD_DATE TIMESTAMP, LOAD_CYCLE_ID BIGINT);

INSERT INTO "sts_member" VALUES
  ('0892a10ece1f933ee98f5d554601b28f8437801d1aa1b77799e4035ddcb6950c', 'ACTIVE', 'members', '2024-01-01 00:00:00', '1'),
  ('0892a10ece1f933ee98f5d554601b28f8437801d1aa1b77799e4035ddcb6950c', 'ACTIVE', 'members', '2024-01-02 00:00:00', '3'),
  ('2d214ca69b86c255be416d42cca977a59b34a7492873105522c35015fab806f0', 'ACTIVE', 'members', '2024-01-01 00:00:00', '1'),
  ('2d214ca69b86c255be416d42cca977a59b34a7492873105522c35015fab806f0', 'ACTIVE', 'members', '2024-01-02 00:00:00', '3'),
  ('449a900ec53efd69a2257a22fea51a952f82eb4039b6d44626393f215aabe9c1', 'ACTIVE', 'members', '2024-01-02 00:00:00', '3'),
  ('67629a19d082ed3a6a50d4e4ff97d02f6208b8706aeef961e0d6a438604211df', 'ACTIVE', 'members', '2024-01-01 00:00:00', '1'),
  ('67629a19d082ed3a6a50d4e4ff97d02f6208b8706aeef961e0d6a438604211df', 'ACTIVE', 'members', '2024-01-02 00:00:00', '3');

CREATE TABLE vaultflow_rejects(table_name VARCHAR, reason VARCHAR, "content" VARCHAR, content_hash VARCHAR, load_date TIMESTAMP);

INSERT INTO "vaultflow_rejects" VALUES
  ('dim_title', 'conflicting duplicate', '{"isbn":"B2","title":"Moors"}', '7a35bd093f8e256a0e268f3b911ba0c2', '2024-01-02 00:00:00'),
  ('hub_member', 'NULL key', '{"member_no":" "}', 'c7708fe503209d33e42d2a5aeae8870d', '2024-01-01 00:00:00'),
  ('lnk_loan', 'missing parent', '{"member_no":"M2","isbn":"B9","loan_no":"L9"}', '5c9e45429c7f5acf96bd6be4f85797c5', '2024-01-02 00:00:00'),
  ('sat_book', 'conflicting duplicate', '{"isbn":"B2","title":"Marsh","genre":"novel"}', '0b469f4cb2dde19ab1999dd42ee628d5', '2024-01-02 00:00:00');

CREATE TABLE vaultflow_state(table_name VARCHAR, marker VARCHAR, "value" VARCHAR, load_date TIMESTAMP);

INSERT INTO "vaultflow_state" VALUES
  ('fact_delivered', 'last batch', '3:979653686610204161', '2024-01-02 00:00:00'),
  ('main.branch_history', 'input 1', '2024-01-02 00:00:00|3|38435168013711400622', '2024-01-02 00:00:00'),
  ('main.branch_history', 'input 2', '2024-01-01 00:00:00|3|23539641692551333396', '2024-01-01 00:00:00'),
  ('main.branch_history', 'model', '780fdda6d36e6475a8fa73cc4968030eef1a0451859d57c6193d2c0a5b86c3d5', '2024-01-01 00:00:00'),
  ('main.branch_history', 'target', '|3|26251571722634858964', '2024-01-02 00:00:00'),
  ('main.contact_history', 'input 1', '2024-01-02 00:00:00|6|28790772714731088117', '2024-01-02 00:00:00'),
  ('main.contact_history', 'input 2', '2024-01-01 00:00:00|1|14241456535546147979', '2024-01-01 00:00:00'),
  ('main.contact_history', 'input 3', '2024-01-02 00:00:00|6|60468686133036233860', '2024-01-02 00:00:00'),
  ('main.contact_history', 'model', '434f3bef209eb71e7f3ee43727275789f2a0b35249acfe5db1c322372c4540b4', '2024-01-01 00:00:00'),
  ('main.contact_history', 'target', '|6|59918922927378110390', '2024-01-02 00:00:00'),
  ('main.member_history', 'input 1', '2024-01-02 00:00:00|6|54852793967709929820', '2024-01-02 00:00:00'),
  ('main.member_history', 'input 2', '2024-01-02 00:00:00|6|60468686133036233860', '2024-01-02 00:00:00'),
  ('main.member_history', 'model', 'a3fd086b0bfae6d95e5c3937b613899207be2254bafec2a0f555d058e1c49b7c', '2024-01-01 00:00:00'),
  ('main.member_history', 'target', '|6|49412304547410088319', '2024-01-02 00:00:00'),
  ('main.person_history', 'input 1', '2024-01-02 00:00:00|6|54852793967709929820', '2024-01-02 00:00:00'),
  ('main.person_history', 'input 2', '|4|36276703957599875168', '2024-01-02 00:00:00'),
  ('main.person_history', 'model', '571efabde339029568a2cbc50f7ade3fcdad17d7e87e3f4bd47789a3b7ee1895', '2024-01-01 00:00:00'),
  ('main.person_history', 'target', '|5|32573915552368073829', '2024-01-02 00:00:00'),
  ('main.pit_member', 'input 1', '2024-01-02 00:00:00|6|48448853003435462993', '2024-01-02 00:00:00'),
  ('main.pit_member', 'input 2', '2024-01-02 00:00:00|6|56797085303346453201', '2024-01-02 00:00:00'),
  ('main.pit_member', 'model', '753db28ebb63f28c6953e38f0451d2058c476133550810fb17699659be2b066e', '2024-01-01 00:00:00'),
  ('main.pit_member', 'range', '2024-01-02 00:00:00|2024-01-03 00:00:00', '2024-01-01 00:00:00'),
  ('main.pit_member', 'target', '|12|96356667444169545782', '2024-01-02 00:00:00');

CREATE TABLE workflow_load_overview(overview_id VARCHAR, workflow_execution_id VARCHAR, root_workflow_name VARCHAR, metrics_workflow_name VARCHAR, started_at TIMESTAMP, finished_at TIMESTAMP, duration_ms BIGINT, model_count BIGINT, pipeline_count BIGINT, insight_count BIGINT, total_source_rows_read BIGINT, total_target_rows_inserted BIGINT, total_errors BIGINT, success BOOLEAN, PRIMARY KEY(overview_id));

INSERT INTO "workflow_load_overview" VALUES
  ('0e3550a1-90bd-401c-99ed-a13177d05e08', 'ccd54068-1943-463f-9a87-898f6d1ae2b2', 'library', 'library', '2027-01-02 15:30:42.781', '2027-01-02 15:30:57.811', '15030', '7', '36', '0', '88', '100', '0', 'true'),
  ('f16bedb9-7ab1-44cc-bf52-68f6ec1d2c2c', 'fec73062-c239-47f0-8712-61424c39dbe1', 'library', 'library', '2027-01-02 15:31:06.052', '2027-01-02 15:31:20.749', '14697', '7', '36', '0', '129', '69', '0', 'true');

CREATE TABLE workflow_load_overview_model(overview_id VARCHAR, sequence_no BIGINT, load_run_id VARCHAR, model_type VARCHAR, model_name VARCHAR, pipeline_count BIGINT, source_rows_read BIGINT, target_rows_read BIGINT, target_rows_inserted BIGINT, errors BIGINT, duration_ms BIGINT, insight_count BIGINT, success BOOLEAN, PRIMARY KEY(overview_id, sequence_no));

INSERT INTO "workflow_load_overview_model" VALUES
  ('0e3550a1-90bd-401c-99ed-a13177d05e08', '1', '96d1bca4-fd5e-5a23-83ab-b7b105666a97', 'dv', 'branches', '2', '4', NULL, '5', '0', '1016', '0', 'true'),
  ('0e3550a1-90bd-401c-99ed-a13177d05e08', '2', 'cdcc7a84-834b-5a16-b1b9-5b19ac1ddbe2', 'dv', 'raw', '9', '20', NULL, '27', '0', '2959', '0', 'true'),
  ('0e3550a1-90bd-401c-99ed-a13177d05e08', '3', '6d34b5b4-54f9-52b8-8703-6946356578b4', 'bv', 'branches', '1', '2', NULL, '2', '0', '649', '0', 'true'),
  ('0e3550a1-90bd-401c-99ed-a13177d05e08', '4', 'fa137d50-43b4-5254-ba75-38a919fbe697', 'bv', 'business', '8', '30', NULL, '30', '0', '2484', '0', 'true'),
  ('0e3550a1-90bd-401c-99ed-a13177d05e08', '5', '2606801d-ae85-5db0-a43a-010726c4ba65', 'dm', 'branches', '2', '4', NULL, '5', '0', '1377', '0', 'true'),
  ('0e3550a1-90bd-401c-99ed-a13177d05e08', '6', 'ca241beb-3fd6-5981-8de6-11a82ee6e5c1', 'dm', 'raw-draft', '4', '7', NULL, '9', '0', '1699', '0', 'true'),
  ('0e3550a1-90bd-401c-99ed-a13177d05e08', '7', 'b4089a13-fd24-5760-8fd6-6da07b9227a9', 'dm', 'star', '10', '21', NULL, '22', '0', '2050', '0', 'true'),
  ('f16bedb9-7ab1-44cc-bf52-68f6ec1d2c2c', '1', '753afa36-416e-5c9f-bcea-9cfd688ff115', 'dv', 'branches', '2', '4', NULL, '1', '0', '994', '0', 'true'),
  ('f16bedb9-7ab1-44cc-bf52-68f6ec1d2c2c', '2', '9283ed5e-d1b9-5eb9-b94b-a62c1d2713c4', 'dv', 'raw', '9', '27', NULL, '11', '0', '2520', '0', 'true'),
  ('f16bedb9-7ab1-44cc-bf52-68f6ec1d2c2c', '3', '4282fcb8-e57b-57bb-b480-23695bb34f01', 'bv', 'branches', '1', '3', NULL, '3', '0', '571', '0', 'true'),
  ('f16bedb9-7ab1-44cc-bf52-68f6ec1d2c2c', '4', '73eb466b-c4c5-5816-af6a-c34432e50db1', 'bv', 'business', '8', '44', NULL, '30', '0', '2403', '0', 'true'),
  ('f16bedb9-7ab1-44cc-bf52-68f6ec1d2c2c', '5', 'da4b6754-a348-5f94-94c7-93b7897af710', 'dm', 'branches', '2', '6', NULL, '2', '0', '733', '0', 'true'),
  ('f16bedb9-7ab1-44cc-bf52-68f6ec1d2c2c', '6', 'bebe2baf-f466-54d3-80f4-4e80818e0431', 'dm', 'raw-draft', '4', '11', NULL, '5', '0', '1551', '0', 'true'),
  ('f16bedb9-7ab1-44cc-bf52-68f6ec1d2c2c', '7', '2cde3588-faf5-5de0-853d-12fe6b452deb', 'dm', 'star', '10', '34', NULL, '17', '0', '3845', '0', 'true');

CREATE INDEX idx_bridge_reading_lookup ON bridge_reading(member_key, isbn);

CREATE INDEX idx_bridge_twin_lookup ON bridge_twin(original_key, member_key);

CREATE INDEX idx_d_book_nk ON d_book(isbn, date_from);

CREATE INDEX idx_d_book_tk ON d_book(book_hk);

CREATE INDEX idx_d_member_nk ON d_member(member_no, date_from);

CREATE INDEX idx_d_member_tk ON d_member(member_hk);

CREATE INDEX idx_dim_branch_nk ON dim_branch(code, date_from);

CREATE INDEX idx_dim_branch_tk ON dim_branch(dim_key);

CREATE INDEX idx_dim_day_nk ON dim_day(date_key);

CREATE INDEX idx_dim_reader_nk ON dim_reader(member_no, date_from);

CREATE INDEX idx_dim_reader_tk ON dim_reader(member_key);

CREATE INDEX idx_dim_term_nk ON dim_term("days");

CREATE INDEX idx_dim_title_nk ON dim_title(isbn);

CREATE INDEX idx_fact_progress_lookup ON fact_progress(loan_no);

CREATE VIEW members_now AS SELECT member_no, "name", town FROM main.member_history WHERE ((valid_to > CAST('9000-01-01 00:00:00' AS TIMESTAMP)) AND (member_no != ''));

