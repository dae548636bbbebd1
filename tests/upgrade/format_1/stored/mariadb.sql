CREATE TABLE `branch_history` (
  `branch_hk` varchar(32) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin DEFAULT NULL,
  `code` varchar(8) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin DEFAULT NULL,
  `street` varchar(20) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin DEFAULT NULL,
  `RECORD_SOURCE` varchar(100) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin DEFAULT NULL,
  `LOAD_DATE` datetime(6) DEFAULT NULL,
  `valid_from` datetime(6) DEFAULT NULL,
  `valid_to` datetime(6) DEFAULT NULL
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;

INSERT INTO `branch_history` VALUES
  ('2bf8f791695c70efa9c14e6f1c326403', 'north', 'Market', 'branches', '2024-01-02 00:00:00', '2024-01-02 00:00:00', '9999-12-31 23:59:59'),
  ('2bf8f791695c70efa9c14e6f1c326403', 'north', 'Quay', 'branches', '2024-01-01 00:00:00', '1900-01-01 00:00:00', '2024-01-02 00:00:00'),
  ('7215ee9c7d9dc229d2921a40e899ec5f', ' ', 'Unknown', 'branches', '2024-01-01 00:00:00', '1900-01-01 00:00:00', '9999-12-31 23:59:59');

CREATE TABLE `brg_loan` (
  `member_hk` varchar(64) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin DEFAULT NULL,
  `book_hk` varchar(64) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin DEFAULT NULL,
  `LOAD_CYCLE_ID` bigint(20) DEFAULT NULL
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;

INSERT INTO `brg_loan` VALUES
  ('0000000000000000000000000000000000000000000000000000000000000000', '0000000000000000000000000000000000000000000000000000000000000000', 4),
  ('0892a10ece1f933ee98f5d554601b28f8437801d1aa1b77799e4035ddcb6950c', 'abdbc2b5cc2c7a519b72bf7a164c58ebf892ab0c2df6468213705cc2f0da8561', 4),
  ('2d214ca69b86c255be416d42cca977a59b34a7492873105522c35015fab806f0', '5b950e77941d01cdf246d00b1ece546bc95234b77d98b44c9187e2733afa696a', 4),
  ('2d214ca69b86c255be416d42cca977a59b34a7492873105522c35015fab806f0', 'abdbc2b5cc2c7a519b72bf7a164c58ebf892ab0c2df6468213705cc2f0da8561', 4),
  ('67629a19d082ed3a6a50d4e4ff97d02f6208b8706aeef961e0d6a438604211df', '5b950e77941d01cdf246d00b1ece546bc95234b77d98b44c9187e2733afa696a', 4),
  ('ffffffffffffffffffffffffffffffff00000000000000000000000000000000', 'ffffffffffffffffffffffffffffffff00000000000000000000000000000000', 4);

CREATE TABLE `bridge_reading` (
  `member_key` bigint(20) DEFAULT NULL,
  `isbn` longtext CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin DEFAULT NULL,
  KEY `idx_bridge_reading_lookup` (`member_key`,`isbn`(255))
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;

INSERT INTO `bridge_reading` VALUES
  (1, 'B1'),
  (2, 'B2'),
  (3, 'B1'),
  (4, 'B2');

CREATE TABLE `bridge_twin` (
  `original_key` varchar(64) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin DEFAULT NULL,
  `member_key` varchar(64) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin DEFAULT NULL,
  KEY `idx_bridge_twin_lookup` (`original_key`,`member_key`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;

INSERT INTO `bridge_twin` VALUES
  ('2d214ca69b86c255be416d42cca977a59b34a7492873105522c35015fab806f0', '449a900ec53efd69a2257a22fea51a952f82eb4039b6d44626393f215aabe9c1');

CREATE TABLE `contact_history` (
  `member_hk` varchar(64) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin DEFAULT NULL,
  `member_no` varchar(8) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin DEFAULT NULL,
  `reach` varchar(20) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin DEFAULT NULL,
  `RECORD_SOURCE` varchar(100) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin DEFAULT NULL,
  `LOAD_DATE` datetime(6) DEFAULT NULL,
  `valid_from` datetime(6) DEFAULT NULL,
  `valid_to` datetime(6) DEFAULT NULL,
  `LOAD_CYCLE_ID` bigint(20) DEFAULT NULL
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;

INSERT INTO `contact_history` VALUES
  ('0000000000000000000000000000000000000000000000000000000000000000', NULL, NULL, 'sat_member', '2024-01-01 00:00:00', '1900-01-01 00:00:00', '9999-12-31 23:59:59', 4),
  ('0892a10ece1f933ee98f5d554601b28f8437801d1aa1b77799e4035ddcb6950c', 'M2', NULL, 'sat_member', '2024-01-01 00:00:00', '1900-01-01 00:00:00', '9999-12-31 23:59:59', 4),
  ('2d214ca69b86c255be416d42cca977a59b34a7492873105522c35015fab806f0', 'M1', 'Bruges', 'sat_member', '2024-01-02 00:00:00', '2024-01-02 00:00:00', '9999-12-31 23:59:59', 4),
  ('2d214ca69b86c255be416d42cca977a59b34a7492873105522c35015fab806f0', 'M1', 'Ghent', 'sat_member', '2024-01-01 00:00:00', '1900-01-01 00:00:00', '2024-01-02 00:00:00', 4),
  ('449a900ec53efd69a2257a22fea51a952f82eb4039b6d44626393f215aabe9c1', 'M4', 'Ypres', 'sat_member', '2024-01-02 00:00:00', '1900-01-01 00:00:00', '9999-12-31 23:59:59', 4),
  ('67629a19d082ed3a6a50d4e4ff97d02f6208b8706aeef961e0d6a438604211df', 'M3', 'Liege', 'sat_member', '2024-01-01 00:00:00', '1900-01-01 00:00:00', '9999-12-31 23:59:59', 4);

CREATE TABLE `d_book` (
  `book_hk` varchar(64) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin DEFAULT NULL,
  `isbn` varchar(8) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin DEFAULT NULL,
  `version` int(11) DEFAULT NULL,
  `date_from` datetime(6) DEFAULT NULL,
  `date_to` datetime(6) DEFAULT NULL,
  `is_current` tinyint(1) DEFAULT NULL,
  `title` varchar(20) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin DEFAULT NULL,
  `genre` varchar(8) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin DEFAULT NULL,
  `load_dt` datetime(6) DEFAULT NULL,
  KEY `idx_d_book_nk` (`isbn`,`date_from`),
  KEY `idx_d_book_tk` (`book_hk`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;

INSERT INTO `d_book` VALUES
  ('5b950e77941d01cdf246d00b1ece546bc95234b77d98b44c9187e2733afa696a', 'B1', 1, '2024-01-01 00:00:00', '9999-12-31 23:59:59', 1, 'Dunes', 'sf', '2024-01-01 00:00:00'),
  ('?', NULL, 1, '1900-01-01 00:00:00', '9999-12-31 23:59:59', 1, NULL, NULL, '2024-01-01 00:00:00'),
  ('abdbc2b5cc2c7a519b72bf7a164c58ebf892ab0c2df6468213705cc2f0da8561', 'B2', 1, '2024-01-01 00:00:00', '9999-12-31 23:59:59', 1, 'Moors', 'novel', '2024-01-01 00:00:00');

CREATE TABLE `d_member` (
  `member_hk` varchar(64) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin DEFAULT NULL,
  `member_no` varchar(8) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin DEFAULT NULL,
  `version` int(11) DEFAULT NULL,
  `date_from` datetime(6) DEFAULT NULL,
  `date_to` datetime(6) DEFAULT NULL,
  `is_current` tinyint(1) DEFAULT NULL,
  `name` varchar(20) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin DEFAULT NULL,
  `town` varchar(20) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin DEFAULT NULL,
  `load_dt` datetime(6) DEFAULT NULL,
  KEY `idx_d_member_nk` (`member_no`,`date_from`),
  KEY `idx_d_member_tk` (`member_hk`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;

INSERT INTO `d_member` VALUES
  ('0892a10ece1f933ee98f5d554601b28f8437801d1aa1b77799e4035ddcb6950c', 'M2', 1, '2024-01-01 00:00:00', '9999-12-31 23:59:59', 1, 'Bob', NULL, '2024-01-01 00:00:00'),
  ('2d214ca69b86c255be416d42cca977a59b34a7492873105522c35015fab806f0', 'M1', 1, '2024-01-01 00:00:00', '2024-01-02 00:00:00', 0, 'Ann', 'Ghent', '2024-01-01 00:00:00'),
  ('2d214ca69b86c255be416d42cca977a59b34a7492873105522c35015fab806f0', 'M1', 2, '2024-01-02 00:00:00', '9999-12-31 23:59:59', 1, 'Ann', 'Bruges', '2024-01-02 00:00:00'),
  ('449a900ec53efd69a2257a22fea51a952f82eb4039b6d44626393f215aabe9c1', 'M4', 1, '2024-01-02 00:00:00', '9999-12-31 23:59:59', 1, 'Anne', 'Ypres', '2024-01-02 00:00:00'),
  ('67629a19d082ed3a6a50d4e4ff97d02f6208b8706aeef961e0d6a438604211df', 'M3', 1, '2024-01-01 00:00:00', '9999-12-31 23:59:59', 1, 'Cas', 'Liege', '2024-01-01 00:00:00'),
  ('?', NULL, 1, '1900-01-01 00:00:00', '9999-12-31 23:59:59', 1, NULL, NULL, '2024-01-01 00:00:00');

CREATE TABLE `dim_branch` (
  `dim_key` bigint(20) DEFAULT NULL,
  `code` varchar(8) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin DEFAULT NULL,
  `version` int(11) DEFAULT NULL,
  `date_from` datetime(6) DEFAULT NULL,
  `date_to` datetime(6) DEFAULT NULL,
  `is_current` tinyint(1) DEFAULT NULL,
  `street` varchar(20) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin DEFAULT NULL,
  `load_dt` datetime(6) DEFAULT NULL,
  KEY `idx_dim_branch_nk` (`code`,`date_from`),
  KEY `idx_dim_branch_tk` (`dim_key`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;

INSERT INTO `dim_branch` VALUES
  (0, NULL, 1, '1900-01-01 00:00:00', '9999-12-31 23:59:59', 1, NULL, '2024-01-01 00:00:00'),
  (1, ' ', 1, '2024-01-01 00:00:00', '9999-12-31 23:59:59', 1, 'Unknown', '2024-01-01 00:00:00'),
  (2, 'north', 1, '2024-01-01 00:00:00', '2024-01-02 00:00:00', 0, 'Quay', '2024-01-01 00:00:00'),
  (3, 'north', 2, '2024-01-02 00:00:00', '9999-12-31 23:59:59', 1, 'Market', '2024-01-02 00:00:00');

CREATE TABLE `dim_day` (
  `date_key` int(11) DEFAULT NULL,
  `year` int(11) DEFAULT NULL,
  `load_dt` datetime(6) DEFAULT NULL,
  KEY `idx_dim_day_nk` (`date_key`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;

INSERT INTO `dim_day` VALUES
  (20240101, 2024, '2024-01-01 00:00:00'),
  (20240102, 2024, '2024-01-01 00:00:00'),
  (20240103, 2024, '2024-01-01 00:00:00');

CREATE TABLE `dim_reader` (
  `member_key` bigint(20) DEFAULT NULL,
  `member_no` varchar(8) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin DEFAULT NULL,
  `version` int(11) DEFAULT NULL,
  `date_from` datetime(6) DEFAULT NULL,
  `date_to` datetime(6) DEFAULT NULL,
  `is_current` tinyint(1) DEFAULT NULL,
  `name` varchar(20) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin DEFAULT NULL,
  `town` varchar(20) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin DEFAULT NULL,
  `load_dt` datetime(6) DEFAULT NULL,
  KEY `idx_dim_reader_nk` (`member_no`,`date_from`),
  KEY `idx_dim_reader_tk` (`member_key`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;

INSERT INTO `dim_reader` VALUES
  (0, NULL, 1, '1900-01-01 00:00:00', '9999-12-31 23:59:59', 1, NULL, NULL, '2024-01-01 00:00:00'),
  (1, 'M1', 1, '1900-01-01 00:00:00', '2024-01-02 00:00:00', 0, 'Ann', 'Ghent', '2024-01-01 00:00:00'),
  (2, 'M2', 1, '1900-01-01 00:00:00', '9999-12-31 23:59:59', 1, 'Bob', NULL, '2024-01-01 00:00:00'),
  (3, 'M3', 1, '1900-01-01 00:00:00', '9999-12-31 23:59:59', 1, 'Cas', 'Liege', '2024-01-01 00:00:00'),
  (4, 'M1', 2, '2024-01-02 00:00:00', '9999-12-31 23:59:59', 1, 'Ann', 'Bruges', '2024-01-02 00:00:00'),
  (5, 'M4', 1, '1900-01-01 00:00:00', '9999-12-31 23:59:59', 1, 'Anne', 'Ypres', '2024-01-02 00:00:00');

CREATE TABLE `dim_term` (
  `term_key` bigint(20) DEFAULT NULL,
  `days` bigint(20) DEFAULT NULL,
  `load_dt` datetime(6) DEFAULT NULL,
  KEY `idx_dim_term_nk` (`days`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;

INSERT INTO `dim_term` VALUES
  (1, 7, '2024-01-01 00:00:00'),
  (2, 14, '2024-01-01 00:00:00');

CREATE TABLE `dim_title` (
  `isbn` longtext CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin DEFAULT NULL,
  `title` longtext CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin DEFAULT NULL,
  `load_dt` datetime(6) DEFAULT NULL,
  KEY `idx_dim_title_nk` (`isbn`(255))
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;

INSERT INTO `dim_title` VALUES
  ('B1', 'Dunes', '2024-01-01 00:00:00'),
  ('B2', 'Marsh', '2024-01-02 00:00:00');

CREATE TABLE `dv_load_cycle` (
  `cycle_id` bigint(20) DEFAULT NULL,
  `updated_at` datetime(6) DEFAULT NULL
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;

INSERT INTO `dv_load_cycle` VALUES
  (4, '2027-01-02 15:32:54');

CREATE TABLE `dv_orphan_quarantine` (
  `load_date` datetime(6) DEFAULT NULL,
  `model_name` varchar(200) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin DEFAULT NULL,
  `child_table` varchar(200) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin DEFAULT NULL,
  `parent_table` varchar(200) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin DEFAULT NULL,
  `policy` varchar(40) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin DEFAULT NULL,
  `reason` varchar(40) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin DEFAULT NULL,
  `business_key` varchar(1000) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin DEFAULT NULL,
  `parent_hash` varchar(256) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin DEFAULT NULL,
  `record_source` varchar(200) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin DEFAULT NULL
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;

INSERT INTO `dv_orphan_quarantine` VALUES
  ('2024-01-02 00:00:00', 'raw', 'lnk_loan', 'hub_book', 'QUARANTINE', 'MISSING_PARENT', 'B9', '3ded92c4648c479ce74d18b838a651e02940569dc5840edd87a7d52216256359', 'loans');

CREATE TABLE `f_loan` (
  `member_key` varchar(64) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin DEFAULT NULL,
  `book_key` varchar(64) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin DEFAULT NULL,
  `loan_no` varchar(8) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin DEFAULT NULL,
  `days` bigint(20) DEFAULT NULL
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;

INSERT INTO `f_loan` VALUES
  ('0892a10ece1f933ee98f5d554601b28f8437801d1aa1b77799e4035ddcb6950c', 'abdbc2b5cc2c7a519b72bf7a164c58ebf892ab0c2df6468213705cc2f0da8561', 'L2', 14),
  ('2d214ca69b86c255be416d42cca977a59b34a7492873105522c35015fab806f0', '5b950e77941d01cdf246d00b1ece546bc95234b77d98b44c9187e2733afa696a', 'L1', 7),
  ('2d214ca69b86c255be416d42cca977a59b34a7492873105522c35015fab806f0', 'abdbc2b5cc2c7a519b72bf7a164c58ebf892ab0c2df6468213705cc2f0da8561', 'L3', 7),
  ('67629a19d082ed3a6a50d4e4ff97d02f6208b8706aeef961e0d6a438604211df', '5b950e77941d01cdf246d00b1ece546bc95234b77d98b44c9187e2733afa696a', 'L4', 14);

CREATE TABLE `fact_daily` (
  `lent` datetime(6) DEFAULT NULL,
  `day_key` int(11) DEFAULT NULL,
  `loans` bigint(20) DEFAULT NULL,
  KEY `idx_fact_daily_day` (`lent`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;

INSERT INTO `fact_daily` VALUES
  ('2024-01-01 10:00:00', 20240101, 2),
  ('2024-01-02 10:00:00', 20240102, 2);

CREATE TABLE `fact_delivered` (
  `day_key` int(11) DEFAULT NULL,
  `loan_no` longtext CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin DEFAULT NULL,
  `days` bigint(20) DEFAULT NULL
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;

INSERT INTO `fact_delivered` VALUES
  (20240101, 'L1', 7),
  (20240101, 'L2', 14),
  (20240102, 'L3', 7),
  (20240102, 'L4', 14),
  (20240102, 'L9', 1);

CREATE TABLE `fact_lending` (
  `member_key` bigint(20) DEFAULT NULL,
  `day_key` int(11) DEFAULT NULL,
  `loan_no` varchar(8) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin DEFAULT NULL,
  `length_band` longtext CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin DEFAULT NULL,
  `term_key` bigint(20) DEFAULT NULL,
  `days` bigint(20) DEFAULT NULL,
  KEY `idx_fact_lending_day` (`day_key`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;

INSERT INTO `fact_lending` VALUES
  (1, 20240101, 'L1', 'short', 1, 7),
  (2, 20240101, 'L2', 'long', 2, 14),
  (3, 20240102, 'L4', 'long', 2, 14),
  (4, 20240102, 'L3', 'short', 1, 7);

CREATE TABLE `fact_move` (
  `branch_key` bigint(20) DEFAULT NULL,
  `street` varchar(20) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin DEFAULT NULL,
  `moves` int(11) DEFAULT NULL
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;

INSERT INTO `fact_move` VALUES
  (1, 'Unknown', 1),
  (2, 'Quay', 1),
  (3, 'Market', 1);

CREATE TABLE `fact_progress` (
  `loan_no` varchar(8) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin DEFAULT NULL,
  `day_key` int(11) DEFAULT NULL,
  `days` bigint(20) DEFAULT NULL,
  KEY `idx_fact_progress_lookup` (`loan_no`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;

INSERT INTO `fact_progress` VALUES
  ('L1', 20240101, 7),
  ('L2', 20240101, 14),
  ('L3', 20240102, 7),
  ('L4', 20240102, 14);

CREATE TABLE `fact_total` (
  `member_key` bigint(20) DEFAULT NULL,
  `days` bigint(20) DEFAULT NULL
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;

INSERT INTO `fact_total` VALUES
  (2, 14),
  (3, 14),
  (4, 7);

CREATE TABLE `fact_visit` (
  `day_key` int(11) DEFAULT NULL,
  `loan_no` varchar(8) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin DEFAULT NULL,
  `lent` datetime(6) DEFAULT NULL,
  KEY `idx_fact_visit_lookup` (`loan_no`),
  KEY `idx_fact_visit_baseline` (`lent`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;

INSERT INTO `fact_visit` VALUES
  (20240101, 'L1', '2024-01-01 10:00:00'),
  (20240101, 'L2', '2024-01-01 10:00:00'),
  (20240102, 'L3', '2024-01-02 10:00:00'),
  (20240102, 'L4', '2024-01-02 10:00:00');

CREATE TABLE `hub_book` (
  `book_hk` varchar(64) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin DEFAULT NULL,
  `isbn` varchar(8) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin DEFAULT NULL,
  `RECORD_SOURCE` varchar(100) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin DEFAULT NULL,
  `LOAD_DATE` datetime(6) DEFAULT NULL,
  `LOAD_CYCLE_ID` bigint(20) DEFAULT NULL,
  KEY `idx_hub_book_hk` (`book_hk`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;

INSERT INTO `hub_book` VALUES
  ('0000000000000000000000000000000000000000000000000000000000000000', NULL, 'UNKNOWN', '2024-01-01 00:00:00', 1),
  ('5b950e77941d01cdf246d00b1ece546bc95234b77d98b44c9187e2733afa696a', 'B1', 'books', '2024-01-01 00:00:00', 1),
  ('abdbc2b5cc2c7a519b72bf7a164c58ebf892ab0c2df6468213705cc2f0da8561', 'B2', 'books', '2024-01-01 00:00:00', 1),
  ('ffffffffffffffffffffffffffffffff00000000000000000000000000000000', NULL, 'INVALID', '2024-01-01 00:00:00', 1);

CREATE TABLE `hub_branch` (
  `branch_hk` varchar(32) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin DEFAULT NULL,
  `code` varchar(8) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin DEFAULT NULL,
  `RECORD_SOURCE` varchar(100) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin DEFAULT NULL,
  `LOAD_DATE` datetime(6) DEFAULT NULL,
  KEY `idx_hub_branch_hk` (`branch_hk`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;

INSERT INTO `hub_branch` VALUES
  ('00000000000000000000000000000000', NULL, 'UNKNOWN', '2024-01-01 00:00:00'),
  ('2bf8f791695c70efa9c14e6f1c326403', 'north', 'branches', '2024-01-01 00:00:00'),
  ('7215ee9c7d9dc229d2921a40e899ec5f', ' ', 'branches', '2024-01-01 00:00:00');

CREATE TABLE `hub_member` (
  `member_hk` varchar(64) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin DEFAULT NULL,
  `member_no` varchar(8) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin DEFAULT NULL,
  `RECORD_SOURCE` varchar(100) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin DEFAULT NULL,
  `LOAD_DATE` datetime(6) DEFAULT NULL,
  `LOAD_CYCLE_ID` bigint(20) DEFAULT NULL,
  KEY `idx_hub_member_hk` (`member_hk`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;

INSERT INTO `hub_member` VALUES
  ('0000000000000000000000000000000000000000000000000000000000000000', NULL, 'UNKNOWN', '2024-01-01 00:00:00', 1),
  ('0892a10ece1f933ee98f5d554601b28f8437801d1aa1b77799e4035ddcb6950c', 'M2', 'members', '2024-01-01 00:00:00', 1),
  ('2d214ca69b86c255be416d42cca977a59b34a7492873105522c35015fab806f0', 'M1', 'members', '2024-01-01 00:00:00', 1),
  ('449a900ec53efd69a2257a22fea51a952f82eb4039b6d44626393f215aabe9c1', 'M4', 'members', '2024-01-02 00:00:00', 3),
  ('67629a19d082ed3a6a50d4e4ff97d02f6208b8706aeef961e0d6a438604211df', 'M3', 'members', '2024-01-01 00:00:00', 1),
  ('ffffffffffffffffffffffffffffffff00000000000000000000000000000000', NULL, 'INVALID', '2024-01-01 00:00:00', 1);

CREATE TABLE `ids` (
  `hk_raw` varchar(64) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin DEFAULT NULL,
  `hk_durable` varchar(64) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin DEFAULT NULL,
  `preferred_bk` varchar(256) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin DEFAULT NULL,
  `hk_master` varchar(64) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin DEFAULT NULL,
  `valid_from` datetime(6) DEFAULT NULL,
  `valid_to` datetime(6) DEFAULT NULL,
  `record_source` varchar(100) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin DEFAULT NULL,
  `rule_version` bigint(20) DEFAULT NULL
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;

INSERT INTO `ids` VALUES
  ('0000000000000000000000000000000000000000000000000000000000000000', '60e05bd1b195af2f94112fa7197a5c88289058840ce7c6df9693756bc6250f55', NULL, '0000000000000000000000000000000000000000000000000000000000000000', NULL, '9999-12-31 23:59:59', 'lnk_twin', 1),
  ('2d214ca69b86c255be416d42cca977a59b34a7492873105522c35015fab806f0', '6c5d08be9ffbbabd24b5f19affe6590fd402d347a50b519a59d40e15dcc0a6cb', NULL, '2d214ca69b86c255be416d42cca977a59b34a7492873105522c35015fab806f0', NULL, '9999-12-31 23:59:59', 'lnk_twin', 1),
  ('449a900ec53efd69a2257a22fea51a952f82eb4039b6d44626393f215aabe9c1', '6c5d08be9ffbbabd24b5f19affe6590fd402d347a50b519a59d40e15dcc0a6cb', NULL, '2d214ca69b86c255be416d42cca977a59b34a7492873105522c35015fab806f0', NULL, '9999-12-31 23:59:59', 'lnk_twin', 1),
  ('ffffffffffffffffffffffffffffffff00000000000000000000000000000000', '0b480297f8de6725738ae926f1c00e960465ceb71008c8b6d2c149edc2890aa3', NULL, 'ffffffffffffffffffffffffffffffff00000000000000000000000000000000', NULL, '9999-12-31 23:59:59', 'lnk_twin', 1);

CREATE TABLE `lnk_loan` (
  `loan_hk` varchar(64) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin DEFAULT NULL,
  `member_hk` varchar(64) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin DEFAULT NULL,
  `book_hk` varchar(64) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin DEFAULT NULL,
  `loan_no` varchar(8) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin DEFAULT NULL,
  `RECORD_SOURCE` varchar(100) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin DEFAULT NULL,
  `LOAD_DATE` datetime(6) DEFAULT NULL,
  `LOAD_CYCLE_ID` bigint(20) DEFAULT NULL,
  KEY `idx_lnk_loan_hk` (`loan_hk`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;

INSERT INTO `lnk_loan` VALUES
  ('0000000000000000000000000000000000000000000000000000000000000000', '0000000000000000000000000000000000000000000000000000000000000000', '0000000000000000000000000000000000000000000000000000000000000000', NULL, 'UNKNOWN', '2024-01-01 00:00:00', 1),
  ('190a693de0e6e60ddf7d9a948e1a705b15badd6392aeebf56734177c6c4e02b7', '67629a19d082ed3a6a50d4e4ff97d02f6208b8706aeef961e0d6a438604211df', '5b950e77941d01cdf246d00b1ece546bc95234b77d98b44c9187e2733afa696a', 'L4', 'loans', '2024-01-02 00:00:00', 3),
  ('540774951ce3a644be5bdfaf4566be505057556001b884c8d55b96745086611e', '2d214ca69b86c255be416d42cca977a59b34a7492873105522c35015fab806f0', '5b950e77941d01cdf246d00b1ece546bc95234b77d98b44c9187e2733afa696a', 'L1', 'loans', '2024-01-01 00:00:00', 1),
  ('a205500652318cee30bde5960299ea647fc3b08ea29fba4565d625df3e86210a', '0892a10ece1f933ee98f5d554601b28f8437801d1aa1b77799e4035ddcb6950c', 'abdbc2b5cc2c7a519b72bf7a164c58ebf892ab0c2df6468213705cc2f0da8561', 'L2', 'loans', '2024-01-01 00:00:00', 1),
  ('c6b5213d36d08f7f76b5398b7c96cfd06e06d1c109ee3d9f9771f546a2553e13', '2d214ca69b86c255be416d42cca977a59b34a7492873105522c35015fab806f0', 'abdbc2b5cc2c7a519b72bf7a164c58ebf892ab0c2df6468213705cc2f0da8561', 'L3', 'loans', '2024-01-02 00:00:00', 3),
  ('ffffffffffffffffffffffffffffffff00000000000000000000000000000000', 'ffffffffffffffffffffffffffffffff00000000000000000000000000000000', 'ffffffffffffffffffffffffffffffff00000000000000000000000000000000', NULL, 'INVALID', '2024-01-01 00:00:00', 1);

CREATE TABLE `lnk_twin` (
  `twin_hk` varchar(64) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin DEFAULT NULL,
  `original_hk` varchar(64) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin DEFAULT NULL,
  `member_hk` varchar(64) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin DEFAULT NULL,
  `RECORD_SOURCE` varchar(100) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin DEFAULT NULL,
  `LOAD_DATE` datetime(6) DEFAULT NULL,
  `LOAD_CYCLE_ID` bigint(20) DEFAULT NULL,
  KEY `idx_lnk_twin_hk` (`twin_hk`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;

INSERT INTO `lnk_twin` VALUES
  ('0000000000000000000000000000000000000000000000000000000000000000', '0000000000000000000000000000000000000000000000000000000000000000', '0000000000000000000000000000000000000000000000000000000000000000', 'UNKNOWN', '2024-01-01 00:00:00', 1),
  ('f0983456773fcd6c9c9ea82d5aa06320b5ba1d6a4424070180c7988680396c16', '2d214ca69b86c255be416d42cca977a59b34a7492873105522c35015fab806f0', '449a900ec53efd69a2257a22fea51a952f82eb4039b6d44626393f215aabe9c1', 'twins', '2024-01-02 00:00:00', 3),
  ('ffffffffffffffffffffffffffffffff00000000000000000000000000000000', 'ffffffffffffffffffffffffffffffff00000000000000000000000000000000', 'ffffffffffffffffffffffffffffffff00000000000000000000000000000000', 'INVALID', '2024-01-01 00:00:00', 1);

CREATE TABLE `load_pipeline_metric` (
  `run_id` varchar(64) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin NOT NULL,
  `pipeline_name` varchar(255) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin NOT NULL,
  `element_type` varchar(64) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin DEFAULT NULL,
  `element_name` varchar(255) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin DEFAULT NULL,
  `source_name` varchar(255) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin DEFAULT NULL,
  `source_rows_read` bigint(20) DEFAULT NULL,
  `target_rows_read` bigint(20) DEFAULT NULL,
  `target_rows_inserted` bigint(20) DEFAULT NULL,
  `errors` bigint(20) DEFAULT NULL,
  `execution_start_date` datetime(6) DEFAULT NULL,
  `execution_end_date` datetime(6) DEFAULT NULL,
  `duration_ms` bigint(20) DEFAULT NULL,
  PRIMARY KEY (`run_id`,`pipeline_name`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;

INSERT INTO `load_pipeline_metric` VALUES
  ('02df4a29-437b-5ebd-b51d-0eea312af65a', 'dm-dim-dim_branch', 'dimension', 'dim_branch', 'dim_branch', 2, NULL, 3, 0, '2027-01-02 15:32:41.480000', '2027-01-02 15:32:41.516000', 36),
  ('02df4a29-437b-5ebd-b51d-0eea312af65a', 'dm-fact-fact_move', 'fact', 'fact_move', 'fact_move', 2, NULL, 2, 0, '2027-01-02 15:32:41.516000', '2027-01-02 15:32:41.552000', 36),
  ('1311d2b9-1f95-5b56-a7e6-5c5671997c63', 'dm-dim-dim_branch', 'dimension', 'dim_branch', 'dim_branch', 3, NULL, 1, 0, '2027-01-02 15:32:56.154000', '2027-01-02 15:32:56.220000', 66),
  ('1311d2b9-1f95-5b56-a7e6-5c5671997c63', 'dm-fact-fact_move', 'fact', 'fact_move', 'fact_move', 3, NULL, 1, 0, '2027-01-02 15:32:56.220000', '2027-01-02 15:32:56.253000', 33),
  ('1d6acd93-9aeb-5d4c-a73d-4eeca76898ee', 'bv-biz-loans_now', 'biz', 'loans_now', NULL, 2, NULL, 2, 0, '2027-01-02 15:32:41.059000', '2027-01-02 15:32:41.105000', 46),
  ('1d6acd93-9aeb-5d4c-a73d-4eeca76898ee', 'bv-biz-members_now', 'biz', 'members_now', NULL, NULL, NULL, 0, 0, '2027-01-02 15:32:41.106000', '2027-01-02 15:32:41.142000', 36),
  ('1d6acd93-9aeb-5d4c-a73d-4eeca76898ee', 'bv-bridge-brg_loan', 'bridge', 'brg_loan', NULL, 4, NULL, 4, 0, '2027-01-02 15:32:41.025000', '2027-01-02 15:32:41.059000', 34),
  ('1d6acd93-9aeb-5d4c-a73d-4eeca76898ee', 'bv-identity-ids', 'identity', 'ids', NULL, 2, NULL, 2, 0, '2027-01-02 15:32:40.730000', '2027-01-02 15:32:40.781000', 51),
  ('1d6acd93-9aeb-5d4c-a73d-4eeca76898ee', 'bv-pit-pit_member', 'pit', 'pit_member', NULL, 9, NULL, 10, 0, '2027-01-02 15:32:40.963000', '2027-01-02 15:32:41.025000', 62),
  ('1d6acd93-9aeb-5d4c-a73d-4eeca76898ee', 'bv-scd2-contact_history', 'scd2', 'contact_history', 'mobiles', 5, NULL, 4, 0, '2027-01-02 15:32:40.885000', '2027-01-02 15:32:40.963000', 78),
  ('1d6acd93-9aeb-5d4c-a73d-4eeca76898ee', 'bv-scd2-member_history', 'scd2', 'member_history', NULL, 4, NULL, 4, 0, '2027-01-02 15:32:40.781000', '2027-01-02 15:32:40.836000', 55),
  ('1d6acd93-9aeb-5d4c-a73d-4eeca76898ee', 'bv-scd2-person_history', 'scd2', 'person_history', NULL, 4, NULL, 4, 0, '2027-01-02 15:32:40.836000', '2027-01-02 15:32:40.885000', 49),
  ('29f4a1f5-eedc-514b-9e62-d150ddbedb8d', 'dm-bridge-bridge_reading', 'bridge', 'bridge_reading', 'bridge_reading', 2, NULL, 2, 0, '2027-01-02 15:32:44.261000', '2027-01-02 15:32:44.336000', 75),
  ('29f4a1f5-eedc-514b-9e62-d150ddbedb8d', 'dm-dim-dim_day', 'dimension', 'dim_day', 'dim_day', 3, NULL, 3, 0, '2027-01-02 15:32:43.826000', '2027-01-02 15:32:43.875000', 49),
  ('29f4a1f5-eedc-514b-9e62-d150ddbedb8d', 'dm-dim-dim_reader', 'dimension', 'dim_reader', 'dim_reader', 3, NULL, 4, 0, '2027-01-02 15:32:43.566000', '2027-01-02 15:32:43.652000', 86),
  ('29f4a1f5-eedc-514b-9e62-d150ddbedb8d', 'dm-dim-dim_title', 'dimension', 'dim_title', 'books', 2, NULL, 2, 0, '2027-01-02 15:32:43.704000', '2027-01-02 15:32:43.774000', 70),
  ('29f4a1f5-eedc-514b-9e62-d150ddbedb8d', 'dm-fact-fact_daily', 'fact', 'fact_daily', 'fact_daily', 1, NULL, 1, 0, '2027-01-02 15:32:44.112000', '2027-01-02 15:32:44.144000', 32),
  ('29f4a1f5-eedc-514b-9e62-d150ddbedb8d', 'dm-fact-fact_delivered', 'fact', 'fact_delivered', 'loans', 2, NULL, 2, 0, '2027-01-02 15:32:43.976000', '2027-01-02 15:32:44.035000', 59),
  ('29f4a1f5-eedc-514b-9e62-d150ddbedb8d', 'dm-fact-fact_lending', 'fact', 'fact_lending', 'fact_lending', 2, NULL, 2, 0, '2027-01-02 15:32:43.875000', '2027-01-02 15:32:43.924000', 49),
  ('29f4a1f5-eedc-514b-9e62-d150ddbedb8d', 'dm-fact-fact_progress', 'fact', 'fact_progress', 'fact_progress', 2, NULL, 2, 0, '2027-01-02 15:32:44.144000', '2027-01-02 15:32:44.204000', 60),
  ('29f4a1f5-eedc-514b-9e62-d150ddbedb8d', 'dm-fact-fact_total', 'fact', 'fact_total', 'fact_total', 2, NULL, 2, 0, '2027-01-02 15:32:44.204000', '2027-01-02 15:32:44.261000', 57),
  ('29f4a1f5-eedc-514b-9e62-d150ddbedb8d', 'dm-fact-fact_visit', 'fact', 'fact_visit', 'fact_visit', 2, NULL, 2, 0, '2027-01-02 15:32:44.036000', '2027-01-02 15:32:44.112000', 76),
  ('509d9d60-d653-54d0-8e47-8279b13476f8', 'dm-bridge-bridge_reading', 'bridge', 'bridge_reading', 'bridge_reading', 4, NULL, 2, 0, '2027-01-02 15:32:58.717000', '2027-01-02 15:32:58.746000', 29),
  ('509d9d60-d653-54d0-8e47-8279b13476f8', 'dm-dim-dim_day', 'dimension', 'dim_day', 'dim_day', 3, NULL, 0, 0, '2027-01-02 15:32:58.307000', '2027-01-02 15:32:58.398000', 91),
  ('509d9d60-d653-54d0-8e47-8279b13476f8', 'dm-dim-dim_reader', 'dimension', 'dim_reader', 'dim_reader', 4, NULL, 2, 0, '2027-01-02 15:32:58.031000', '2027-01-02 15:32:58.105000', 74),
  ('509d9d60-d653-54d0-8e47-8279b13476f8', 'dm-dim-dim_title', 'dimension', 'dim_title', 'books', 3, NULL, 0, 0, '2027-01-02 15:32:58.149000', '2027-01-02 15:32:58.253000', 104),
  ('509d9d60-d653-54d0-8e47-8279b13476f8', 'dm-fact-fact_daily', 'fact', 'fact_daily', 'fact_daily', 2, NULL, 1, 0, '2027-01-02 15:32:58.640000', '2027-01-02 15:32:58.667000', 27),
  ('509d9d60-d653-54d0-8e47-8279b13476f8', 'dm-fact-fact_delivered', 'fact', 'fact_delivered', 'loans', 3, NULL, 3, 0, '2027-01-02 15:32:58.551000', '2027-01-02 15:32:58.600000', 49),
  ('509d9d60-d653-54d0-8e47-8279b13476f8', 'dm-fact-fact_lending', 'fact', 'fact_lending', 'fact_lending', 4, NULL, 2, 0, '2027-01-02 15:32:58.398000', '2027-01-02 15:32:58.455000', 57),
  ('509d9d60-d653-54d0-8e47-8279b13476f8', 'dm-fact-fact_progress', 'fact', 'fact_progress', 'fact_progress', 4, NULL, 2, 0, '2027-01-02 15:32:58.667000', '2027-01-02 15:32:58.691000', 24),
  ('509d9d60-d653-54d0-8e47-8279b13476f8', 'dm-fact-fact_total', 'fact', 'fact_total', 'fact_total', 3, NULL, 3, 0, '2027-01-02 15:32:58.691000', '2027-01-02 15:32:58.717000', 26),
  ('509d9d60-d653-54d0-8e47-8279b13476f8', 'dm-fact-fact_visit', 'fact', 'fact_visit', 'fact_visit', 4, NULL, 2, 0, '2027-01-02 15:32:58.600000', '2027-01-02 15:32:58.640000', 40),
  ('68fe2d38-08fb-509a-ae1c-d8dab45da37e', 'hub-hub_book', 'hub', 'hub_book', 'books', 3, NULL, 0, 0, '2027-01-02 15:32:53.536000', '2027-01-02 15:32:53.586000', 50),
  ('68fe2d38-08fb-509a-ae1c-d8dab45da37e', 'hub-hub_member', 'hub', 'hub_member', 'members', 5, NULL, 1, 0, '2027-01-02 15:32:53.432000', '2027-01-02 15:32:53.481000', 49),
  ('68fe2d38-08fb-509a-ae1c-d8dab45da37e', 'link-lnk_loan', 'link', 'lnk_loan', 'loans', 3, NULL, 2, 0, '2027-01-02 15:32:53.634000', '2027-01-02 15:32:53.688000', 54),
  ('68fe2d38-08fb-509a-ae1c-d8dab45da37e', 'link-lnk_twin', 'link', 'lnk_twin', 'twins', 1, NULL, 1, 0, '2027-01-02 15:32:53.725000', '2027-01-02 15:32:53.753000', 28),
  ('68fe2d38-08fb-509a-ae1c-d8dab45da37e', 'ref-ref_genre', 'ref', 'ref_genre', 'genres', 2, NULL, 2, 0, '2027-01-02 15:32:53.354000', '2027-01-02 15:32:53.389000', 35),
  ('68fe2d38-08fb-509a-ae1c-d8dab45da37e', 'sat-sat_book', 'sat', 'sat_book', 'books', 3, NULL, 0, 0, '2027-01-02 15:32:53.868000', '2027-01-02 15:32:53.932000', 64),
  ('68fe2d38-08fb-509a-ae1c-d8dab45da37e', 'sat-sat_loan', 'sat', 'sat_loan', 'loans', 3, NULL, 3, 0, '2027-01-02 15:32:53.932000', '2027-01-02 15:32:53.990000', 58),
  ('68fe2d38-08fb-509a-ae1c-d8dab45da37e', 'sat-sat_member', 'sat', 'sat_member', 'members', 5, NULL, 2, 0, '2027-01-02 15:32:53.753000', '2027-01-02 15:32:53.787000', 34),
  ('68fe2d38-08fb-509a-ae1c-d8dab45da37e', 'sat-sat_phone', 'sat', 'sat_phone', 'phones', 2, NULL, 0, 0, '2027-01-02 15:32:53.828000', '2027-01-02 15:32:53.868000', 40),
  ('7081bf0c-da5d-5460-9436-4d6670c1b257', 'dm-bridge-bridge_twin', 'bridge', 'bridge_twin', 'bridge_twin', 1, NULL, 1, 0, '2027-01-02 15:32:56.963000', '2027-01-02 15:32:56.984000', 21),
  ('7081bf0c-da5d-5460-9436-4d6670c1b257', 'dm-dim-d_book', 'dimension', 'dim_book', 'dim_book', 2, NULL, 0, 0, '2027-01-02 15:32:56.902000', '2027-01-02 15:32:56.933000', 31),
  ('7081bf0c-da5d-5460-9436-4d6670c1b257', 'dm-dim-d_member', 'dimension', 'dim_member', 'dim_member', 4, NULL, 2, 0, '2027-01-02 15:32:56.859000', '2027-01-02 15:32:56.902000', 43),
  ('7081bf0c-da5d-5460-9436-4d6670c1b257', 'dm-fact-f_loan', 'fact', 'fact_loan', 'fact_loan', 4, NULL, 2, 0, '2027-01-02 15:32:56.933000', '2027-01-02 15:32:56.962000', 29),
  ('8f021654-8ee3-56d8-8933-94c87eab9f74', 'hub-hub_branch', 'hub', 'hub_branch', 'branches', 2, NULL, 3, 0, '2027-01-02 15:32:37.330000', '2027-01-02 15:32:37.424000', 94),
  ('8f021654-8ee3-56d8-8933-94c87eab9f74', 'sat-sat_branch', 'sat', 'sat_branch', 'branches', 2, NULL, 2, 0, '2027-01-02 15:32:37.424000', '2027-01-02 15:32:37.457000', 33),
  ('a5aca8dd-e7e0-5745-abb0-5d0c26f5f67a', 'bv-scd2-branch_history', 'scd2', 'branch_history', NULL, 2, NULL, 2, 0, '2027-01-02 15:32:40.078000', '2027-01-02 15:32:40.131000', 53),
  ('aa0cc201-5151-5ecc-94f1-96585c732ce4', 'bv-biz-loans_now', 'biz', 'loans_now', NULL, 4, NULL, 4, 0, '2027-01-02 15:32:55.404000', '2027-01-02 15:32:55.442000', 38),
  ('aa0cc201-5151-5ecc-94f1-96585c732ce4', 'bv-biz-members_now', 'biz', 'members_now', NULL, NULL, NULL, 0, 0, '2027-01-02 15:32:55.442000', '2027-01-02 15:32:55.484000', 42),
  ('aa0cc201-5151-5ecc-94f1-96585c732ce4', 'bv-bridge-brg_loan', 'bridge', 'brg_loan', NULL, 6, NULL, 6, 0, '2027-01-02 15:32:55.382000', '2027-01-02 15:32:55.404000', 22),
  ('aa0cc201-5151-5ecc-94f1-96585c732ce4', 'bv-identity-ids', 'identity', 'ids', NULL, 3, NULL, 2, 0, '2027-01-02 15:32:55.098000', '2027-01-02 15:32:55.148000', 50),
  ('aa0cc201-5151-5ecc-94f1-96585c732ce4', 'bv-pit-pit_member', 'pit', 'pit_member', NULL, 12, NULL, 4, 0, '2027-01-02 15:32:55.335000', '2027-01-02 15:32:55.382000', 47),
  ('aa0cc201-5151-5ecc-94f1-96585c732ce4', 'bv-scd2-contact_history', 'scd2', 'contact_history', 'mobiles', 7, NULL, 6, 0, '2027-01-02 15:32:55.280000', '2027-01-02 15:32:55.335000', 55),
  ('aa0cc201-5151-5ecc-94f1-96585c732ce4', 'bv-scd2-member_history', 'scd2', 'member_history', NULL, 6, NULL, 3, 0, '2027-01-02 15:32:55.148000', '2027-01-02 15:32:55.234000', 86),
  ('aa0cc201-5151-5ecc-94f1-96585c732ce4', 'bv-scd2-person_history', 'scd2', 'person_history', NULL, 6, NULL, 5, 0, '2027-01-02 15:32:55.234000', '2027-01-02 15:32:55.279000', 45),
  ('e3bc820b-b4dd-528a-8d47-2253583823ba', 'dm-bridge-bridge_twin', 'bridge', 'bridge_twin', 'bridge_twin', 0, NULL, 0, 0, '2027-01-02 15:32:42.308000', '2027-01-02 15:32:42.355000', 47),
  ('e3bc820b-b4dd-528a-8d47-2253583823ba', 'dm-dim-d_book', 'dimension', 'dim_book', 'dim_book', 2, NULL, 3, 0, '2027-01-02 15:32:42.172000', '2027-01-02 15:32:42.261000', 89),
  ('e3bc820b-b4dd-528a-8d47-2253583823ba', 'dm-dim-d_member', 'dimension', 'dim_member', 'dim_member', 3, NULL, 4, 0, '2027-01-02 15:32:42.107000', '2027-01-02 15:32:42.172000', 65),
  ('e3bc820b-b4dd-528a-8d47-2253583823ba', 'dm-fact-f_loan', 'fact', 'fact_loan', 'fact_loan', 2, NULL, 2, 0, '2027-01-02 15:32:42.261000', '2027-01-02 15:32:42.307000', 46),
  ('ef11dad4-7111-53bc-b9c9-3c2e2f8e5159', 'hub-hub_book', 'hub', 'hub_book', 'books', 2, NULL, 4, 0, '2027-01-02 15:32:38.786000', '2027-01-02 15:32:38.845000', 59),
  ('ef11dad4-7111-53bc-b9c9-3c2e2f8e5159', 'hub-hub_member', 'hub', 'hub_member', 'members', 4, NULL, 5, 0, '2027-01-02 15:32:38.651000', '2027-01-02 15:32:38.719000', 68),
  ('ef11dad4-7111-53bc-b9c9-3c2e2f8e5159', 'link-lnk_loan', 'link', 'lnk_loan', 'loans', 2, NULL, 4, 0, '2027-01-02 15:32:38.929000', '2027-01-02 15:32:38.997000', 68),
  ('ef11dad4-7111-53bc-b9c9-3c2e2f8e5159', 'link-lnk_twin', 'link', 'lnk_twin', 'twins', 0, NULL, 2, 0, '2027-01-02 15:32:39.050000', '2027-01-02 15:32:39.104000', 54),
  ('ef11dad4-7111-53bc-b9c9-3c2e2f8e5159', 'ref-ref_genre', 'ref', 'ref_genre', 'genres', 2, NULL, 2, 0, '2027-01-02 15:32:38.552000', '2027-01-02 15:32:38.596000', 44),
  ('ef11dad4-7111-53bc-b9c9-3c2e2f8e5159', 'sat-sat_book', 'sat', 'sat_book', 'books', 2, NULL, 2, 0, '2027-01-02 15:32:39.394000', '2027-01-02 15:32:39.474000', 80),
  ('ef11dad4-7111-53bc-b9c9-3c2e2f8e5159', 'sat-sat_loan', 'sat', 'sat_loan', 'loans', 2, NULL, 2, 0, '2027-01-02 15:32:39.474000', '2027-01-02 15:32:39.557000', 83),
  ('ef11dad4-7111-53bc-b9c9-3c2e2f8e5159', 'sat-sat_member', 'sat', 'sat_member', 'members', 4, NULL, 4, 0, '2027-01-02 15:32:39.104000', '2027-01-02 15:32:39.203000', 99),
  ('ef11dad4-7111-53bc-b9c9-3c2e2f8e5159', 'sat-sat_phone', 'sat', 'sat_phone', 'phones', 2, NULL, 2, 0, '2027-01-02 15:32:39.283000', '2027-01-02 15:32:39.394000', 111),
  ('eff9d674-309b-54a4-8fe9-f14e89562c33', 'bv-scd2-branch_history', 'scd2', 'branch_history', NULL, 3, NULL, 3, 0, '2027-01-02 15:32:54.291000', '2027-01-02 15:32:54.369000', 78),
  ('ffee290a-9ad1-5967-a3e4-bc8a9ff3d01e', 'hub-hub_branch', 'hub', 'hub_branch', 'branches', 2, NULL, 0, 0, '2027-01-02 15:32:52.092000', '2027-01-02 15:32:52.141000', 49),
  ('ffee290a-9ad1-5967-a3e4-bc8a9ff3d01e', 'sat-sat_branch', 'sat', 'sat_branch', 'branches', 2, NULL, 1, 0, '2027-01-02 15:32:52.141000', '2027-01-02 15:32:52.240000', 99);

CREATE TABLE `load_run` (
  `run_id` varchar(64) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin NOT NULL,
  `started_at` datetime(6) DEFAULT NULL,
  `finished_at` datetime(6) DEFAULT NULL,
  `model_type` varchar(16) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin DEFAULT NULL,
  `model_name` varchar(255) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin DEFAULT NULL,
  `workflow_name` varchar(255) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin DEFAULT NULL,
  `workflow_execution_id` varchar(64) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin DEFAULT NULL,
  `log_channel_id` varchar(64) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin DEFAULT NULL,
  `pipeline_run_configuration` varchar(255) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin DEFAULT NULL,
  `success` tinyint(1) DEFAULT NULL,
  `error_count` bigint(20) DEFAULT NULL,
  PRIMARY KEY (`run_id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;

INSERT INTO `load_run` VALUES
  ('02df4a29-437b-5ebd-b51d-0eea312af65a', '2027-01-02 15:32:41.247000', '2027-01-02 15:32:41.625000', 'dm', 'branches', 'library', 'f4cb2073-cc3e-4278-9b42-c39819b29bc2', 'c619012e-80e1-4c1a-96dd-570b63682179', NULL, 1, 0),
  ('1311d2b9-1f95-5b56-a7e6-5c5671997c63', '2027-01-02 15:32:55.519000', '2027-01-02 15:32:56.276000', 'dm', 'branches', 'library', '5f96aa8c-bfb2-46a6-84b3-64fafd4ad931', 'cc46b15e-02cd-49a4-aa13-aaebb0122d1b', NULL, 1, 0),
  ('1d6acd93-9aeb-5d4c-a73d-4eeca76898ee', '2027-01-02 15:32:40.158000', '2027-01-02 15:32:41.246000', 'bv', 'business', 'library', 'f4cb2073-cc3e-4278-9b42-c39819b29bc2', 'c619012e-80e1-4c1a-96dd-570b63682179', NULL, 1, 0),
  ('29f4a1f5-eedc-514b-9e62-d150ddbedb8d', '2027-01-02 15:32:42.497000', '2027-01-02 15:32:44.599000', 'dm', 'star', 'library', 'f4cb2073-cc3e-4278-9b42-c39819b29bc2', 'c619012e-80e1-4c1a-96dd-570b63682179', NULL, 1, 0),
  ('509d9d60-d653-54d0-8e47-8279b13476f8', '2027-01-02 15:32:57.006000', '2027-01-02 15:32:58.818000', 'dm', 'star', 'library', '5f96aa8c-bfb2-46a6-84b3-64fafd4ad931', 'cc46b15e-02cd-49a4-aa13-aaebb0122d1b', NULL, 1, 0),
  ('68fe2d38-08fb-509a-ae1c-d8dab45da37e', '2027-01-02 15:32:52.337000', '2027-01-02 15:32:54.058000', 'dv', 'raw', 'library', '5f96aa8c-bfb2-46a6-84b3-64fafd4ad931', 'cc46b15e-02cd-49a4-aa13-aaebb0122d1b', NULL, 1, 0),
  ('7081bf0c-da5d-5460-9436-4d6670c1b257', '2027-01-02 15:32:56.276000', '2027-01-02 15:32:57.006000', 'dm', 'raw-draft', 'library', '5f96aa8c-bfb2-46a6-84b3-64fafd4ad931', 'cc46b15e-02cd-49a4-aa13-aaebb0122d1b', NULL, 1, 0),
  ('8f021654-8ee3-56d8-8933-94c87eab9f74', '2027-01-02 15:32:37.030000', '2027-01-02 15:32:37.604000', 'dv', 'branches', 'library', 'f4cb2073-cc3e-4278-9b42-c39819b29bc2', 'c619012e-80e1-4c1a-96dd-570b63682179', NULL, 1, 0),
  ('a5aca8dd-e7e0-5745-abb0-5d0c26f5f67a', '2027-01-02 15:32:39.788000', '2027-01-02 15:32:40.158000', 'bv', 'branches', 'library', 'f4cb2073-cc3e-4278-9b42-c39819b29bc2', 'c619012e-80e1-4c1a-96dd-570b63682179', NULL, 1, 0),
  ('aa0cc201-5151-5ecc-94f1-96585c732ce4', '2027-01-02 15:32:54.393000', '2027-01-02 15:32:55.519000', 'bv', 'business', 'library', '5f96aa8c-bfb2-46a6-84b3-64fafd4ad931', 'cc46b15e-02cd-49a4-aa13-aaebb0122d1b', NULL, 1, 0),
  ('e3bc820b-b4dd-528a-8d47-2253583823ba', '2027-01-02 15:32:41.625000', '2027-01-02 15:32:42.497000', 'dm', 'raw-draft', 'library', 'f4cb2073-cc3e-4278-9b42-c39819b29bc2', 'c619012e-80e1-4c1a-96dd-570b63682179', NULL, 1, 0),
  ('ef11dad4-7111-53bc-b9c9-3c2e2f8e5159', '2027-01-02 15:32:37.604000', '2027-01-02 15:32:39.788000', 'dv', 'raw', 'library', 'f4cb2073-cc3e-4278-9b42-c39819b29bc2', 'c619012e-80e1-4c1a-96dd-570b63682179', NULL, 1, 0),
  ('eff9d674-309b-54a4-8fe9-f14e89562c33', '2027-01-02 15:32:54.058000', '2027-01-02 15:32:54.393000', 'bv', 'branches', 'library', '5f96aa8c-bfb2-46a6-84b3-64fafd4ad931', 'cc46b15e-02cd-49a4-aa13-aaebb0122d1b', NULL, 1, 0),
  ('ffee290a-9ad1-5967-a3e4-bc8a9ff3d01e', '2027-01-02 15:32:51.691000', '2027-01-02 15:32:52.337000', 'dv', 'branches', 'library', '5f96aa8c-bfb2-46a6-84b3-64fafd4ad931', 'cc46b15e-02cd-49a4-aa13-aaebb0122d1b', NULL, 1, 0);

CREATE TABLE `loans_now` (
  `loan_no` varchar(8) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin DEFAULT NULL,
  `member_no` varchar(8) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin DEFAULT NULL,
  `isbn` varchar(8) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin DEFAULT NULL,
  `lent` datetime(6) DEFAULT NULL,
  `days` bigint(20) DEFAULT NULL
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;

INSERT INTO `loans_now` VALUES
  ('L1', 'M1', 'B1', '2024-01-01 10:00:00', 7),
  ('L2', 'M2', 'B2', '2024-01-01 10:00:00', 14),
  ('L3', 'M1', 'B2', '2024-01-02 10:00:00', 7),
  ('L4', 'M3', 'B1', '2024-01-02 10:00:00', 14);

CREATE TABLE `member_history` (
  `member_hk` varchar(64) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin DEFAULT NULL,
  `member_no` varchar(8) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin DEFAULT NULL,
  `name` varchar(20) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin DEFAULT NULL,
  `town` varchar(20) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin DEFAULT NULL,
  `RECORD_SOURCE` varchar(100) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin DEFAULT NULL,
  `LOAD_DATE` datetime(6) DEFAULT NULL,
  `valid_from` datetime(6) DEFAULT NULL,
  `valid_to` datetime(6) DEFAULT NULL,
  `LOAD_CYCLE_ID` bigint(20) DEFAULT NULL,
  KEY `idx_member_history_hk` (`member_hk`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;

INSERT INTO `member_history` VALUES
  ('0000000000000000000000000000000000000000000000000000000000000000', NULL, 'Total', NULL, 'members', '2024-01-01 00:00:00', '1900-01-01 00:00:00', '9999-12-31 23:59:59', 2),
  ('0892a10ece1f933ee98f5d554601b28f8437801d1aa1b77799e4035ddcb6950c', 'M2', 'Bob', NULL, 'members', '2024-01-01 00:00:00', '1900-01-01 00:00:00', '9999-12-31 23:59:59', 2),
  ('2d214ca69b86c255be416d42cca977a59b34a7492873105522c35015fab806f0', 'M1', 'Ann', 'Bruges', 'members', '2024-01-02 00:00:00', '2024-01-02 00:00:00', '9999-12-31 23:59:59', 4),
  ('2d214ca69b86c255be416d42cca977a59b34a7492873105522c35015fab806f0', 'M1', 'Ann', 'Ghent', 'members', '2024-01-01 00:00:00', '1900-01-01 00:00:00', '2024-01-02 00:00:00', 4),
  ('449a900ec53efd69a2257a22fea51a952f82eb4039b6d44626393f215aabe9c1', 'M4', 'Anne', 'Ypres', 'members', '2024-01-02 00:00:00', '1900-01-01 00:00:00', '9999-12-31 23:59:59', 4),
  ('67629a19d082ed3a6a50d4e4ff97d02f6208b8706aeef961e0d6a438604211df', 'M3', 'Cas', 'Liege', 'members', '2024-01-01 00:00:00', '1900-01-01 00:00:00', '9999-12-31 23:59:59', 2);

CREATE TABLE `person_history` (
  `member_hk` varchar(64) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin DEFAULT NULL,
  `name` varchar(20) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin DEFAULT NULL,
  `town` varchar(20) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin DEFAULT NULL,
  `RECORD_SOURCE` varchar(100) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin DEFAULT NULL,
  `LOAD_DATE` datetime(6) DEFAULT NULL,
  `valid_from` datetime(6) DEFAULT NULL,
  `valid_to` datetime(6) DEFAULT NULL,
  `hk_raw` varchar(64) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin DEFAULT NULL,
  `preferred_bk` varchar(256) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin DEFAULT NULL,
  `map_rule_version` bigint(20) DEFAULT NULL,
  `LOAD_CYCLE_ID` bigint(20) DEFAULT NULL
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;

INSERT INTO `person_history` VALUES
  ('0892a10ece1f933ee98f5d554601b28f8437801d1aa1b77799e4035ddcb6950c', 'Bob', NULL, 'members', '2024-01-01 00:00:00', '1900-01-01 00:00:00', '9999-12-31 23:59:59', '0892a10ece1f933ee98f5d554601b28f8437801d1aa1b77799e4035ddcb6950c', NULL, NULL, 4),
  ('60e05bd1b195af2f94112fa7197a5c88289058840ce7c6df9693756bc6250f55', 'Total', NULL, 'members', '2024-01-01 00:00:00', '1900-01-01 00:00:00', '9999-12-31 23:59:59', '0000000000000000000000000000000000000000000000000000000000000000', NULL, 1, 4),
  ('67629a19d082ed3a6a50d4e4ff97d02f6208b8706aeef961e0d6a438604211df', 'Cas', 'Liege', 'members', '2024-01-01 00:00:00', '1900-01-01 00:00:00', '9999-12-31 23:59:59', '67629a19d082ed3a6a50d4e4ff97d02f6208b8706aeef961e0d6a438604211df', NULL, NULL, 4),
  ('6c5d08be9ffbbabd24b5f19affe6590fd402d347a50b519a59d40e15dcc0a6cb', 'Ann', 'Ghent', 'members', '2024-01-01 00:00:00', '1900-01-01 00:00:00', '2024-01-02 00:00:00', '2d214ca69b86c255be416d42cca977a59b34a7492873105522c35015fab806f0', NULL, 1, 4),
  ('6c5d08be9ffbbabd24b5f19affe6590fd402d347a50b519a59d40e15dcc0a6cb', 'Anne', 'Ypres', 'members', '2024-01-02 00:00:00', '2024-01-02 00:00:00', '9999-12-31 23:59:59', '449a900ec53efd69a2257a22fea51a952f82eb4039b6d44626393f215aabe9c1', NULL, 1, 4);

CREATE TABLE `pit_member` (
  `member_hk` varchar(64) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin DEFAULT NULL,
  `snapshot_date` datetime(6) DEFAULT NULL,
  `sat_member_ldts` datetime(6) DEFAULT NULL,
  `LOAD_CYCLE_ID` bigint(20) DEFAULT NULL
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;

INSERT INTO `pit_member` VALUES
  ('0000000000000000000000000000000000000000000000000000000000000000', '2024-01-02 23:59:59', '2024-01-01 00:00:00', 2),
  ('0000000000000000000000000000000000000000000000000000000000000000', '2024-01-03 23:59:59', '2024-01-01 00:00:00', 2),
  ('0892a10ece1f933ee98f5d554601b28f8437801d1aa1b77799e4035ddcb6950c', '2024-01-02 23:59:59', '2024-01-01 00:00:00', 2),
  ('0892a10ece1f933ee98f5d554601b28f8437801d1aa1b77799e4035ddcb6950c', '2024-01-03 23:59:59', '2024-01-01 00:00:00', 2),
  ('2d214ca69b86c255be416d42cca977a59b34a7492873105522c35015fab806f0', '2024-01-02 23:59:59', '2024-01-02 00:00:00', 4),
  ('2d214ca69b86c255be416d42cca977a59b34a7492873105522c35015fab806f0', '2024-01-03 23:59:59', '2024-01-02 00:00:00', 4),
  ('449a900ec53efd69a2257a22fea51a952f82eb4039b6d44626393f215aabe9c1', '2024-01-02 23:59:59', '2024-01-02 00:00:00', 4),
  ('449a900ec53efd69a2257a22fea51a952f82eb4039b6d44626393f215aabe9c1', '2024-01-03 23:59:59', '2024-01-02 00:00:00', 4),
  ('67629a19d082ed3a6a50d4e4ff97d02f6208b8706aeef961e0d6a438604211df', '2024-01-02 23:59:59', '2024-01-01 00:00:00', 2),
  ('67629a19d082ed3a6a50d4e4ff97d02f6208b8706aeef961e0d6a438604211df', '2024-01-03 23:59:59', '2024-01-01 00:00:00', 2),
  ('ffffffffffffffffffffffffffffffff00000000000000000000000000000000', '2024-01-02 23:59:59', NULL, 2),
  ('ffffffffffffffffffffffffffffffff00000000000000000000000000000000', '2024-01-03 23:59:59', NULL, 2);

CREATE TABLE `ref_genre` (
  `genre` varchar(8) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin DEFAULT NULL,
  `label` varchar(20) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin DEFAULT NULL,
  `LOAD_DATE` datetime(6) DEFAULT NULL,
  `RECORD_SOURCE` varchar(100) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin DEFAULT NULL,
  `LOAD_CYCLE_ID` bigint(20) DEFAULT NULL,
  KEY `idx_ref_genre_nk` (`genre`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;

INSERT INTO `ref_genre` VALUES
  ('novel', 'Novels', '2024-01-02 00:00:00', 'genres', 3),
  ('sf', 'Science', '2024-01-02 00:00:00', 'genres', 3);

CREATE TABLE `sat_book` (
  `book_hk` varchar(64) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin DEFAULT NULL,
  `title` varchar(20) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin DEFAULT NULL,
  `genre` varchar(8) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin DEFAULT NULL,
  `RECORD_SOURCE` varchar(100) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin DEFAULT NULL,
  `LOAD_DATE` datetime(6) DEFAULT NULL,
  `LOAD_CYCLE_ID` bigint(20) DEFAULT NULL,
  KEY `idx_sat_book_lookup` (`book_hk`,`LOAD_DATE`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;

INSERT INTO `sat_book` VALUES
  ('5b950e77941d01cdf246d00b1ece546bc95234b77d98b44c9187e2733afa696a', 'Dunes', 'sf', 'books', '2024-01-01 00:00:00', 1),
  ('abdbc2b5cc2c7a519b72bf7a164c58ebf892ab0c2df6468213705cc2f0da8561', 'Moors', 'novel', 'books', '2024-01-01 00:00:00', 1);

CREATE TABLE `sat_branch` (
  `branch_hk` varchar(32) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin DEFAULT NULL,
  `street` varchar(20) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin DEFAULT NULL,
  `RECORD_SOURCE` varchar(100) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin DEFAULT NULL,
  `LOAD_DATE` datetime(6) DEFAULT NULL,
  `LOAD_END_DATE` datetime(6) DEFAULT NULL,
  KEY `idx_sat_branch_lookup` (`branch_hk`,`LOAD_DATE`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;

INSERT INTO `sat_branch` VALUES
  ('2bf8f791695c70efa9c14e6f1c326403', 'Market', 'branches', '2024-01-02 00:00:00', NULL),
  ('2bf8f791695c70efa9c14e6f1c326403', 'Quay', 'branches', '2024-01-01 00:00:00', '2024-01-02 00:00:00'),
  ('7215ee9c7d9dc229d2921a40e899ec5f', 'Unknown', 'branches', '2024-01-01 00:00:00', NULL);

CREATE TABLE `sat_loan` (
  `loan_hk` varchar(64) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin DEFAULT NULL,
  `lent` datetime(6) DEFAULT NULL,
  `days` bigint(20) DEFAULT NULL,
  `RECORD_SOURCE` varchar(100) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin DEFAULT NULL,
  `LOAD_DATE` datetime(6) DEFAULT NULL,
  `LOAD_CYCLE_ID` bigint(20) DEFAULT NULL,
  KEY `idx_sat_loan_lookup` (`loan_hk`,`LOAD_DATE`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;

INSERT INTO `sat_loan` VALUES
  ('190a693de0e6e60ddf7d9a948e1a705b15badd6392aeebf56734177c6c4e02b7', '2024-01-02 10:00:00', 14, 'loans', '2024-01-02 00:00:00', 3),
  ('540774951ce3a644be5bdfaf4566be505057556001b884c8d55b96745086611e', '2024-01-01 10:00:00', 7, 'loans', '2024-01-01 00:00:00', 1),
  ('9b5fdef6b8f4099e236762134039b52ad58a5787af3deb1d2fae728ae5ea6c89', '2024-01-02 10:00:00', 1, 'loans', '2024-01-02 00:00:00', 3),
  ('a205500652318cee30bde5960299ea647fc3b08ea29fba4565d625df3e86210a', '2024-01-01 10:00:00', 14, 'loans', '2024-01-01 00:00:00', 1),
  ('c6b5213d36d08f7f76b5398b7c96cfd06e06d1c109ee3d9f9771f546a2553e13', '2024-01-02 10:00:00', 7, 'loans', '2024-01-02 00:00:00', 3);

CREATE TABLE `sat_member` (
  `member_hk` varchar(64) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin DEFAULT NULL,
  `name` varchar(20) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin DEFAULT NULL,
  `town` varchar(20) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin DEFAULT NULL,
  `RECORD_SOURCE` varchar(100) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin DEFAULT NULL,
  `LOAD_DATE` datetime(6) DEFAULT NULL,
  `LOAD_CYCLE_ID` bigint(20) DEFAULT NULL,
  KEY `idx_sat_member_lookup` (`member_hk`,`LOAD_DATE`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;

INSERT INTO `sat_member` VALUES
  ('0000000000000000000000000000000000000000000000000000000000000000', 'Total', NULL, 'members', '2024-01-01 00:00:00', 1),
  ('0892a10ece1f933ee98f5d554601b28f8437801d1aa1b77799e4035ddcb6950c', 'Bob', NULL, 'members', '2024-01-01 00:00:00', 1),
  ('2d214ca69b86c255be416d42cca977a59b34a7492873105522c35015fab806f0', 'Ann', 'Bruges', 'members', '2024-01-02 00:00:00', 3),
  ('2d214ca69b86c255be416d42cca977a59b34a7492873105522c35015fab806f0', 'Ann', 'Ghent', 'members', '2024-01-01 00:00:00', 1),
  ('449a900ec53efd69a2257a22fea51a952f82eb4039b6d44626393f215aabe9c1', 'Anne', 'Ypres', 'members', '2024-01-02 00:00:00', 3),
  ('67629a19d082ed3a6a50d4e4ff97d02f6208b8706aeef961e0d6a438604211df', 'Cas', 'Liege', 'members', '2024-01-01 00:00:00', 1);

CREATE TABLE `sat_phone` (
  `member_hk` varchar(64) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin DEFAULT NULL,
  `line` varchar(8) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin DEFAULT NULL,
  `phone` varchar(20) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin DEFAULT NULL,
  `RECORD_SOURCE` varchar(100) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin DEFAULT NULL,
  `LOAD_DATE` datetime(6) DEFAULT NULL,
  `LOAD_CYCLE_ID` bigint(20) DEFAULT NULL,
  KEY `idx_sat_phone_lookup` (`member_hk`,`line`,`LOAD_DATE`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;

INSERT INTO `sat_phone` VALUES
  ('0892a10ece1f933ee98f5d554601b28f8437801d1aa1b77799e4035ddcb6950c', 'mobile', '202', 'phones', '2024-01-01 00:00:00', 1),
  ('2d214ca69b86c255be416d42cca977a59b34a7492873105522c35015fab806f0', 'home', '101', 'phones', '2024-01-01 00:00:00', 1);

CREATE TABLE `schema_harvest_change` (
  `harvest_run_id` varchar(64) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin NOT NULL,
  `change_seq` bigint(20) NOT NULL,
  `subject_key` varchar(512) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin DEFAULT NULL,
  `change_kind` varchar(64) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin DEFAULT NULL,
  `field_name` varchar(255) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin DEFAULT NULL,
  `expected_detail` varchar(2000) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin DEFAULT NULL,
  `actual_detail` varchar(2000) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin DEFAULT NULL,
  `severity` varchar(16) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin DEFAULT NULL,
  PRIMARY KEY (`harvest_run_id`,`change_seq`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;

CREATE TABLE `schema_harvest_field` (
  `harvest_run_id` varchar(64) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin DEFAULT NULL,
  `subject_key` varchar(512) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin DEFAULT NULL,
  `field_role` varchar(16) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin DEFAULT NULL,
  `field_name` varchar(255) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin DEFAULT NULL,
  `hop_type` varchar(64) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin DEFAULT NULL,
  `field_length` varchar(64) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin DEFAULT NULL,
  `field_precision` varchar(64) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin DEFAULT NULL,
  `primary_key_position` bigint(20) DEFAULT NULL,
  `source_data_type` varchar(128) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin DEFAULT NULL,
  UNIQUE KEY `harvest_run_id` (`harvest_run_id`,`subject_key`,`field_role`,`field_name`) USING HASH
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;

INSERT INTO `schema_harvest_field` VALUES
  ('505848fd-e122-4f9f-b32f-3f6956af1ffe', 'feeds/books', 'DISCOVERED', 'genre', 'String', '', '', 0, ''),
  ('505848fd-e122-4f9f-b32f-3f6956af1ffe', 'feeds/books', 'DISCOVERED', 'isbn', 'String', '', '', 0, ''),
  ('505848fd-e122-4f9f-b32f-3f6956af1ffe', 'feeds/books', 'DISCOVERED', 'title', 'String', '', '', 0, ''),
  ('505848fd-e122-4f9f-b32f-3f6956af1ffe', 'feeds/books', 'EXPECTED', 'genre', 'String', '8', '', 0, 'String'),
  ('505848fd-e122-4f9f-b32f-3f6956af1ffe', 'feeds/books', 'EXPECTED', 'isbn', 'String', '8', '', 0, 'String'),
  ('505848fd-e122-4f9f-b32f-3f6956af1ffe', 'feeds/books', 'EXPECTED', 'title', 'String', '20', '', 0, 'String'),
  ('505848fd-e122-4f9f-b32f-3f6956af1ffe', 'feeds/genres', 'DISCOVERED', 'genre', 'String', '', '', 0, ''),
  ('505848fd-e122-4f9f-b32f-3f6956af1ffe', 'feeds/genres', 'DISCOVERED', 'label', 'String', '', '', 0, ''),
  ('505848fd-e122-4f9f-b32f-3f6956af1ffe', 'feeds/genres', 'EXPECTED', 'genre', 'String', '8', '', 0, 'String'),
  ('505848fd-e122-4f9f-b32f-3f6956af1ffe', 'feeds/genres', 'EXPECTED', 'label', 'String', '20', '', 0, 'String'),
  ('505848fd-e122-4f9f-b32f-3f6956af1ffe', 'feeds/loans', 'DISCOVERED', 'days', 'Integer', '', '', 0, ''),
  ('505848fd-e122-4f9f-b32f-3f6956af1ffe', 'feeds/loans', 'DISCOVERED', 'isbn', 'String', '', '', 0, ''),
  ('505848fd-e122-4f9f-b32f-3f6956af1ffe', 'feeds/loans', 'DISCOVERED', 'lent', 'Timestamp', '', '', 0, ''),
  ('505848fd-e122-4f9f-b32f-3f6956af1ffe', 'feeds/loans', 'DISCOVERED', 'loan_no', 'String', '', '', 0, ''),
  ('505848fd-e122-4f9f-b32f-3f6956af1ffe', 'feeds/loans', 'DISCOVERED', 'member_no', 'String', '', '', 0, ''),
  ('505848fd-e122-4f9f-b32f-3f6956af1ffe', 'feeds/loans', 'EXPECTED', 'days', 'Integer', '', '', 0, 'Integer'),
  ('505848fd-e122-4f9f-b32f-3f6956af1ffe', 'feeds/loans', 'EXPECTED', 'isbn', 'String', '8', '', 0, 'String'),
  ('505848fd-e122-4f9f-b32f-3f6956af1ffe', 'feeds/loans', 'EXPECTED', 'lent', 'Timestamp', '', '', 0, 'Timestamp'),
  ('505848fd-e122-4f9f-b32f-3f6956af1ffe', 'feeds/loans', 'EXPECTED', 'loan_no', 'String', '8', '', 0, 'String'),
  ('505848fd-e122-4f9f-b32f-3f6956af1ffe', 'feeds/loans', 'EXPECTED', 'member_no', 'String', '8', '', 0, 'String'),
  ('505848fd-e122-4f9f-b32f-3f6956af1ffe', 'feeds/members', 'DISCOVERED', 'member_no', 'String', '', '', 0, ''),
  ('505848fd-e122-4f9f-b32f-3f6956af1ffe', 'feeds/members', 'DISCOVERED', 'name', 'String', '', '', 0, ''),
  ('505848fd-e122-4f9f-b32f-3f6956af1ffe', 'feeds/members', 'DISCOVERED', 'town', 'String', '', '', 0, ''),
  ('505848fd-e122-4f9f-b32f-3f6956af1ffe', 'feeds/members', 'EXPECTED', 'member_no', 'String', '8', '', 0, 'String'),
  ('505848fd-e122-4f9f-b32f-3f6956af1ffe', 'feeds/members', 'EXPECTED', 'name', 'String', '20', '', 0, 'String'),
  ('505848fd-e122-4f9f-b32f-3f6956af1ffe', 'feeds/members', 'EXPECTED', 'town', 'String', '20', '', 0, 'String'),
  ('505848fd-e122-4f9f-b32f-3f6956af1ffe', 'feeds/phones', 'DISCOVERED', 'line', 'String', '', '', 0, ''),
  ('505848fd-e122-4f9f-b32f-3f6956af1ffe', 'feeds/phones', 'DISCOVERED', 'member_no', 'String', '', '', 0, ''),
  ('505848fd-e122-4f9f-b32f-3f6956af1ffe', 'feeds/phones', 'DISCOVERED', 'phone', 'String', '', '', 0, ''),
  ('505848fd-e122-4f9f-b32f-3f6956af1ffe', 'feeds/phones', 'EXPECTED', 'line', 'String', '8', '', 0, 'String'),
  ('505848fd-e122-4f9f-b32f-3f6956af1ffe', 'feeds/phones', 'EXPECTED', 'member_no', 'String', '8', '', 0, 'String'),
  ('505848fd-e122-4f9f-b32f-3f6956af1ffe', 'feeds/phones', 'EXPECTED', 'phone', 'String', '20', '', 0, 'String'),
  ('505848fd-e122-4f9f-b32f-3f6956af1ffe', 'feeds/twins', 'DISCOVERED', 'member_no', 'String', '', '', 0, ''),
  ('505848fd-e122-4f9f-b32f-3f6956af1ffe', 'feeds/twins', 'DISCOVERED', 'original_no', 'String', '', '', 0, ''),
  ('505848fd-e122-4f9f-b32f-3f6956af1ffe', 'feeds/twins', 'EXPECTED', 'member_no', 'String', '8', '', 0, 'String'),
  ('505848fd-e122-4f9f-b32f-3f6956af1ffe', 'feeds/twins', 'EXPECTED', 'original_no', 'String', '8', '', 0, 'String'),
  ('505848fd-e122-4f9f-b32f-3f6956af1ffe', 'hop/library/sources/branches', 'DISCOVERED', 'code', 'String', '', '', 0, ''),
  ('505848fd-e122-4f9f-b32f-3f6956af1ffe', 'hop/library/sources/branches', 'DISCOVERED', 'street', 'String', '', '', 0, ''),
  ('505848fd-e122-4f9f-b32f-3f6956af1ffe', 'hop/library/sources/branches', 'EXPECTED', 'code', 'String', '8', '', 0, 'String'),
  ('505848fd-e122-4f9f-b32f-3f6956af1ffe', 'hop/library/sources/branches', 'EXPECTED', 'street', 'String', '20', '', 0, 'String');

CREATE TABLE `schema_harvest_fk` (
  `harvest_run_id` varchar(64) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin DEFAULT NULL,
  `subject_key` varchar(512) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin DEFAULT NULL,
  `field_role` varchar(16) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin DEFAULT NULL,
  `constraint_name` varchar(255) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin DEFAULT NULL,
  `child_schema` varchar(255) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin DEFAULT NULL,
  `child_table` varchar(255) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin DEFAULT NULL,
  `child_columns` varchar(2000) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin DEFAULT NULL,
  `parent_schema` varchar(255) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin DEFAULT NULL,
  `parent_table` varchar(255) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin DEFAULT NULL,
  `parent_columns` varchar(2000) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin DEFAULT NULL,
  UNIQUE KEY `harvest_run_id` (`harvest_run_id`,`subject_key`,`field_role`,`constraint_name`) USING HASH
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;

CREATE TABLE `schema_harvest_run` (
  `harvest_run_id` varchar(64) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin NOT NULL,
  `started_at` datetime(6) DEFAULT NULL,
  `finished_at` datetime(6) DEFAULT NULL,
  `resource_group_name` varchar(255) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin DEFAULT NULL,
  `catalog_connection` varchar(255) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin DEFAULT NULL,
  `expected_baseline` varchar(128) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin DEFAULT NULL,
  `status` varchar(16) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin DEFAULT NULL,
  `subject_count` bigint(20) DEFAULT NULL,
  `change_count` bigint(20) DEFAULT NULL,
  `error_count` bigint(20) DEFAULT NULL,
  `subjects_with_changes` bigint(20) DEFAULT NULL,
  `workflow_name` varchar(255) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin DEFAULT NULL,
  `workflow_execution_id` varchar(64) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin DEFAULT NULL,
  `scope_summary` varchar(2000) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin DEFAULT NULL,
  PRIMARY KEY (`harvest_run_id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;

INSERT INTO `schema_harvest_run` VALUES
  ('505848fd-e122-4f9f-b32f-3f6956af1ffe', '2027-01-02 15:33:04.773000', '2027-01-02 15:33:05.010000', 'library', 'local-catalog', 'WORKING', 'SUCCESS', 7, 0, 0, 0, 'harvest_source_metadata', '60236414-7fce-4fd7-aac0-a18607b0287b', 'books, genres, loans, members, phones, twins, branches');

CREATE TABLE `schema_harvest_subject` (
  `harvest_run_id` varchar(64) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin NOT NULL,
  `subject_key` varchar(512) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin NOT NULL,
  `catalog_connection` varchar(255) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin DEFAULT NULL,
  `source_type` varchar(32) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin DEFAULT NULL,
  `database_meta_name` varchar(255) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin DEFAULT NULL,
  `schema_name` varchar(255) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin DEFAULT NULL,
  `table_name` varchar(255) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin DEFAULT NULL,
  `discovery_status` varchar(32) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin DEFAULT NULL,
  `in_sync` tinyint(1) DEFAULT NULL,
  `change_count` bigint(20) DEFAULT NULL,
  `message` varchar(4000) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin DEFAULT NULL,
  PRIMARY KEY (`harvest_run_id`,`subject_key`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;

INSERT INTO `schema_harvest_subject` VALUES
  ('505848fd-e122-4f9f-b32f-3f6956af1ffe', 'feeds/books', 'local-catalog', 'CSV', NULL, NULL, NULL, 'OK', 1, 0, 'Keys are not compared.'),
  ('505848fd-e122-4f9f-b32f-3f6956af1ffe', 'feeds/genres', 'local-catalog', 'CSV', NULL, NULL, NULL, 'OK', 1, 0, 'Keys are not compared.'),
  ('505848fd-e122-4f9f-b32f-3f6956af1ffe', 'feeds/loans', 'local-catalog', 'CSV', NULL, NULL, NULL, 'OK', 1, 0, 'Keys are not compared.'),
  ('505848fd-e122-4f9f-b32f-3f6956af1ffe', 'feeds/members', 'local-catalog', 'CSV', NULL, NULL, NULL, 'OK', 1, 0, 'Keys are not compared.'),
  ('505848fd-e122-4f9f-b32f-3f6956af1ffe', 'feeds/phones', 'local-catalog', 'CSV', NULL, NULL, NULL, 'OK', 1, 0, 'Keys are not compared.'),
  ('505848fd-e122-4f9f-b32f-3f6956af1ffe', 'feeds/twins', 'local-catalog', 'CSV', NULL, NULL, NULL, 'OK', 1, 0, 'Keys are not compared.'),
  ('505848fd-e122-4f9f-b32f-3f6956af1ffe', 'hop/library/sources/branches', 'local-catalog', 'CSV', NULL, NULL, NULL, 'OK', 1, 0, 'Keys are not compared.');

CREATE TABLE `sts_member` (
  `member_hk` varchar(64) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin DEFAULT NULL,
  `record_status` varchar(100) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin DEFAULT NULL,
  `RECORD_SOURCE` varchar(100) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin DEFAULT NULL,
  `LOAD_DATE` datetime(6) DEFAULT NULL,
  `LOAD_CYCLE_ID` bigint(20) DEFAULT NULL,
  KEY `idx_sts_member_lookup` (`member_hk`,`LOAD_DATE`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;

INSERT INTO `sts_member` VALUES
  ('0892a10ece1f933ee98f5d554601b28f8437801d1aa1b77799e4035ddcb6950c', 'ACTIVE', 'members', '2024-01-01 00:00:00', 1),
  ('0892a10ece1f933ee98f5d554601b28f8437801d1aa1b77799e4035ddcb6950c', 'ACTIVE', 'members', '2024-01-02 00:00:00', 3),
  ('2d214ca69b86c255be416d42cca977a59b34a7492873105522c35015fab806f0', 'ACTIVE', 'members', '2024-01-01 00:00:00', 1),
  ('2d214ca69b86c255be416d42cca977a59b34a7492873105522c35015fab806f0', 'ACTIVE', 'members', '2024-01-02 00:00:00', 3),
  ('449a900ec53efd69a2257a22fea51a952f82eb4039b6d44626393f215aabe9c1', 'ACTIVE', 'members', '2024-01-02 00:00:00', 3),
  ('67629a19d082ed3a6a50d4e4ff97d02f6208b8706aeef961e0d6a438604211df', 'ACTIVE', 'members', '2024-01-01 00:00:00', 1),
  ('67629a19d082ed3a6a50d4e4ff97d02f6208b8706aeef961e0d6a438604211df', 'ACTIVE', 'members', '2024-01-02 00:00:00', 3);

CREATE TABLE `vaultflow_rejects` (
  `table_name` longtext CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin DEFAULT NULL,
  `reason` varchar(40) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin DEFAULT NULL,
  `content` longtext CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin DEFAULT NULL,
  `content_hash` varchar(32) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin DEFAULT NULL,
  `load_date` datetime(6) DEFAULT NULL
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;

INSERT INTO `vaultflow_rejects` VALUES
  ('dim_title', 'conflicting duplicate', '{\"isbn\": \"B2\", \"title\": \"Moors\"}', '68954a728026f1453a80ce92f9332417', '2024-01-02 00:00:00'),
  ('hub_member', 'NULL key', '{\"member_no\": \" \"}', '17431d68486902fbe5d4f3b55b6d02a2', '2024-01-01 00:00:00'),
  ('lnk_loan', 'missing parent', '{\"member_no\": \"M2\", \"isbn\": \"B9\", \"loan_no\": \"L9\"}', '509590ea0df62e131e75bb2d99b68239', '2024-01-02 00:00:00'),
  ('sat_book', 'conflicting duplicate', '{\"isbn\": \"B2\", \"title\": \"Marsh\", \"genre\": \"novel\"}', '81c91d283a74437360249b1dc06a42b6', '2024-01-02 00:00:00');

CREATE TABLE `vaultflow_state` (
  `table_name` longtext CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin DEFAULT NULL,
  `marker` longtext CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin DEFAULT NULL,
  `value` longtext CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin DEFAULT NULL,
  `load_date` datetime(6) DEFAULT NULL
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;

INSERT INTO `vaultflow_state` VALUES
  ('fact_delivered', 'last batch', '3:401475925972248793', '2024-01-02 00:00:00'),
  ('recorded_database.branch_history', 'input 1', '2024-01-02 00:00:00.000000|3|2953771981571426067', '2024-01-02 00:00:00'),
  ('recorded_database.branch_history', 'input 2', '2024-01-01 00:00:00.000000|3|1794897610136791525', '2024-01-01 00:00:00'),
  ('recorded_database.branch_history', 'model', '4873ead1fecbe52918a6ecae35f9598ee7940e54c55e82af7f743013d47ac1f5', '2024-01-01 00:00:00'),
  ('recorded_database.branch_history', 'target', '|3|981952215505400395', '2024-01-02 00:00:00'),
  ('recorded_database.contact_history', 'input 1', '2024-01-02 00:00:00.000000|6|3445943521741019331', '2024-01-02 00:00:00'),
  ('recorded_database.contact_history', 'input 2', '2024-01-01 00:00:00.000000|1|257036127521951644', '2024-01-01 00:00:00'),
  ('recorded_database.contact_history', 'input 3', '2024-01-02 00:00:00.000000|6|2898176772033413683', '2024-01-02 00:00:00'),
  ('recorded_database.contact_history', 'model', 'e97daea8c8df0c28719f35a1b1d367b4d78dd1c10531fddad59bd32eccec855b', '2024-01-01 00:00:00'),
  ('recorded_database.contact_history', 'target', '|6|3053438527874315684', '2024-01-02 00:00:00'),
  ('recorded_database.member_history', 'input 1', '2024-01-02 00:00:00.000000|6|4570733740691185370', '2024-01-02 00:00:00'),
  ('recorded_database.member_history', 'input 2', '2024-01-02 00:00:00.000000|6|2898176772033413683', '2024-01-02 00:00:00'),
  ('recorded_database.member_history', 'model', 'b6becd5229c818e45f18567c69fcc5c2912cff912138557bb834eab32380073f', '2024-01-01 00:00:00'),
  ('recorded_database.member_history', 'target', '|6|3741247604578308101', '2024-01-02 00:00:00'),
  ('recorded_database.person_history', 'input 1', '2024-01-02 00:00:00.000000|6|4570733740691185370', '2024-01-02 00:00:00'),
  ('recorded_database.person_history', 'input 2', '|4|2530950171440592636', '2024-01-02 00:00:00'),
  ('recorded_database.person_history', 'model', '643d3b46f28aa3414149b963371b00ec47dc6f85014977bde915598ce625cb10', '2024-01-01 00:00:00'),
  ('recorded_database.person_history', 'target', '|5|3112647103943251803', '2024-01-02 00:00:00'),
  ('recorded_database.pit_member', 'input 1', '2024-01-02 00:00:00.000000|6|2075476021678772536', '2024-01-02 00:00:00'),
  ('recorded_database.pit_member', 'input 2', '2024-01-02 00:00:00.000000|6|2552465602201612054', '2024-01-02 00:00:00'),
  ('recorded_database.pit_member', 'model', '170048c39e5cdbf7865c4e11aaf424a4e5fd3c6e18bbbf5a12d32bbcaf8e49ac', '2024-01-01 00:00:00'),
  ('recorded_database.pit_member', 'range', '2024-01-02 00:00:00.000000|2024-01-03 00:00:00.000000', '2024-01-01 00:00:00'),
  ('recorded_database.pit_member', 'target', '|12|5896528283551875896', '2024-01-02 00:00:00');

CREATE TABLE `workflow_load_overview` (
  `overview_id` varchar(64) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin NOT NULL,
  `workflow_execution_id` varchar(64) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin DEFAULT NULL,
  `root_workflow_name` varchar(255) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin DEFAULT NULL,
  `metrics_workflow_name` varchar(255) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin DEFAULT NULL,
  `started_at` datetime(6) DEFAULT NULL,
  `finished_at` datetime(6) DEFAULT NULL,
  `duration_ms` bigint(20) DEFAULT NULL,
  `model_count` bigint(20) DEFAULT NULL,
  `pipeline_count` bigint(20) DEFAULT NULL,
  `insight_count` bigint(20) DEFAULT NULL,
  `total_source_rows_read` bigint(20) DEFAULT NULL,
  `total_target_rows_inserted` bigint(20) DEFAULT NULL,
  `total_errors` bigint(20) DEFAULT NULL,
  `success` tinyint(1) DEFAULT NULL,
  PRIMARY KEY (`overview_id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;

INSERT INTO `workflow_load_overview` VALUES
  ('2d343114-c4e0-42d9-bdcc-76509c114770', '5f96aa8c-bfb2-46a6-84b3-64fafd4ad931', 'library', 'library', '2027-01-02 15:32:50.425000', '2027-01-02 15:32:58.818000', 8393, 7, 36, 0, 129, 69, 0, 1),
  ('3bbe9c24-7619-4254-815f-373f10643f9b', 'f4cb2073-cc3e-4278-9b42-c39819b29bc2', 'library', 'library', '2027-01-02 15:32:35.525000', '2027-01-02 15:32:44.599000', 9074, 7, 36, 0, 88, 100, 0, 1);

CREATE TABLE `workflow_load_overview_model` (
  `overview_id` varchar(64) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin NOT NULL,
  `sequence_no` bigint(20) NOT NULL,
  `load_run_id` varchar(64) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin DEFAULT NULL,
  `model_type` varchar(16) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin DEFAULT NULL,
  `model_name` varchar(255) CHARACTER SET utf8mb4 COLLATE utf8mb4_nopad_bin DEFAULT NULL,
  `pipeline_count` bigint(20) DEFAULT NULL,
  `source_rows_read` bigint(20) DEFAULT NULL,
  `target_rows_read` bigint(20) DEFAULT NULL,
  `target_rows_inserted` bigint(20) DEFAULT NULL,
  `errors` bigint(20) DEFAULT NULL,
  `duration_ms` bigint(20) DEFAULT NULL,
  `insight_count` bigint(20) DEFAULT NULL,
  `success` tinyint(1) DEFAULT NULL,
  PRIMARY KEY (`overview_id`,`sequence_no`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;

INSERT INTO `workflow_load_overview_model` VALUES
  ('2d343114-c4e0-42d9-bdcc-76509c114770', 1, 'ffee290a-9ad1-5967-a3e4-bc8a9ff3d01e', 'dv', 'branches', 2, 4, NULL, 1, 0, 646, 0, 1),
  ('2d343114-c4e0-42d9-bdcc-76509c114770', 2, '68fe2d38-08fb-509a-ae1c-d8dab45da37e', 'dv', 'raw', 9, 27, NULL, 11, 0, 1721, 0, 1),
  ('2d343114-c4e0-42d9-bdcc-76509c114770', 3, 'eff9d674-309b-54a4-8fe9-f14e89562c33', 'bv', 'branches', 1, 3, NULL, 3, 0, 335, 0, 1),
  ('2d343114-c4e0-42d9-bdcc-76509c114770', 4, 'aa0cc201-5151-5ecc-94f1-96585c732ce4', 'bv', 'business', 8, 44, NULL, 30, 0, 1126, 0, 1),
  ('2d343114-c4e0-42d9-bdcc-76509c114770', 5, '1311d2b9-1f95-5b56-a7e6-5c5671997c63', 'dm', 'branches', 2, 6, NULL, 2, 0, 757, 0, 1),
  ('2d343114-c4e0-42d9-bdcc-76509c114770', 6, '7081bf0c-da5d-5460-9436-4d6670c1b257', 'dm', 'raw-draft', 4, 11, NULL, 5, 0, 730, 0, 1),
  ('2d343114-c4e0-42d9-bdcc-76509c114770', 7, '509d9d60-d653-54d0-8e47-8279b13476f8', 'dm', 'star', 10, 34, NULL, 17, 0, 1812, 0, 1),
  ('3bbe9c24-7619-4254-815f-373f10643f9b', 1, '8f021654-8ee3-56d8-8933-94c87eab9f74', 'dv', 'branches', 2, 4, NULL, 5, 0, 574, 0, 1),
  ('3bbe9c24-7619-4254-815f-373f10643f9b', 2, 'ef11dad4-7111-53bc-b9c9-3c2e2f8e5159', 'dv', 'raw', 9, 20, NULL, 27, 0, 2184, 0, 1),
  ('3bbe9c24-7619-4254-815f-373f10643f9b', 3, 'a5aca8dd-e7e0-5745-abb0-5d0c26f5f67a', 'bv', 'branches', 1, 2, NULL, 2, 0, 370, 0, 1),
  ('3bbe9c24-7619-4254-815f-373f10643f9b', 4, '1d6acd93-9aeb-5d4c-a73d-4eeca76898ee', 'bv', 'business', 8, 30, NULL, 30, 0, 1088, 0, 1),
  ('3bbe9c24-7619-4254-815f-373f10643f9b', 5, '02df4a29-437b-5ebd-b51d-0eea312af65a', 'dm', 'branches', 2, 4, NULL, 5, 0, 378, 0, 1),
  ('3bbe9c24-7619-4254-815f-373f10643f9b', 6, 'e3bc820b-b4dd-528a-8d47-2253583823ba', 'dm', 'raw-draft', 4, 7, NULL, 9, 0, 872, 0, 1),
  ('3bbe9c24-7619-4254-815f-373f10643f9b', 7, '29f4a1f5-eedc-514b-9e62-d150ddbedb8d', 'dm', 'star', 10, 21, NULL, 22, 0, 2102, 0, 1);

CREATE ALGORITHM=UNDEFINED DEFINER=`root`@`localhost` SQL SECURITY DEFINER VIEW `members_now` AS select `member_history`.`member_no` AS `member_no`,`member_history`.`name` AS `name`,`member_history`.`town` AS `town` from `member_history` where `member_history`.`valid_to` > TIMESTAMP'9000-01-01 00:00:00' and `member_history`.`member_no` <> '';

