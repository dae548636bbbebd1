-- hub hub_customer, declared at shop/models/shop.hdv:7
BEGIN;

-- Hash a sample of the stored keys again; a row here fails the load
WITH `rehashed` AS (
  SELECT NOT `customer_hk` <=> MD5(CASE
    WHEN OCTET_LENGTH(`customer_no`) = CHAR_LENGTH(`customer_no`) AND ASCII(`customer_no`) > 32
      AND ASCII(RIGHT(`customer_no`, 1)) > 32
      THEN UPPER(`customer_no`)
    WHEN `customer_no` <> ''
      THEN NULLIF(CAST(UPPER(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(
        REGEXP_REPLACE(`customer_no`, '^[\\x00-\\x20]+|[\\x00-\\x20]+\\z', ''), 'ß', 'SS'),
        'ŉ', 'ʼN'),
        'ǰ', 'J̌'),
        'ΐ', 'Ϊ́'),
        'ΰ', 'Ϋ́'),
        'և', 'ԵՒ'),
        'ẖ', 'H̱'),
        'ẗ', 'T̈'),
        'ẘ', 'W̊'),
        'ẙ', 'Y̊'),
        'ẚ', 'Aʾ'),
        'ὐ', 'Υ̓'),
        'ὒ', 'Υ̓̀'),
        'ὔ', 'Υ̓́'),
        'ὖ', 'Υ̓͂'),
        'ᾀ', 'ἈΙ'),
        'ᾁ', 'ἉΙ'),
        'ᾂ', 'ἊΙ'),
        'ᾃ', 'ἋΙ'),
        'ᾄ', 'ἌΙ'),
        'ᾅ', 'ἍΙ'),
        'ᾆ', 'ἎΙ'),
        'ᾇ', 'ἏΙ'),
        'ᾈ', 'ἈΙ'),
        'ᾉ', 'ἉΙ'),
        'ᾊ', 'ἊΙ'),
        'ᾋ', 'ἋΙ'),
        'ᾌ', 'ἌΙ'),
        'ᾍ', 'ἍΙ'),
        'ᾎ', 'ἎΙ'),
        'ᾏ', 'ἏΙ'),
        'ᾐ', 'ἨΙ'),
        'ᾑ', 'ἩΙ'),
        'ᾒ', 'ἪΙ'),
        'ᾓ', 'ἫΙ'),
        'ᾔ', 'ἬΙ'),
        'ᾕ', 'ἭΙ'),
        'ᾖ', 'ἮΙ'),
        'ᾗ', 'ἯΙ'),
        'ᾘ', 'ἨΙ'),
        'ᾙ', 'ἩΙ'),
        'ᾚ', 'ἪΙ'),
        'ᾛ', 'ἫΙ'),
        'ᾜ', 'ἬΙ'),
        'ᾝ', 'ἭΙ'),
        'ᾞ', 'ἮΙ'),
        'ᾟ', 'ἯΙ'),
        'ᾠ', 'ὨΙ'),
        'ᾡ', 'ὩΙ'),
        'ᾢ', 'ὪΙ'),
        'ᾣ', 'ὫΙ'),
        'ᾤ', 'ὬΙ'),
        'ᾥ', 'ὭΙ'),
        'ᾦ', 'ὮΙ'),
        'ᾧ', 'ὯΙ'),
        'ᾨ', 'ὨΙ'),
        'ᾩ', 'ὩΙ'),
        'ᾪ', 'ὪΙ'),
        'ᾫ', 'ὫΙ'),
        'ᾬ', 'ὬΙ'),
        'ᾭ', 'ὭΙ'),
        'ᾮ', 'ὮΙ'),
        'ᾯ', 'ὯΙ'),
        'ᾲ', 'ᾺΙ'),
        'ᾳ', 'ΑΙ'),
        'ᾴ', 'ΆΙ'),
        'ᾶ', 'Α͂'),
        'ᾷ', 'Α͂Ι'),
        'ᾼ', 'ΑΙ'),
        'ῂ', 'ῊΙ'),
        'ῃ', 'ΗΙ'),
        'ῄ', 'ΉΙ'),
        'ῆ', 'Η͂'),
        'ῇ', 'Η͂Ι'),
        'ῌ', 'ΗΙ'),
        'ῒ', 'Ϊ̀'),
        'ΐ', 'Ϊ́'),
        'ῖ', 'Ι͂'),
        'ῗ', 'Ϊ͂'),
        'ῢ', 'Ϋ̀'),
        'ΰ', 'Ϋ́'),
        'ῤ', 'Ρ̓'),
        'ῦ', 'Υ͂'),
        'ῧ', 'Ϋ͂'),
        'ῲ', 'ῺΙ'),
        'ῳ', 'ΩΙ'),
        'ῴ', 'ΏΙ'),
        'ῶ', 'Ω͂'),
        'ῷ', 'Ω͂Ι'),
        'ῼ', 'ΩΙ'),
        'ﬀ', 'FF'),
        'ﬁ', 'FI'),
        'ﬂ', 'FL'),
        'ﬃ', 'FFI'),
        'ﬄ', 'FFL'),
        'ﬅ', 'ST'),
        'ﬆ', 'ST'),
        'ﬓ', 'ՄՆ'),
        'ﬔ', 'ՄԵ'),
        'ﬕ', 'ՄԻ'),
        'ﬖ', 'ՎՆ'),
        'ﬗ', 'ՄԽ') COLLATE utf8mb4_uca1400_as_cs) AS CHAR),
        '')
    ELSE '^^'
  END) AS _vf_has_other_hash
  FROM `main`.`hub_customer`
  WHERE `customer_hk` NOT IN (CAST('00000000000000000000000000000000' AS CHAR))
    AND `customer_no` IS NOT NULL AND NOT `record_source` <=> 'UNKNOWN'
  LIMIT 100
),
`faults` AS (
  SELECT COUNT(*) AS `keys tried`,
    COUNT(CASE WHEN _vf_has_other_hash THEN 1 END) AS `with another hash`
  FROM `rehashed` HAVING (COUNT(CASE WHEN _vf_has_other_hash THEN 1 END) * 2) > COUNT(*)
  LIMIT 18446744073709551614
)
SELECT * FROM `faults` LIMIT 5;

-- Add the unknown record, if it is missing
INSERT INTO `main`.`hub_customer` (`customer_hk`, `customer_no`, `record_source`, `load_date`)
SELECT CAST('00000000000000000000000000000000' AS CHAR) AS `customer_hk`,
  'UNKNOWN' AS `customer_no`, 'UNKNOWN' AS `record_source`,
  CAST('2025-02-28 23:00:00' AS DATETIME(6)) AS `load_date`
WHERE NOT EXISTS(
  SELECT 1 FROM `main`.`hub_customer` AS t
  WHERE t.`customer_hk` = CAST('00000000000000000000000000000000' AS CHAR)
);

-- Hash the rows of feed 'customers' whose business keys are not stored
CREATE TEMPORARY TABLE `_vf_new_1` AS
WITH `known_keys` AS (
  SELECT p.`customer_no` AS _vf_key_1 FROM `main`.`hub_customer` AS p
  WHERE p.`customer_hk` NOT IN (CAST('00000000000000000000000000000000' AS CHAR))
)
SELECT f.`customer_no`,
  MD5(CASE
    WHEN OCTET_LENGTH(f.`customer_no`) = CHAR_LENGTH(f.`customer_no`)
      AND ASCII(f.`customer_no`) > 32 AND ASCII(RIGHT(f.`customer_no`, 1)) > 32
      THEN UPPER(f.`customer_no`)
    WHEN f.`customer_no` <> ''
      THEN NULLIF(CAST(UPPER(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(
        REGEXP_REPLACE(f.`customer_no`, '^[\\x00-\\x20]+|[\\x00-\\x20]+\\z', ''), 'ß', 'SS'),
        'ŉ', 'ʼN'),
        'ǰ', 'J̌'),
        'ΐ', 'Ϊ́'),
        'ΰ', 'Ϋ́'),
        'և', 'ԵՒ'),
        'ẖ', 'H̱'),
        'ẗ', 'T̈'),
        'ẘ', 'W̊'),
        'ẙ', 'Y̊'),
        'ẚ', 'Aʾ'),
        'ὐ', 'Υ̓'),
        'ὒ', 'Υ̓̀'),
        'ὔ', 'Υ̓́'),
        'ὖ', 'Υ̓͂'),
        'ᾀ', 'ἈΙ'),
        'ᾁ', 'ἉΙ'),
        'ᾂ', 'ἊΙ'),
        'ᾃ', 'ἋΙ'),
        'ᾄ', 'ἌΙ'),
        'ᾅ', 'ἍΙ'),
        'ᾆ', 'ἎΙ'),
        'ᾇ', 'ἏΙ'),
        'ᾈ', 'ἈΙ'),
        'ᾉ', 'ἉΙ'),
        'ᾊ', 'ἊΙ'),
        'ᾋ', 'ἋΙ'),
        'ᾌ', 'ἌΙ'),
        'ᾍ', 'ἍΙ'),
        'ᾎ', 'ἎΙ'),
        'ᾏ', 'ἏΙ'),
        'ᾐ', 'ἨΙ'),
        'ᾑ', 'ἩΙ'),
        'ᾒ', 'ἪΙ'),
        'ᾓ', 'ἫΙ'),
        'ᾔ', 'ἬΙ'),
        'ᾕ', 'ἭΙ'),
        'ᾖ', 'ἮΙ'),
        'ᾗ', 'ἯΙ'),
        'ᾘ', 'ἨΙ'),
        'ᾙ', 'ἩΙ'),
        'ᾚ', 'ἪΙ'),
        'ᾛ', 'ἫΙ'),
        'ᾜ', 'ἬΙ'),
        'ᾝ', 'ἭΙ'),
        'ᾞ', 'ἮΙ'),
        'ᾟ', 'ἯΙ'),
        'ᾠ', 'ὨΙ'),
        'ᾡ', 'ὩΙ'),
        'ᾢ', 'ὪΙ'),
        'ᾣ', 'ὫΙ'),
        'ᾤ', 'ὬΙ'),
        'ᾥ', 'ὭΙ'),
        'ᾦ', 'ὮΙ'),
        'ᾧ', 'ὯΙ'),
        'ᾨ', 'ὨΙ'),
        'ᾩ', 'ὩΙ'),
        'ᾪ', 'ὪΙ'),
        'ᾫ', 'ὫΙ'),
        'ᾬ', 'ὬΙ'),
        'ᾭ', 'ὭΙ'),
        'ᾮ', 'ὮΙ'),
        'ᾯ', 'ὯΙ'),
        'ᾲ', 'ᾺΙ'),
        'ᾳ', 'ΑΙ'),
        'ᾴ', 'ΆΙ'),
        'ᾶ', 'Α͂'),
        'ᾷ', 'Α͂Ι'),
        'ᾼ', 'ΑΙ'),
        'ῂ', 'ῊΙ'),
        'ῃ', 'ΗΙ'),
        'ῄ', 'ΉΙ'),
        'ῆ', 'Η͂'),
        'ῇ', 'Η͂Ι'),
        'ῌ', 'ΗΙ'),
        'ῒ', 'Ϊ̀'),
        'ΐ', 'Ϊ́'),
        'ῖ', 'Ι͂'),
        'ῗ', 'Ϊ͂'),
        'ῢ', 'Ϋ̀'),
        'ΰ', 'Ϋ́'),
        'ῤ', 'Ρ̓'),
        'ῦ', 'Υ͂'),
        'ῧ', 'Ϋ͂'),
        'ῲ', 'ῺΙ'),
        'ῳ', 'ΩΙ'),
        'ῴ', 'ΏΙ'),
        'ῶ', 'Ω͂'),
        'ῷ', 'Ω͂Ι'),
        'ῼ', 'ΩΙ'),
        'ﬀ', 'FF'),
        'ﬁ', 'FI'),
        'ﬂ', 'FL'),
        'ﬃ', 'FFI'),
        'ﬄ', 'FFL'),
        'ﬅ', 'ST'),
        'ﬆ', 'ST'),
        'ﬓ', 'ՄՆ'),
        'ﬔ', 'ՄԵ'),
        'ﬕ', 'ՄԻ'),
        'ﬖ', 'ՎՆ'),
        'ﬗ', 'ՄԽ') COLLATE utf8mb4_uca1400_as_cs) AS CHAR),
        '')
  END) AS _vf_hash
FROM `main`.`feed_customers` AS f
WHERE NOT EXISTS(
  SELECT 1
  FROM (
    SELECT k.*,
      CRC32(CONCAT_WS('|',
        TRIM(TRAILING '0'
        FROM REPLACE(REPLACE(REPLACE(k._vf_key_1, '.', '0'), ':', '0'), ' ', '0')))) AS _vf_probe
    FROM `known_keys` AS k LIMIT 18446744073709551614
  ) AS k
  WHERE k._vf_probe = CRC32(CONCAT_WS('|',
    TRIM(
      TRAILING '0' FROM REPLACE(REPLACE(REPLACE(f.`customer_no`, '.', '0'), ':', '0'), ' ', '0'))))
    AND (f.`customer_no` = k._vf_key_1) IS TRUE
);

-- Collect the rejected rows: NULL key (only if _vf_new_1 has rows)
CREATE TEMPORARY TABLE `_vf_new_1_rejected` AS
WITH `rejected_rows` AS (
  SELECT f.`customer_no`, CAST('NULL key' AS CHAR) AS _vf_reason FROM `_vf_new_1` AS f
  WHERE f._vf_hash IS NULL
)
SELECT _vf_reason AS `reason`,
  CAST(JSON_OBJECT('customer_no', CAST(r.`customer_no` AS CHAR)) AS CHAR) AS `content`
FROM `rejected_rows` AS r;

-- Store the rejects that are not stored yet (only if _vf_new_1_rejected has rows)
INSERT INTO `main`.`vaultflow_rejects` (
  `table_name`, `reason`, `content`, `content_hash`, `load_date`)
SELECT DISTINCT 'hub_customer' AS `table_name`, r.`reason`, r.`content`,
  MD5(r.`content`) AS `content_hash`, CAST('2025-02-28 23:00:00' AS DATETIME(6)) AS `load_date`
FROM `_vf_new_1_rejected` AS r
WHERE NOT EXISTS(
  SELECT 1
  FROM (
    SELECT `kept`.`table_name`, `kept`.`reason`, `kept`.`content_hash`,
      CRC32(CONCAT_WS('|',
        TRIM(TRAILING '0'
        FROM REPLACE(REPLACE(REPLACE(`kept`.`reason`, '.', '0'), ':', '0'), ' ', '0')),
        TRIM(TRAILING '0'
        FROM REPLACE(
          REPLACE(REPLACE(`kept`.`content_hash`, '.', '0'), ':', '0'), ' ', '0')))) AS _vf_probe
    FROM `main`.`vaultflow_rejects` AS `kept` LIMIT 18446744073709551614
  ) AS `kept`
  WHERE `kept`._vf_probe = CRC32(CONCAT_WS('|',
    TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(r.`reason`, '.', '0'), ':', '0'), ' ', '0')),
    TRIM(
      TRAILING '0' FROM REPLACE(REPLACE(REPLACE(MD5(r.`content`), '.', '0'), ':', '0'), ' ', '0'))))
    AND (`kept`.`table_name` = 'hub_customer' AND `kept`.`reason` = r.`reason`
      AND `kept`.`content_hash` = MD5(r.`content`)) IS TRUE
);

-- Find the hash keys that have several rows (this and the next 1 only if _vf_new_1 has rows)
CREATE TEMPORARY TABLE `_vf_new_1_duplicated_hash` AS
WITH `compared` AS (
  SELECT f._vf_hash AS _vf_fingerprint FROM `_vf_new_1` AS f WHERE f._vf_hash IS NOT NULL
)
SELECT _vf_fingerprint FROM `compared` AS v
GROUP BY _vf_fingerprint HAVING COUNT(*) > 1;

-- Add to hub_customer the new keys that have one row
INSERT INTO `main`.`hub_customer` (`customer_hk`, `customer_no`, `record_source`, `load_date`)
SELECT f._vf_hash AS `customer_hk`, f.`customer_no`,
  CAST('shop.customers' AS CHAR) AS `record_source`,
  CAST('2025-02-28 23:00:00' AS DATETIME(6)) AS `load_date`
FROM `_vf_new_1` AS f
WHERE f._vf_hash IS NOT NULL
  AND NOT EXISTS(
    SELECT 1
    FROM (
      SELECT t.`customer_hk`,
        CRC32(CONCAT_WS('|',
          TRIM(TRAILING '0'
          FROM REPLACE(
            REPLACE(REPLACE(t.`customer_hk`, '.', '0'), ':', '0'), ' ', '0')))) AS _vf_probe
      FROM `main`.`hub_customer` AS t LIMIT 18446744073709551614
    ) AS t
    WHERE t._vf_probe = CRC32(CONCAT_WS('|',
      TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(f._vf_hash, '.', '0'), ':', '0'), ' ', '0'))))
      AND (t.`customer_hk` = f._vf_hash) IS TRUE
  )
  AND NOT EXISTS(
    SELECT 1
    FROM (
      SELECT d.*,
        CRC32(CONCAT_WS('|',
          TRIM(TRAILING '0'
          FROM REPLACE(
            REPLACE(REPLACE(d._vf_fingerprint, '.', '0'), ':', '0'), ' ', '0')))) AS _vf_probe
      FROM `_vf_new_1_duplicated_hash` AS d LIMIT 18446744073709551614
    ) AS d
    WHERE d._vf_probe = CRC32(CONCAT_WS('|',
      TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(f._vf_hash, '.', '0'), ':', '0'), ' ', '0'))))
      AND (d._vf_fingerprint = f._vf_hash) IS TRUE
  );

-- Add to hub_customer the first row of each other new key (only if _vf_new_1_duplicated_hash has
-- rows)
INSERT INTO `main`.`hub_customer` (`customer_hk`, `customer_no`, `record_source`, `load_date`)
WITH `ranked` AS (
  SELECT f.*,
    ROW_NUMBER() OVER (
      PARTITION BY f._vf_hash ORDER BY f.`customer_no` IS NULL, f.`customer_no`) AS _vf_place
  FROM `_vf_new_1` AS f
  WHERE f._vf_hash IS NOT NULL
    AND NOT EXISTS(
      SELECT 1
      FROM (
        SELECT t.`customer_hk`,
          CRC32(CONCAT_WS('|',
            TRIM(TRAILING '0'
            FROM REPLACE(
              REPLACE(REPLACE(t.`customer_hk`, '.', '0'), ':', '0'), ' ', '0')))) AS _vf_probe
        FROM `main`.`hub_customer` AS t LIMIT 18446744073709551614
      ) AS t
      WHERE t._vf_probe = CRC32(CONCAT_WS('|',
        TRIM(
          TRAILING '0' FROM REPLACE(REPLACE(REPLACE(f._vf_hash, '.', '0'), ':', '0'), ' ', '0'))))
        AND (t.`customer_hk` = f._vf_hash) IS TRUE
    )
    AND EXISTS(
      SELECT 1
      FROM (
        SELECT d.*,
          CRC32(CONCAT_WS('|',
            TRIM(TRAILING '0'
            FROM REPLACE(
              REPLACE(REPLACE(d._vf_fingerprint, '.', '0'), ':', '0'), ' ', '0')))) AS _vf_probe
        FROM `_vf_new_1_duplicated_hash` AS d LIMIT 18446744073709551614
      ) AS d
      WHERE d._vf_probe = CRC32(CONCAT_WS('|',
        TRIM(
          TRAILING '0' FROM REPLACE(REPLACE(REPLACE(f._vf_hash, '.', '0'), ':', '0'), ' ', '0'))))
        AND (d._vf_fingerprint = f._vf_hash) IS TRUE
    )
)
SELECT f._vf_hash AS `customer_hk`, f.`customer_no`,
  CAST('shop.customers' AS CHAR) AS `record_source`,
  CAST('2025-02-28 23:00:00' AS DATETIME(6)) AS `load_date`
FROM `ranked` AS f
WHERE _vf_place = 1;

-- Hash the rows of feed 'addresses' whose business keys are not stored
CREATE TEMPORARY TABLE `_vf_new_2` AS
WITH `known_keys` AS (
  SELECT p.`customer_no` AS _vf_key_1 FROM `main`.`hub_customer` AS p
  WHERE p.`customer_hk` NOT IN (CAST('00000000000000000000000000000000' AS CHAR))
)
SELECT f.`customer_no`,
  MD5(CASE
    WHEN OCTET_LENGTH(f.`customer_no`) = CHAR_LENGTH(f.`customer_no`)
      AND ASCII(f.`customer_no`) > 32 AND ASCII(RIGHT(f.`customer_no`, 1)) > 32
      THEN UPPER(f.`customer_no`)
    WHEN f.`customer_no` <> ''
      THEN NULLIF(CAST(UPPER(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(
        REGEXP_REPLACE(f.`customer_no`, '^[\\x00-\\x20]+|[\\x00-\\x20]+\\z', ''), 'ß', 'SS'),
        'ŉ', 'ʼN'),
        'ǰ', 'J̌'),
        'ΐ', 'Ϊ́'),
        'ΰ', 'Ϋ́'),
        'և', 'ԵՒ'),
        'ẖ', 'H̱'),
        'ẗ', 'T̈'),
        'ẘ', 'W̊'),
        'ẙ', 'Y̊'),
        'ẚ', 'Aʾ'),
        'ὐ', 'Υ̓'),
        'ὒ', 'Υ̓̀'),
        'ὔ', 'Υ̓́'),
        'ὖ', 'Υ̓͂'),
        'ᾀ', 'ἈΙ'),
        'ᾁ', 'ἉΙ'),
        'ᾂ', 'ἊΙ'),
        'ᾃ', 'ἋΙ'),
        'ᾄ', 'ἌΙ'),
        'ᾅ', 'ἍΙ'),
        'ᾆ', 'ἎΙ'),
        'ᾇ', 'ἏΙ'),
        'ᾈ', 'ἈΙ'),
        'ᾉ', 'ἉΙ'),
        'ᾊ', 'ἊΙ'),
        'ᾋ', 'ἋΙ'),
        'ᾌ', 'ἌΙ'),
        'ᾍ', 'ἍΙ'),
        'ᾎ', 'ἎΙ'),
        'ᾏ', 'ἏΙ'),
        'ᾐ', 'ἨΙ'),
        'ᾑ', 'ἩΙ'),
        'ᾒ', 'ἪΙ'),
        'ᾓ', 'ἫΙ'),
        'ᾔ', 'ἬΙ'),
        'ᾕ', 'ἭΙ'),
        'ᾖ', 'ἮΙ'),
        'ᾗ', 'ἯΙ'),
        'ᾘ', 'ἨΙ'),
        'ᾙ', 'ἩΙ'),
        'ᾚ', 'ἪΙ'),
        'ᾛ', 'ἫΙ'),
        'ᾜ', 'ἬΙ'),
        'ᾝ', 'ἭΙ'),
        'ᾞ', 'ἮΙ'),
        'ᾟ', 'ἯΙ'),
        'ᾠ', 'ὨΙ'),
        'ᾡ', 'ὩΙ'),
        'ᾢ', 'ὪΙ'),
        'ᾣ', 'ὫΙ'),
        'ᾤ', 'ὬΙ'),
        'ᾥ', 'ὭΙ'),
        'ᾦ', 'ὮΙ'),
        'ᾧ', 'ὯΙ'),
        'ᾨ', 'ὨΙ'),
        'ᾩ', 'ὩΙ'),
        'ᾪ', 'ὪΙ'),
        'ᾫ', 'ὫΙ'),
        'ᾬ', 'ὬΙ'),
        'ᾭ', 'ὭΙ'),
        'ᾮ', 'ὮΙ'),
        'ᾯ', 'ὯΙ'),
        'ᾲ', 'ᾺΙ'),
        'ᾳ', 'ΑΙ'),
        'ᾴ', 'ΆΙ'),
        'ᾶ', 'Α͂'),
        'ᾷ', 'Α͂Ι'),
        'ᾼ', 'ΑΙ'),
        'ῂ', 'ῊΙ'),
        'ῃ', 'ΗΙ'),
        'ῄ', 'ΉΙ'),
        'ῆ', 'Η͂'),
        'ῇ', 'Η͂Ι'),
        'ῌ', 'ΗΙ'),
        'ῒ', 'Ϊ̀'),
        'ΐ', 'Ϊ́'),
        'ῖ', 'Ι͂'),
        'ῗ', 'Ϊ͂'),
        'ῢ', 'Ϋ̀'),
        'ΰ', 'Ϋ́'),
        'ῤ', 'Ρ̓'),
        'ῦ', 'Υ͂'),
        'ῧ', 'Ϋ͂'),
        'ῲ', 'ῺΙ'),
        'ῳ', 'ΩΙ'),
        'ῴ', 'ΏΙ'),
        'ῶ', 'Ω͂'),
        'ῷ', 'Ω͂Ι'),
        'ῼ', 'ΩΙ'),
        'ﬀ', 'FF'),
        'ﬁ', 'FI'),
        'ﬂ', 'FL'),
        'ﬃ', 'FFI'),
        'ﬄ', 'FFL'),
        'ﬅ', 'ST'),
        'ﬆ', 'ST'),
        'ﬓ', 'ՄՆ'),
        'ﬔ', 'ՄԵ'),
        'ﬕ', 'ՄԻ'),
        'ﬖ', 'ՎՆ'),
        'ﬗ', 'ՄԽ') COLLATE utf8mb4_uca1400_as_cs) AS CHAR),
        '')
  END) AS _vf_hash
FROM `main`.`feed_addresses` AS f
WHERE NOT EXISTS(
  SELECT 1
  FROM (
    SELECT k.*,
      CRC32(CONCAT_WS('|',
        TRIM(TRAILING '0'
        FROM REPLACE(REPLACE(REPLACE(k._vf_key_1, '.', '0'), ':', '0'), ' ', '0')))) AS _vf_probe
    FROM `known_keys` AS k LIMIT 18446744073709551614
  ) AS k
  WHERE k._vf_probe = CRC32(CONCAT_WS('|',
    TRIM(
      TRAILING '0' FROM REPLACE(REPLACE(REPLACE(f.`customer_no`, '.', '0'), ':', '0'), ' ', '0'))))
    AND (f.`customer_no` = k._vf_key_1) IS TRUE
);

-- Collect the rejected rows: NULL key (only if _vf_new_2 has rows)
CREATE TEMPORARY TABLE `_vf_new_2_rejected` AS
WITH `rejected_rows` AS (
  SELECT f.`customer_no`, CAST('NULL key' AS CHAR) AS _vf_reason FROM `_vf_new_2` AS f
  WHERE f._vf_hash IS NULL
)
SELECT _vf_reason AS `reason`,
  CAST(JSON_OBJECT('customer_no', CAST(r.`customer_no` AS CHAR)) AS CHAR) AS `content`
FROM `rejected_rows` AS r;

-- Store the rejects that are not stored yet (only if _vf_new_2_rejected has rows)
INSERT INTO `main`.`vaultflow_rejects` (
  `table_name`, `reason`, `content`, `content_hash`, `load_date`)
SELECT DISTINCT 'hub_customer' AS `table_name`, r.`reason`, r.`content`,
  MD5(r.`content`) AS `content_hash`, CAST('2025-02-28 23:00:00' AS DATETIME(6)) AS `load_date`
FROM `_vf_new_2_rejected` AS r
WHERE NOT EXISTS(
  SELECT 1
  FROM (
    SELECT `kept`.`table_name`, `kept`.`reason`, `kept`.`content_hash`,
      CRC32(CONCAT_WS('|',
        TRIM(TRAILING '0'
        FROM REPLACE(REPLACE(REPLACE(`kept`.`reason`, '.', '0'), ':', '0'), ' ', '0')),
        TRIM(TRAILING '0'
        FROM REPLACE(
          REPLACE(REPLACE(`kept`.`content_hash`, '.', '0'), ':', '0'), ' ', '0')))) AS _vf_probe
    FROM `main`.`vaultflow_rejects` AS `kept` LIMIT 18446744073709551614
  ) AS `kept`
  WHERE `kept`._vf_probe = CRC32(CONCAT_WS('|',
    TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(r.`reason`, '.', '0'), ':', '0'), ' ', '0')),
    TRIM(
      TRAILING '0' FROM REPLACE(REPLACE(REPLACE(MD5(r.`content`), '.', '0'), ':', '0'), ' ', '0'))))
    AND (`kept`.`table_name` = 'hub_customer' AND `kept`.`reason` = r.`reason`
      AND `kept`.`content_hash` = MD5(r.`content`)) IS TRUE
);

-- Find the hash keys that have several rows (this and the next 1 only if _vf_new_2 has rows)
CREATE TEMPORARY TABLE `_vf_new_2_duplicated_hash` AS
WITH `compared` AS (
  SELECT f._vf_hash AS _vf_fingerprint FROM `_vf_new_2` AS f WHERE f._vf_hash IS NOT NULL
)
SELECT _vf_fingerprint FROM `compared` AS v
GROUP BY _vf_fingerprint HAVING COUNT(*) > 1;

-- Add to hub_customer the new keys that have one row
INSERT INTO `main`.`hub_customer` (`customer_hk`, `customer_no`, `record_source`, `load_date`)
SELECT f._vf_hash AS `customer_hk`, f.`customer_no`,
  CAST('shop.addresses' AS CHAR) AS `record_source`,
  CAST('2025-02-28 23:00:00' AS DATETIME(6)) AS `load_date`
FROM `_vf_new_2` AS f
WHERE f._vf_hash IS NOT NULL
  AND NOT EXISTS(
    SELECT 1
    FROM (
      SELECT t.`customer_hk`,
        CRC32(CONCAT_WS('|',
          TRIM(TRAILING '0'
          FROM REPLACE(
            REPLACE(REPLACE(t.`customer_hk`, '.', '0'), ':', '0'), ' ', '0')))) AS _vf_probe
      FROM `main`.`hub_customer` AS t LIMIT 18446744073709551614
    ) AS t
    WHERE t._vf_probe = CRC32(CONCAT_WS('|',
      TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(f._vf_hash, '.', '0'), ':', '0'), ' ', '0'))))
      AND (t.`customer_hk` = f._vf_hash) IS TRUE
  )
  AND NOT EXISTS(
    SELECT 1
    FROM (
      SELECT d.*,
        CRC32(CONCAT_WS('|',
          TRIM(TRAILING '0'
          FROM REPLACE(
            REPLACE(REPLACE(d._vf_fingerprint, '.', '0'), ':', '0'), ' ', '0')))) AS _vf_probe
      FROM `_vf_new_2_duplicated_hash` AS d LIMIT 18446744073709551614
    ) AS d
    WHERE d._vf_probe = CRC32(CONCAT_WS('|',
      TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(f._vf_hash, '.', '0'), ':', '0'), ' ', '0'))))
      AND (d._vf_fingerprint = f._vf_hash) IS TRUE
  );

-- Add to hub_customer the first row of each other new key (only if _vf_new_2_duplicated_hash has
-- rows)
INSERT INTO `main`.`hub_customer` (`customer_hk`, `customer_no`, `record_source`, `load_date`)
WITH `ranked` AS (
  SELECT f.*,
    ROW_NUMBER() OVER (
      PARTITION BY f._vf_hash ORDER BY f.`customer_no` IS NULL, f.`customer_no`) AS _vf_place
  FROM `_vf_new_2` AS f
  WHERE f._vf_hash IS NOT NULL
    AND NOT EXISTS(
      SELECT 1
      FROM (
        SELECT t.`customer_hk`,
          CRC32(CONCAT_WS('|',
            TRIM(TRAILING '0'
            FROM REPLACE(
              REPLACE(REPLACE(t.`customer_hk`, '.', '0'), ':', '0'), ' ', '0')))) AS _vf_probe
        FROM `main`.`hub_customer` AS t LIMIT 18446744073709551614
      ) AS t
      WHERE t._vf_probe = CRC32(CONCAT_WS('|',
        TRIM(
          TRAILING '0' FROM REPLACE(REPLACE(REPLACE(f._vf_hash, '.', '0'), ':', '0'), ' ', '0'))))
        AND (t.`customer_hk` = f._vf_hash) IS TRUE
    )
    AND EXISTS(
      SELECT 1
      FROM (
        SELECT d.*,
          CRC32(CONCAT_WS('|',
            TRIM(TRAILING '0'
            FROM REPLACE(
              REPLACE(REPLACE(d._vf_fingerprint, '.', '0'), ':', '0'), ' ', '0')))) AS _vf_probe
        FROM `_vf_new_2_duplicated_hash` AS d LIMIT 18446744073709551614
      ) AS d
      WHERE d._vf_probe = CRC32(CONCAT_WS('|',
        TRIM(
          TRAILING '0' FROM REPLACE(REPLACE(REPLACE(f._vf_hash, '.', '0'), ':', '0'), ' ', '0'))))
        AND (d._vf_fingerprint = f._vf_hash) IS TRUE
    )
)
SELECT f._vf_hash AS `customer_hk`, f.`customer_no`,
  CAST('shop.addresses' AS CHAR) AS `record_source`,
  CAST('2025-02-28 23:00:00' AS DATETIME(6)) AS `load_date`
FROM `ranked` AS f
WHERE _vf_place = 1;

-- Count the rows read
SELECT (SELECT COUNT(*) FROM `main`.`feed_customers` AS f)
  + (SELECT COUNT(*) FROM `main`.`feed_addresses` AS f);
COMMIT;

-- hub hub_order, declared at shop/models/shop.hdv:33
BEGIN;

-- Hash a sample of the stored keys again; a row here fails the load
WITH `rehashed` AS (
  SELECT NOT `order_hk` <=> MD5(CASE
    WHEN OCTET_LENGTH(`order_no`) = CHAR_LENGTH(`order_no`) AND ASCII(`order_no`) > 32
      AND ASCII(RIGHT(`order_no`, 1)) > 32
      THEN UPPER(`order_no`)
    WHEN `order_no` <> ''
      THEN NULLIF(CAST(UPPER(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(
        REGEXP_REPLACE(`order_no`, '^[\\x00-\\x20]+|[\\x00-\\x20]+\\z', ''), 'ß', 'SS'),
        'ŉ', 'ʼN'),
        'ǰ', 'J̌'),
        'ΐ', 'Ϊ́'),
        'ΰ', 'Ϋ́'),
        'և', 'ԵՒ'),
        'ẖ', 'H̱'),
        'ẗ', 'T̈'),
        'ẘ', 'W̊'),
        'ẙ', 'Y̊'),
        'ẚ', 'Aʾ'),
        'ὐ', 'Υ̓'),
        'ὒ', 'Υ̓̀'),
        'ὔ', 'Υ̓́'),
        'ὖ', 'Υ̓͂'),
        'ᾀ', 'ἈΙ'),
        'ᾁ', 'ἉΙ'),
        'ᾂ', 'ἊΙ'),
        'ᾃ', 'ἋΙ'),
        'ᾄ', 'ἌΙ'),
        'ᾅ', 'ἍΙ'),
        'ᾆ', 'ἎΙ'),
        'ᾇ', 'ἏΙ'),
        'ᾈ', 'ἈΙ'),
        'ᾉ', 'ἉΙ'),
        'ᾊ', 'ἊΙ'),
        'ᾋ', 'ἋΙ'),
        'ᾌ', 'ἌΙ'),
        'ᾍ', 'ἍΙ'),
        'ᾎ', 'ἎΙ'),
        'ᾏ', 'ἏΙ'),
        'ᾐ', 'ἨΙ'),
        'ᾑ', 'ἩΙ'),
        'ᾒ', 'ἪΙ'),
        'ᾓ', 'ἫΙ'),
        'ᾔ', 'ἬΙ'),
        'ᾕ', 'ἭΙ'),
        'ᾖ', 'ἮΙ'),
        'ᾗ', 'ἯΙ'),
        'ᾘ', 'ἨΙ'),
        'ᾙ', 'ἩΙ'),
        'ᾚ', 'ἪΙ'),
        'ᾛ', 'ἫΙ'),
        'ᾜ', 'ἬΙ'),
        'ᾝ', 'ἭΙ'),
        'ᾞ', 'ἮΙ'),
        'ᾟ', 'ἯΙ'),
        'ᾠ', 'ὨΙ'),
        'ᾡ', 'ὩΙ'),
        'ᾢ', 'ὪΙ'),
        'ᾣ', 'ὫΙ'),
        'ᾤ', 'ὬΙ'),
        'ᾥ', 'ὭΙ'),
        'ᾦ', 'ὮΙ'),
        'ᾧ', 'ὯΙ'),
        'ᾨ', 'ὨΙ'),
        'ᾩ', 'ὩΙ'),
        'ᾪ', 'ὪΙ'),
        'ᾫ', 'ὫΙ'),
        'ᾬ', 'ὬΙ'),
        'ᾭ', 'ὭΙ'),
        'ᾮ', 'ὮΙ'),
        'ᾯ', 'ὯΙ'),
        'ᾲ', 'ᾺΙ'),
        'ᾳ', 'ΑΙ'),
        'ᾴ', 'ΆΙ'),
        'ᾶ', 'Α͂'),
        'ᾷ', 'Α͂Ι'),
        'ᾼ', 'ΑΙ'),
        'ῂ', 'ῊΙ'),
        'ῃ', 'ΗΙ'),
        'ῄ', 'ΉΙ'),
        'ῆ', 'Η͂'),
        'ῇ', 'Η͂Ι'),
        'ῌ', 'ΗΙ'),
        'ῒ', 'Ϊ̀'),
        'ΐ', 'Ϊ́'),
        'ῖ', 'Ι͂'),
        'ῗ', 'Ϊ͂'),
        'ῢ', 'Ϋ̀'),
        'ΰ', 'Ϋ́'),
        'ῤ', 'Ρ̓'),
        'ῦ', 'Υ͂'),
        'ῧ', 'Ϋ͂'),
        'ῲ', 'ῺΙ'),
        'ῳ', 'ΩΙ'),
        'ῴ', 'ΏΙ'),
        'ῶ', 'Ω͂'),
        'ῷ', 'Ω͂Ι'),
        'ῼ', 'ΩΙ'),
        'ﬀ', 'FF'),
        'ﬁ', 'FI'),
        'ﬂ', 'FL'),
        'ﬃ', 'FFI'),
        'ﬄ', 'FFL'),
        'ﬅ', 'ST'),
        'ﬆ', 'ST'),
        'ﬓ', 'ՄՆ'),
        'ﬔ', 'ՄԵ'),
        'ﬕ', 'ՄԻ'),
        'ﬖ', 'ՎՆ'),
        'ﬗ', 'ՄԽ') COLLATE utf8mb4_uca1400_as_cs) AS CHAR),
        '')
    ELSE '^^'
  END) AS _vf_has_other_hash
  FROM `main`.`hub_order`
  WHERE `order_hk` NOT IN (CAST('00000000000000000000000000000000' AS CHAR))
    AND `order_no` IS NOT NULL AND NOT `record_source` <=> 'UNKNOWN'
  LIMIT 100
),
`faults` AS (
  SELECT COUNT(*) AS `keys tried`,
    COUNT(CASE WHEN _vf_has_other_hash THEN 1 END) AS `with another hash`
  FROM `rehashed` HAVING (COUNT(CASE WHEN _vf_has_other_hash THEN 1 END) * 2) > COUNT(*)
  LIMIT 18446744073709551614
)
SELECT * FROM `faults` LIMIT 5;

-- Add the unknown record, if it is missing
INSERT INTO `main`.`hub_order` (`order_hk`, `order_no`, `record_source`, `load_date`)
SELECT CAST('00000000000000000000000000000000' AS CHAR) AS `order_hk`, 'UNKNOWN' AS `order_no`,
  'UNKNOWN' AS `record_source`, CAST('2025-02-28 23:00:00' AS DATETIME(6)) AS `load_date`
WHERE NOT EXISTS(
  SELECT 1 FROM `main`.`hub_order` AS t
  WHERE t.`order_hk` = CAST('00000000000000000000000000000000' AS CHAR)
);

-- Hash the rows of feed 'orders' whose business keys are not stored
CREATE TEMPORARY TABLE `_vf_new_1` AS
WITH `known_keys` AS (
  SELECT p.`order_no` AS _vf_key_1 FROM `main`.`hub_order` AS p
  WHERE p.`order_hk` NOT IN (CAST('00000000000000000000000000000000' AS CHAR))
)
SELECT f.`order_no`,
  MD5(CASE
    WHEN OCTET_LENGTH(f.`order_no`) = CHAR_LENGTH(f.`order_no`) AND ASCII(f.`order_no`) > 32
      AND ASCII(RIGHT(f.`order_no`, 1)) > 32
      THEN UPPER(f.`order_no`)
    WHEN f.`order_no` <> ''
      THEN NULLIF(CAST(UPPER(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(
        REGEXP_REPLACE(f.`order_no`, '^[\\x00-\\x20]+|[\\x00-\\x20]+\\z', ''), 'ß', 'SS'),
        'ŉ', 'ʼN'),
        'ǰ', 'J̌'),
        'ΐ', 'Ϊ́'),
        'ΰ', 'Ϋ́'),
        'և', 'ԵՒ'),
        'ẖ', 'H̱'),
        'ẗ', 'T̈'),
        'ẘ', 'W̊'),
        'ẙ', 'Y̊'),
        'ẚ', 'Aʾ'),
        'ὐ', 'Υ̓'),
        'ὒ', 'Υ̓̀'),
        'ὔ', 'Υ̓́'),
        'ὖ', 'Υ̓͂'),
        'ᾀ', 'ἈΙ'),
        'ᾁ', 'ἉΙ'),
        'ᾂ', 'ἊΙ'),
        'ᾃ', 'ἋΙ'),
        'ᾄ', 'ἌΙ'),
        'ᾅ', 'ἍΙ'),
        'ᾆ', 'ἎΙ'),
        'ᾇ', 'ἏΙ'),
        'ᾈ', 'ἈΙ'),
        'ᾉ', 'ἉΙ'),
        'ᾊ', 'ἊΙ'),
        'ᾋ', 'ἋΙ'),
        'ᾌ', 'ἌΙ'),
        'ᾍ', 'ἍΙ'),
        'ᾎ', 'ἎΙ'),
        'ᾏ', 'ἏΙ'),
        'ᾐ', 'ἨΙ'),
        'ᾑ', 'ἩΙ'),
        'ᾒ', 'ἪΙ'),
        'ᾓ', 'ἫΙ'),
        'ᾔ', 'ἬΙ'),
        'ᾕ', 'ἭΙ'),
        'ᾖ', 'ἮΙ'),
        'ᾗ', 'ἯΙ'),
        'ᾘ', 'ἨΙ'),
        'ᾙ', 'ἩΙ'),
        'ᾚ', 'ἪΙ'),
        'ᾛ', 'ἫΙ'),
        'ᾜ', 'ἬΙ'),
        'ᾝ', 'ἭΙ'),
        'ᾞ', 'ἮΙ'),
        'ᾟ', 'ἯΙ'),
        'ᾠ', 'ὨΙ'),
        'ᾡ', 'ὩΙ'),
        'ᾢ', 'ὪΙ'),
        'ᾣ', 'ὫΙ'),
        'ᾤ', 'ὬΙ'),
        'ᾥ', 'ὭΙ'),
        'ᾦ', 'ὮΙ'),
        'ᾧ', 'ὯΙ'),
        'ᾨ', 'ὨΙ'),
        'ᾩ', 'ὩΙ'),
        'ᾪ', 'ὪΙ'),
        'ᾫ', 'ὫΙ'),
        'ᾬ', 'ὬΙ'),
        'ᾭ', 'ὭΙ'),
        'ᾮ', 'ὮΙ'),
        'ᾯ', 'ὯΙ'),
        'ᾲ', 'ᾺΙ'),
        'ᾳ', 'ΑΙ'),
        'ᾴ', 'ΆΙ'),
        'ᾶ', 'Α͂'),
        'ᾷ', 'Α͂Ι'),
        'ᾼ', 'ΑΙ'),
        'ῂ', 'ῊΙ'),
        'ῃ', 'ΗΙ'),
        'ῄ', 'ΉΙ'),
        'ῆ', 'Η͂'),
        'ῇ', 'Η͂Ι'),
        'ῌ', 'ΗΙ'),
        'ῒ', 'Ϊ̀'),
        'ΐ', 'Ϊ́'),
        'ῖ', 'Ι͂'),
        'ῗ', 'Ϊ͂'),
        'ῢ', 'Ϋ̀'),
        'ΰ', 'Ϋ́'),
        'ῤ', 'Ρ̓'),
        'ῦ', 'Υ͂'),
        'ῧ', 'Ϋ͂'),
        'ῲ', 'ῺΙ'),
        'ῳ', 'ΩΙ'),
        'ῴ', 'ΏΙ'),
        'ῶ', 'Ω͂'),
        'ῷ', 'Ω͂Ι'),
        'ῼ', 'ΩΙ'),
        'ﬀ', 'FF'),
        'ﬁ', 'FI'),
        'ﬂ', 'FL'),
        'ﬃ', 'FFI'),
        'ﬄ', 'FFL'),
        'ﬅ', 'ST'),
        'ﬆ', 'ST'),
        'ﬓ', 'ՄՆ'),
        'ﬔ', 'ՄԵ'),
        'ﬕ', 'ՄԻ'),
        'ﬖ', 'ՎՆ'),
        'ﬗ', 'ՄԽ') COLLATE utf8mb4_uca1400_as_cs) AS CHAR),
        '')
  END) AS _vf_hash
FROM `main`.`feed_orders` AS f
WHERE NOT EXISTS(
  SELECT 1
  FROM (
    SELECT k.*,
      CRC32(CONCAT_WS('|',
        TRIM(TRAILING '0'
        FROM REPLACE(REPLACE(REPLACE(k._vf_key_1, '.', '0'), ':', '0'), ' ', '0')))) AS _vf_probe
    FROM `known_keys` AS k LIMIT 18446744073709551614
  ) AS k
  WHERE k._vf_probe = CRC32(CONCAT_WS('|',
    TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(f.`order_no`, '.', '0'), ':', '0'), ' ', '0'))))
    AND (f.`order_no` = k._vf_key_1) IS TRUE
);

-- Collect the rejected rows: NULL key (only if _vf_new_1 has rows)
CREATE TEMPORARY TABLE `_vf_new_1_rejected` AS
WITH `rejected_rows` AS (
  SELECT f.`order_no`, CAST('NULL key' AS CHAR) AS _vf_reason FROM `_vf_new_1` AS f
  WHERE f._vf_hash IS NULL
)
SELECT _vf_reason AS `reason`,
  CAST(JSON_OBJECT('order_no', CAST(r.`order_no` AS CHAR)) AS CHAR) AS `content`
FROM `rejected_rows` AS r;

-- Store the rejects that are not stored yet (only if _vf_new_1_rejected has rows)
INSERT INTO `main`.`vaultflow_rejects` (
  `table_name`, `reason`, `content`, `content_hash`, `load_date`)
SELECT DISTINCT 'hub_order' AS `table_name`, r.`reason`, r.`content`,
  MD5(r.`content`) AS `content_hash`, CAST('2025-02-28 23:00:00' AS DATETIME(6)) AS `load_date`
FROM `_vf_new_1_rejected` AS r
WHERE NOT EXISTS(
  SELECT 1
  FROM (
    SELECT `kept`.`table_name`, `kept`.`reason`, `kept`.`content_hash`,
      CRC32(CONCAT_WS('|',
        TRIM(TRAILING '0'
        FROM REPLACE(REPLACE(REPLACE(`kept`.`reason`, '.', '0'), ':', '0'), ' ', '0')),
        TRIM(TRAILING '0'
        FROM REPLACE(
          REPLACE(REPLACE(`kept`.`content_hash`, '.', '0'), ':', '0'), ' ', '0')))) AS _vf_probe
    FROM `main`.`vaultflow_rejects` AS `kept` LIMIT 18446744073709551614
  ) AS `kept`
  WHERE `kept`._vf_probe = CRC32(CONCAT_WS('|',
    TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(r.`reason`, '.', '0'), ':', '0'), ' ', '0')),
    TRIM(
      TRAILING '0' FROM REPLACE(REPLACE(REPLACE(MD5(r.`content`), '.', '0'), ':', '0'), ' ', '0'))))
    AND (`kept`.`table_name` = 'hub_order' AND `kept`.`reason` = r.`reason`
      AND `kept`.`content_hash` = MD5(r.`content`)) IS TRUE
);

-- Find the hash keys that have several rows (this and the next 1 only if _vf_new_1 has rows)
CREATE TEMPORARY TABLE `_vf_new_1_duplicated_hash` AS
WITH `compared` AS (
  SELECT f._vf_hash AS _vf_fingerprint FROM `_vf_new_1` AS f WHERE f._vf_hash IS NOT NULL
)
SELECT _vf_fingerprint FROM `compared` AS v
GROUP BY _vf_fingerprint HAVING COUNT(*) > 1;

-- Add to hub_order the new keys that have one row
INSERT INTO `main`.`hub_order` (`order_hk`, `order_no`, `record_source`, `load_date`)
SELECT f._vf_hash AS `order_hk`, f.`order_no`, CAST('shop.orders' AS CHAR) AS `record_source`,
  CAST('2025-02-28 23:00:00' AS DATETIME(6)) AS `load_date`
FROM `_vf_new_1` AS f
WHERE f._vf_hash IS NOT NULL
  AND NOT EXISTS(
    SELECT 1
    FROM (
      SELECT t.`order_hk`,
        CRC32(CONCAT_WS('|',
          TRIM(TRAILING '0'
          FROM REPLACE(REPLACE(REPLACE(t.`order_hk`, '.', '0'), ':', '0'), ' ', '0')))) AS _vf_probe
      FROM `main`.`hub_order` AS t LIMIT 18446744073709551614
    ) AS t
    WHERE t._vf_probe = CRC32(CONCAT_WS('|',
      TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(f._vf_hash, '.', '0'), ':', '0'), ' ', '0'))))
      AND (t.`order_hk` = f._vf_hash) IS TRUE
  )
  AND NOT EXISTS(
    SELECT 1
    FROM (
      SELECT d.*,
        CRC32(CONCAT_WS('|',
          TRIM(TRAILING '0'
          FROM REPLACE(
            REPLACE(REPLACE(d._vf_fingerprint, '.', '0'), ':', '0'), ' ', '0')))) AS _vf_probe
      FROM `_vf_new_1_duplicated_hash` AS d LIMIT 18446744073709551614
    ) AS d
    WHERE d._vf_probe = CRC32(CONCAT_WS('|',
      TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(f._vf_hash, '.', '0'), ':', '0'), ' ', '0'))))
      AND (d._vf_fingerprint = f._vf_hash) IS TRUE
  );

-- Add to hub_order the first row of each other new key (only if _vf_new_1_duplicated_hash has rows)
INSERT INTO `main`.`hub_order` (`order_hk`, `order_no`, `record_source`, `load_date`)
WITH `ranked` AS (
  SELECT f.*,
    ROW_NUMBER() OVER (
      PARTITION BY f._vf_hash ORDER BY f.`order_no` IS NULL, f.`order_no`) AS _vf_place
  FROM `_vf_new_1` AS f
  WHERE f._vf_hash IS NOT NULL
    AND NOT EXISTS(
      SELECT 1
      FROM (
        SELECT t.`order_hk`,
          CRC32(CONCAT_WS('|',
            TRIM(TRAILING '0'
            FROM REPLACE(
              REPLACE(REPLACE(t.`order_hk`, '.', '0'), ':', '0'), ' ', '0')))) AS _vf_probe
        FROM `main`.`hub_order` AS t LIMIT 18446744073709551614
      ) AS t
      WHERE t._vf_probe = CRC32(CONCAT_WS('|',
        TRIM(
          TRAILING '0' FROM REPLACE(REPLACE(REPLACE(f._vf_hash, '.', '0'), ':', '0'), ' ', '0'))))
        AND (t.`order_hk` = f._vf_hash) IS TRUE
    )
    AND EXISTS(
      SELECT 1
      FROM (
        SELECT d.*,
          CRC32(CONCAT_WS('|',
            TRIM(TRAILING '0'
            FROM REPLACE(
              REPLACE(REPLACE(d._vf_fingerprint, '.', '0'), ':', '0'), ' ', '0')))) AS _vf_probe
        FROM `_vf_new_1_duplicated_hash` AS d LIMIT 18446744073709551614
      ) AS d
      WHERE d._vf_probe = CRC32(CONCAT_WS('|',
        TRIM(
          TRAILING '0' FROM REPLACE(REPLACE(REPLACE(f._vf_hash, '.', '0'), ':', '0'), ' ', '0'))))
        AND (d._vf_fingerprint = f._vf_hash) IS TRUE
    )
)
SELECT f._vf_hash AS `order_hk`, f.`order_no`, CAST('shop.orders' AS CHAR) AS `record_source`,
  CAST('2025-02-28 23:00:00' AS DATETIME(6)) AS `load_date`
FROM `ranked` AS f
WHERE _vf_place = 1;

-- Count the rows read
SELECT COUNT(*) FROM `main`.`feed_orders` AS f;
COMMIT;

-- hub hub_product, declared at shop/models/shop.hdv:51
BEGIN;

-- Hash a sample of the stored keys again; a row here fails the load
WITH `rehashed` AS (
  SELECT NOT `product_hk` <=> MD5(CASE
    WHEN OCTET_LENGTH(`product_code`) = CHAR_LENGTH(`product_code`) AND ASCII(`product_code`) > 32
      AND ASCII(RIGHT(`product_code`, 1)) > 32
      THEN UPPER(`product_code`)
    WHEN `product_code` <> ''
      THEN NULLIF(CAST(UPPER(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(
        REGEXP_REPLACE(`product_code`, '^[\\x00-\\x20]+|[\\x00-\\x20]+\\z', ''), 'ß', 'SS'),
        'ŉ', 'ʼN'),
        'ǰ', 'J̌'),
        'ΐ', 'Ϊ́'),
        'ΰ', 'Ϋ́'),
        'և', 'ԵՒ'),
        'ẖ', 'H̱'),
        'ẗ', 'T̈'),
        'ẘ', 'W̊'),
        'ẙ', 'Y̊'),
        'ẚ', 'Aʾ'),
        'ὐ', 'Υ̓'),
        'ὒ', 'Υ̓̀'),
        'ὔ', 'Υ̓́'),
        'ὖ', 'Υ̓͂'),
        'ᾀ', 'ἈΙ'),
        'ᾁ', 'ἉΙ'),
        'ᾂ', 'ἊΙ'),
        'ᾃ', 'ἋΙ'),
        'ᾄ', 'ἌΙ'),
        'ᾅ', 'ἍΙ'),
        'ᾆ', 'ἎΙ'),
        'ᾇ', 'ἏΙ'),
        'ᾈ', 'ἈΙ'),
        'ᾉ', 'ἉΙ'),
        'ᾊ', 'ἊΙ'),
        'ᾋ', 'ἋΙ'),
        'ᾌ', 'ἌΙ'),
        'ᾍ', 'ἍΙ'),
        'ᾎ', 'ἎΙ'),
        'ᾏ', 'ἏΙ'),
        'ᾐ', 'ἨΙ'),
        'ᾑ', 'ἩΙ'),
        'ᾒ', 'ἪΙ'),
        'ᾓ', 'ἫΙ'),
        'ᾔ', 'ἬΙ'),
        'ᾕ', 'ἭΙ'),
        'ᾖ', 'ἮΙ'),
        'ᾗ', 'ἯΙ'),
        'ᾘ', 'ἨΙ'),
        'ᾙ', 'ἩΙ'),
        'ᾚ', 'ἪΙ'),
        'ᾛ', 'ἫΙ'),
        'ᾜ', 'ἬΙ'),
        'ᾝ', 'ἭΙ'),
        'ᾞ', 'ἮΙ'),
        'ᾟ', 'ἯΙ'),
        'ᾠ', 'ὨΙ'),
        'ᾡ', 'ὩΙ'),
        'ᾢ', 'ὪΙ'),
        'ᾣ', 'ὫΙ'),
        'ᾤ', 'ὬΙ'),
        'ᾥ', 'ὭΙ'),
        'ᾦ', 'ὮΙ'),
        'ᾧ', 'ὯΙ'),
        'ᾨ', 'ὨΙ'),
        'ᾩ', 'ὩΙ'),
        'ᾪ', 'ὪΙ'),
        'ᾫ', 'ὫΙ'),
        'ᾬ', 'ὬΙ'),
        'ᾭ', 'ὭΙ'),
        'ᾮ', 'ὮΙ'),
        'ᾯ', 'ὯΙ'),
        'ᾲ', 'ᾺΙ'),
        'ᾳ', 'ΑΙ'),
        'ᾴ', 'ΆΙ'),
        'ᾶ', 'Α͂'),
        'ᾷ', 'Α͂Ι'),
        'ᾼ', 'ΑΙ'),
        'ῂ', 'ῊΙ'),
        'ῃ', 'ΗΙ'),
        'ῄ', 'ΉΙ'),
        'ῆ', 'Η͂'),
        'ῇ', 'Η͂Ι'),
        'ῌ', 'ΗΙ'),
        'ῒ', 'Ϊ̀'),
        'ΐ', 'Ϊ́'),
        'ῖ', 'Ι͂'),
        'ῗ', 'Ϊ͂'),
        'ῢ', 'Ϋ̀'),
        'ΰ', 'Ϋ́'),
        'ῤ', 'Ρ̓'),
        'ῦ', 'Υ͂'),
        'ῧ', 'Ϋ͂'),
        'ῲ', 'ῺΙ'),
        'ῳ', 'ΩΙ'),
        'ῴ', 'ΏΙ'),
        'ῶ', 'Ω͂'),
        'ῷ', 'Ω͂Ι'),
        'ῼ', 'ΩΙ'),
        'ﬀ', 'FF'),
        'ﬁ', 'FI'),
        'ﬂ', 'FL'),
        'ﬃ', 'FFI'),
        'ﬄ', 'FFL'),
        'ﬅ', 'ST'),
        'ﬆ', 'ST'),
        'ﬓ', 'ՄՆ'),
        'ﬔ', 'ՄԵ'),
        'ﬕ', 'ՄԻ'),
        'ﬖ', 'ՎՆ'),
        'ﬗ', 'ՄԽ') COLLATE utf8mb4_uca1400_as_cs) AS CHAR),
        '')
    ELSE '^^'
  END) AS _vf_has_other_hash
  FROM `main`.`hub_product`
  WHERE `product_hk` NOT IN (CAST('00000000000000000000000000000000' AS CHAR))
    AND `product_code` IS NOT NULL AND NOT `record_source` <=> 'UNKNOWN'
  LIMIT 100
),
`faults` AS (
  SELECT COUNT(*) AS `keys tried`,
    COUNT(CASE WHEN _vf_has_other_hash THEN 1 END) AS `with another hash`
  FROM `rehashed` HAVING (COUNT(CASE WHEN _vf_has_other_hash THEN 1 END) * 2) > COUNT(*)
  LIMIT 18446744073709551614
)
SELECT * FROM `faults` LIMIT 5;

-- Add the unknown record, if it is missing
INSERT INTO `main`.`hub_product` (`product_hk`, `product_code`, `record_source`, `load_date`)
SELECT CAST('00000000000000000000000000000000' AS CHAR) AS `product_hk`,
  'UNKNOWN' AS `product_code`, 'UNKNOWN' AS `record_source`,
  CAST('2025-02-28 23:00:00' AS DATETIME(6)) AS `load_date`
WHERE NOT EXISTS(
  SELECT 1 FROM `main`.`hub_product` AS t
  WHERE t.`product_hk` = CAST('00000000000000000000000000000000' AS CHAR)
);

-- Hash the rows of feed 'products' whose business keys are not stored
CREATE TEMPORARY TABLE `_vf_new_1` AS
WITH `known_keys` AS (
  SELECT p.`product_code` AS _vf_key_1 FROM `main`.`hub_product` AS p
  WHERE p.`product_hk` NOT IN (CAST('00000000000000000000000000000000' AS CHAR))
)
SELECT f.`product_code`,
  MD5(CASE
    WHEN OCTET_LENGTH(f.`product_code`) = CHAR_LENGTH(f.`product_code`)
      AND ASCII(f.`product_code`) > 32 AND ASCII(RIGHT(f.`product_code`, 1)) > 32
      THEN UPPER(f.`product_code`)
    WHEN f.`product_code` <> ''
      THEN NULLIF(CAST(UPPER(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(
        REGEXP_REPLACE(f.`product_code`, '^[\\x00-\\x20]+|[\\x00-\\x20]+\\z', ''), 'ß', 'SS'),
        'ŉ', 'ʼN'),
        'ǰ', 'J̌'),
        'ΐ', 'Ϊ́'),
        'ΰ', 'Ϋ́'),
        'և', 'ԵՒ'),
        'ẖ', 'H̱'),
        'ẗ', 'T̈'),
        'ẘ', 'W̊'),
        'ẙ', 'Y̊'),
        'ẚ', 'Aʾ'),
        'ὐ', 'Υ̓'),
        'ὒ', 'Υ̓̀'),
        'ὔ', 'Υ̓́'),
        'ὖ', 'Υ̓͂'),
        'ᾀ', 'ἈΙ'),
        'ᾁ', 'ἉΙ'),
        'ᾂ', 'ἊΙ'),
        'ᾃ', 'ἋΙ'),
        'ᾄ', 'ἌΙ'),
        'ᾅ', 'ἍΙ'),
        'ᾆ', 'ἎΙ'),
        'ᾇ', 'ἏΙ'),
        'ᾈ', 'ἈΙ'),
        'ᾉ', 'ἉΙ'),
        'ᾊ', 'ἊΙ'),
        'ᾋ', 'ἋΙ'),
        'ᾌ', 'ἌΙ'),
        'ᾍ', 'ἍΙ'),
        'ᾎ', 'ἎΙ'),
        'ᾏ', 'ἏΙ'),
        'ᾐ', 'ἨΙ'),
        'ᾑ', 'ἩΙ'),
        'ᾒ', 'ἪΙ'),
        'ᾓ', 'ἫΙ'),
        'ᾔ', 'ἬΙ'),
        'ᾕ', 'ἭΙ'),
        'ᾖ', 'ἮΙ'),
        'ᾗ', 'ἯΙ'),
        'ᾘ', 'ἨΙ'),
        'ᾙ', 'ἩΙ'),
        'ᾚ', 'ἪΙ'),
        'ᾛ', 'ἫΙ'),
        'ᾜ', 'ἬΙ'),
        'ᾝ', 'ἭΙ'),
        'ᾞ', 'ἮΙ'),
        'ᾟ', 'ἯΙ'),
        'ᾠ', 'ὨΙ'),
        'ᾡ', 'ὩΙ'),
        'ᾢ', 'ὪΙ'),
        'ᾣ', 'ὫΙ'),
        'ᾤ', 'ὬΙ'),
        'ᾥ', 'ὭΙ'),
        'ᾦ', 'ὮΙ'),
        'ᾧ', 'ὯΙ'),
        'ᾨ', 'ὨΙ'),
        'ᾩ', 'ὩΙ'),
        'ᾪ', 'ὪΙ'),
        'ᾫ', 'ὫΙ'),
        'ᾬ', 'ὬΙ'),
        'ᾭ', 'ὭΙ'),
        'ᾮ', 'ὮΙ'),
        'ᾯ', 'ὯΙ'),
        'ᾲ', 'ᾺΙ'),
        'ᾳ', 'ΑΙ'),
        'ᾴ', 'ΆΙ'),
        'ᾶ', 'Α͂'),
        'ᾷ', 'Α͂Ι'),
        'ᾼ', 'ΑΙ'),
        'ῂ', 'ῊΙ'),
        'ῃ', 'ΗΙ'),
        'ῄ', 'ΉΙ'),
        'ῆ', 'Η͂'),
        'ῇ', 'Η͂Ι'),
        'ῌ', 'ΗΙ'),
        'ῒ', 'Ϊ̀'),
        'ΐ', 'Ϊ́'),
        'ῖ', 'Ι͂'),
        'ῗ', 'Ϊ͂'),
        'ῢ', 'Ϋ̀'),
        'ΰ', 'Ϋ́'),
        'ῤ', 'Ρ̓'),
        'ῦ', 'Υ͂'),
        'ῧ', 'Ϋ͂'),
        'ῲ', 'ῺΙ'),
        'ῳ', 'ΩΙ'),
        'ῴ', 'ΏΙ'),
        'ῶ', 'Ω͂'),
        'ῷ', 'Ω͂Ι'),
        'ῼ', 'ΩΙ'),
        'ﬀ', 'FF'),
        'ﬁ', 'FI'),
        'ﬂ', 'FL'),
        'ﬃ', 'FFI'),
        'ﬄ', 'FFL'),
        'ﬅ', 'ST'),
        'ﬆ', 'ST'),
        'ﬓ', 'ՄՆ'),
        'ﬔ', 'ՄԵ'),
        'ﬕ', 'ՄԻ'),
        'ﬖ', 'ՎՆ'),
        'ﬗ', 'ՄԽ') COLLATE utf8mb4_uca1400_as_cs) AS CHAR),
        '')
  END) AS _vf_hash
FROM `main`.`feed_products` AS f
WHERE NOT EXISTS(
  SELECT 1
  FROM (
    SELECT k.*,
      CRC32(CONCAT_WS('|',
        TRIM(TRAILING '0'
        FROM REPLACE(REPLACE(REPLACE(k._vf_key_1, '.', '0'), ':', '0'), ' ', '0')))) AS _vf_probe
    FROM `known_keys` AS k LIMIT 18446744073709551614
  ) AS k
  WHERE k._vf_probe = CRC32(CONCAT_WS('|',
    TRIM(
      TRAILING '0' FROM REPLACE(REPLACE(REPLACE(f.`product_code`, '.', '0'), ':', '0'), ' ', '0'))))
    AND (f.`product_code` = k._vf_key_1) IS TRUE
);

-- Collect the rejected rows: NULL key (only if _vf_new_1 has rows)
CREATE TEMPORARY TABLE `_vf_new_1_rejected` AS
WITH `rejected_rows` AS (
  SELECT f.`product_code`, CAST('NULL key' AS CHAR) AS _vf_reason FROM `_vf_new_1` AS f
  WHERE f._vf_hash IS NULL
)
SELECT _vf_reason AS `reason`,
  CAST(JSON_OBJECT('product_code', CAST(r.`product_code` AS CHAR)) AS CHAR) AS `content`
FROM `rejected_rows` AS r;

-- Store the rejects that are not stored yet (only if _vf_new_1_rejected has rows)
INSERT INTO `main`.`vaultflow_rejects` (
  `table_name`, `reason`, `content`, `content_hash`, `load_date`)
SELECT DISTINCT 'hub_product' AS `table_name`, r.`reason`, r.`content`,
  MD5(r.`content`) AS `content_hash`, CAST('2025-02-28 23:00:00' AS DATETIME(6)) AS `load_date`
FROM `_vf_new_1_rejected` AS r
WHERE NOT EXISTS(
  SELECT 1
  FROM (
    SELECT `kept`.`table_name`, `kept`.`reason`, `kept`.`content_hash`,
      CRC32(CONCAT_WS('|',
        TRIM(TRAILING '0'
        FROM REPLACE(REPLACE(REPLACE(`kept`.`reason`, '.', '0'), ':', '0'), ' ', '0')),
        TRIM(TRAILING '0'
        FROM REPLACE(
          REPLACE(REPLACE(`kept`.`content_hash`, '.', '0'), ':', '0'), ' ', '0')))) AS _vf_probe
    FROM `main`.`vaultflow_rejects` AS `kept` LIMIT 18446744073709551614
  ) AS `kept`
  WHERE `kept`._vf_probe = CRC32(CONCAT_WS('|',
    TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(r.`reason`, '.', '0'), ':', '0'), ' ', '0')),
    TRIM(
      TRAILING '0' FROM REPLACE(REPLACE(REPLACE(MD5(r.`content`), '.', '0'), ':', '0'), ' ', '0'))))
    AND (`kept`.`table_name` = 'hub_product' AND `kept`.`reason` = r.`reason`
      AND `kept`.`content_hash` = MD5(r.`content`)) IS TRUE
);

-- Find the hash keys that have several rows (this and the next 1 only if _vf_new_1 has rows)
CREATE TEMPORARY TABLE `_vf_new_1_duplicated_hash` AS
WITH `compared` AS (
  SELECT f._vf_hash AS _vf_fingerprint FROM `_vf_new_1` AS f WHERE f._vf_hash IS NOT NULL
)
SELECT _vf_fingerprint FROM `compared` AS v
GROUP BY _vf_fingerprint HAVING COUNT(*) > 1;

-- Add to hub_product the new keys that have one row
INSERT INTO `main`.`hub_product` (`product_hk`, `product_code`, `record_source`, `load_date`)
SELECT f._vf_hash AS `product_hk`, f.`product_code`,
  CAST('products.csv' AS CHAR) AS `record_source`,
  CAST('2025-02-28 23:00:00' AS DATETIME(6)) AS `load_date`
FROM `_vf_new_1` AS f
WHERE f._vf_hash IS NOT NULL
  AND NOT EXISTS(
    SELECT 1
    FROM (
      SELECT t.`product_hk`,
        CRC32(CONCAT_WS('|',
          TRIM(TRAILING '0'
          FROM REPLACE(
            REPLACE(REPLACE(t.`product_hk`, '.', '0'), ':', '0'), ' ', '0')))) AS _vf_probe
      FROM `main`.`hub_product` AS t LIMIT 18446744073709551614
    ) AS t
    WHERE t._vf_probe = CRC32(CONCAT_WS('|',
      TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(f._vf_hash, '.', '0'), ':', '0'), ' ', '0'))))
      AND (t.`product_hk` = f._vf_hash) IS TRUE
  )
  AND NOT EXISTS(
    SELECT 1
    FROM (
      SELECT d.*,
        CRC32(CONCAT_WS('|',
          TRIM(TRAILING '0'
          FROM REPLACE(
            REPLACE(REPLACE(d._vf_fingerprint, '.', '0'), ':', '0'), ' ', '0')))) AS _vf_probe
      FROM `_vf_new_1_duplicated_hash` AS d LIMIT 18446744073709551614
    ) AS d
    WHERE d._vf_probe = CRC32(CONCAT_WS('|',
      TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(f._vf_hash, '.', '0'), ':', '0'), ' ', '0'))))
      AND (d._vf_fingerprint = f._vf_hash) IS TRUE
  );

-- Add to hub_product the first row of each other new key (only if _vf_new_1_duplicated_hash has
-- rows)
INSERT INTO `main`.`hub_product` (`product_hk`, `product_code`, `record_source`, `load_date`)
WITH `ranked` AS (
  SELECT f.*,
    ROW_NUMBER() OVER (
      PARTITION BY f._vf_hash ORDER BY f.`product_code` IS NULL, f.`product_code`) AS _vf_place
  FROM `_vf_new_1` AS f
  WHERE f._vf_hash IS NOT NULL
    AND NOT EXISTS(
      SELECT 1
      FROM (
        SELECT t.`product_hk`,
          CRC32(CONCAT_WS('|',
            TRIM(TRAILING '0'
            FROM REPLACE(
              REPLACE(REPLACE(t.`product_hk`, '.', '0'), ':', '0'), ' ', '0')))) AS _vf_probe
        FROM `main`.`hub_product` AS t LIMIT 18446744073709551614
      ) AS t
      WHERE t._vf_probe = CRC32(CONCAT_WS('|',
        TRIM(
          TRAILING '0' FROM REPLACE(REPLACE(REPLACE(f._vf_hash, '.', '0'), ':', '0'), ' ', '0'))))
        AND (t.`product_hk` = f._vf_hash) IS TRUE
    )
    AND EXISTS(
      SELECT 1
      FROM (
        SELECT d.*,
          CRC32(CONCAT_WS('|',
            TRIM(TRAILING '0'
            FROM REPLACE(
              REPLACE(REPLACE(d._vf_fingerprint, '.', '0'), ':', '0'), ' ', '0')))) AS _vf_probe
        FROM `_vf_new_1_duplicated_hash` AS d LIMIT 18446744073709551614
      ) AS d
      WHERE d._vf_probe = CRC32(CONCAT_WS('|',
        TRIM(
          TRAILING '0' FROM REPLACE(REPLACE(REPLACE(f._vf_hash, '.', '0'), ':', '0'), ' ', '0'))))
        AND (d._vf_fingerprint = f._vf_hash) IS TRUE
    )
)
SELECT f._vf_hash AS `product_hk`, f.`product_code`,
  CAST('products.csv' AS CHAR) AS `record_source`,
  CAST('2025-02-28 23:00:00' AS DATETIME(6)) AS `load_date`
FROM `ranked` AS f
WHERE _vf_place = 1;

-- Count the rows read
SELECT COUNT(*) FROM `main`.`feed_products` AS f;
COMMIT;

-- link lnk_order_customer, declared at shop/models/shop.hdv:69
BEGIN;

-- Add the unknown record, if it is missing
INSERT INTO `main`.`lnk_order_customer` (
  `order_customer_hk`, `order_hk`, `customer_hk`, `record_source`, `load_date`)
SELECT CAST('00000000000000000000000000000000' AS CHAR) AS `order_customer_hk`,
  CAST('00000000000000000000000000000000' AS CHAR) AS `order_hk`,
  CAST('00000000000000000000000000000000' AS CHAR) AS `customer_hk`, 'UNKNOWN' AS `record_source`,
  CAST('2025-02-28 23:00:00' AS DATETIME(6)) AS `load_date`
WHERE NOT EXISTS(
  SELECT 1 FROM `main`.`lnk_order_customer` AS t
  WHERE t.`order_customer_hk` = CAST('00000000000000000000000000000000' AS CHAR)
);

-- Hash the rows of feed 'orders' whose business keys are not stored
CREATE TEMPORARY TABLE `_vf_new_1` AS
WITH `known_keys` AS (
  SELECT h1.`order_no` AS _vf_key_1, h2.`customer_no` AS _vf_key_2
  FROM `main`.`lnk_order_customer` AS p
  STRAIGHT_JOIN (
    SELECT h1.`order_hk`, h1.`order_no`,
      CRC32(CONCAT_WS('|',
        TRIM(TRAILING '0'
        FROM REPLACE(REPLACE(REPLACE(h1.`order_hk`, '.', '0'), ':', '0'), ' ', '0')))) AS _vf_probe
    FROM `main`.`hub_order` AS h1 LIMIT 18446744073709551614
  ) AS h1
    ON h1._vf_probe = CRC32(CONCAT_WS('|',
      TRIM(
        TRAILING '0' FROM REPLACE(REPLACE(REPLACE(p.`order_hk`, '.', '0'), ':', '0'), ' ', '0'))))
      AND (h1.`order_hk` = p.`order_hk`) IS TRUE
  STRAIGHT_JOIN (
    SELECT h2.`customer_hk`, h2.`customer_no`,
      CRC32(CONCAT_WS('|',
        TRIM(TRAILING '0'
        FROM REPLACE(
          REPLACE(REPLACE(h2.`customer_hk`, '.', '0'), ':', '0'), ' ', '0')))) AS _vf_probe
    FROM `main`.`hub_customer` AS h2 LIMIT 18446744073709551614
  ) AS h2
    ON h2._vf_probe = CRC32(CONCAT_WS('|',
      TRIM(TRAILING '0'
      FROM REPLACE(REPLACE(REPLACE(p.`customer_hk`, '.', '0'), ':', '0'), ' ', '0'))))
      AND (h2.`customer_hk` = p.`customer_hk`) IS TRUE
  WHERE h1.`order_hk` NOT IN (CAST('00000000000000000000000000000000' AS CHAR))
    AND h2.`customer_hk` NOT IN (CAST('00000000000000000000000000000000' AS CHAR))
),
`hashed_rows` AS (
  SELECT f.`order_no`, f.`customer_no`,
    MD5(CASE
      WHEN OCTET_LENGTH(f.`order_no`) = CHAR_LENGTH(f.`order_no`) AND ASCII(f.`order_no`) > 32
        AND ASCII(RIGHT(f.`order_no`, 1)) > 32
        THEN UPPER(f.`order_no`)
      WHEN f.`order_no` <> ''
        THEN NULLIF(CAST(UPPER(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(
          REGEXP_REPLACE(f.`order_no`, '^[\\x00-\\x20]+|[\\x00-\\x20]+\\z', ''), 'ß', 'SS'),
          'ŉ', 'ʼN'),
          'ǰ', 'J̌'),
          'ΐ', 'Ϊ́'),
          'ΰ', 'Ϋ́'),
          'և', 'ԵՒ'),
          'ẖ', 'H̱'),
          'ẗ', 'T̈'),
          'ẘ', 'W̊'),
          'ẙ', 'Y̊'),
          'ẚ', 'Aʾ'),
          'ὐ', 'Υ̓'),
          'ὒ', 'Υ̓̀'),
          'ὔ', 'Υ̓́'),
          'ὖ', 'Υ̓͂'),
          'ᾀ', 'ἈΙ'),
          'ᾁ', 'ἉΙ'),
          'ᾂ', 'ἊΙ'),
          'ᾃ', 'ἋΙ'),
          'ᾄ', 'ἌΙ'),
          'ᾅ', 'ἍΙ'),
          'ᾆ', 'ἎΙ'),
          'ᾇ', 'ἏΙ'),
          'ᾈ', 'ἈΙ'),
          'ᾉ', 'ἉΙ'),
          'ᾊ', 'ἊΙ'),
          'ᾋ', 'ἋΙ'),
          'ᾌ', 'ἌΙ'),
          'ᾍ', 'ἍΙ'),
          'ᾎ', 'ἎΙ'),
          'ᾏ', 'ἏΙ'),
          'ᾐ', 'ἨΙ'),
          'ᾑ', 'ἩΙ'),
          'ᾒ', 'ἪΙ'),
          'ᾓ', 'ἫΙ'),
          'ᾔ', 'ἬΙ'),
          'ᾕ', 'ἭΙ'),
          'ᾖ', 'ἮΙ'),
          'ᾗ', 'ἯΙ'),
          'ᾘ', 'ἨΙ'),
          'ᾙ', 'ἩΙ'),
          'ᾚ', 'ἪΙ'),
          'ᾛ', 'ἫΙ'),
          'ᾜ', 'ἬΙ'),
          'ᾝ', 'ἭΙ'),
          'ᾞ', 'ἮΙ'),
          'ᾟ', 'ἯΙ'),
          'ᾠ', 'ὨΙ'),
          'ᾡ', 'ὩΙ'),
          'ᾢ', 'ὪΙ'),
          'ᾣ', 'ὫΙ'),
          'ᾤ', 'ὬΙ'),
          'ᾥ', 'ὭΙ'),
          'ᾦ', 'ὮΙ'),
          'ᾧ', 'ὯΙ'),
          'ᾨ', 'ὨΙ'),
          'ᾩ', 'ὩΙ'),
          'ᾪ', 'ὪΙ'),
          'ᾫ', 'ὫΙ'),
          'ᾬ', 'ὬΙ'),
          'ᾭ', 'ὭΙ'),
          'ᾮ', 'ὮΙ'),
          'ᾯ', 'ὯΙ'),
          'ᾲ', 'ᾺΙ'),
          'ᾳ', 'ΑΙ'),
          'ᾴ', 'ΆΙ'),
          'ᾶ', 'Α͂'),
          'ᾷ', 'Α͂Ι'),
          'ᾼ', 'ΑΙ'),
          'ῂ', 'ῊΙ'),
          'ῃ', 'ΗΙ'),
          'ῄ', 'ΉΙ'),
          'ῆ', 'Η͂'),
          'ῇ', 'Η͂Ι'),
          'ῌ', 'ΗΙ'),
          'ῒ', 'Ϊ̀'),
          'ΐ', 'Ϊ́'),
          'ῖ', 'Ι͂'),
          'ῗ', 'Ϊ͂'),
          'ῢ', 'Ϋ̀'),
          'ΰ', 'Ϋ́'),
          'ῤ', 'Ρ̓'),
          'ῦ', 'Υ͂'),
          'ῧ', 'Ϋ͂'),
          'ῲ', 'ῺΙ'),
          'ῳ', 'ΩΙ'),
          'ῴ', 'ΏΙ'),
          'ῶ', 'Ω͂'),
          'ῷ', 'Ω͂Ι'),
          'ῼ', 'ΩΙ'),
          'ﬀ', 'FF'),
          'ﬁ', 'FI'),
          'ﬂ', 'FL'),
          'ﬃ', 'FFI'),
          'ﬄ', 'FFL'),
          'ﬅ', 'ST'),
          'ﬆ', 'ST'),
          'ﬓ', 'ՄՆ'),
          'ﬔ', 'ՄԵ'),
          'ﬕ', 'ՄԻ'),
          'ﬖ', 'ՎՆ'),
          'ﬗ', 'ՄԽ') COLLATE utf8mb4_uca1400_as_cs) AS CHAR),
          '')
      ELSE '^^'
    END) AS _vf_hub_1,
    CASE
      WHEN ASCII(f.`order_no`) > 32 THEN FALSE
      ELSE COALESCE(REGEXP_REPLACE(f.`order_no`, '^[\\x00-\\x20]+|[\\x00-\\x20]+\\z', ''), '') = ''
    END AS _vf_hub_1_keyless,
    MD5(CASE
      WHEN OCTET_LENGTH(f.`customer_no`) = CHAR_LENGTH(f.`customer_no`)
        AND ASCII(f.`customer_no`) > 32 AND ASCII(RIGHT(f.`customer_no`, 1)) > 32
        THEN UPPER(f.`customer_no`)
      WHEN f.`customer_no` <> ''
        THEN NULLIF(CAST(UPPER(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(
          REGEXP_REPLACE(f.`customer_no`, '^[\\x00-\\x20]+|[\\x00-\\x20]+\\z', ''), 'ß', 'SS'),
          'ŉ', 'ʼN'),
          'ǰ', 'J̌'),
          'ΐ', 'Ϊ́'),
          'ΰ', 'Ϋ́'),
          'և', 'ԵՒ'),
          'ẖ', 'H̱'),
          'ẗ', 'T̈'),
          'ẘ', 'W̊'),
          'ẙ', 'Y̊'),
          'ẚ', 'Aʾ'),
          'ὐ', 'Υ̓'),
          'ὒ', 'Υ̓̀'),
          'ὔ', 'Υ̓́'),
          'ὖ', 'Υ̓͂'),
          'ᾀ', 'ἈΙ'),
          'ᾁ', 'ἉΙ'),
          'ᾂ', 'ἊΙ'),
          'ᾃ', 'ἋΙ'),
          'ᾄ', 'ἌΙ'),
          'ᾅ', 'ἍΙ'),
          'ᾆ', 'ἎΙ'),
          'ᾇ', 'ἏΙ'),
          'ᾈ', 'ἈΙ'),
          'ᾉ', 'ἉΙ'),
          'ᾊ', 'ἊΙ'),
          'ᾋ', 'ἋΙ'),
          'ᾌ', 'ἌΙ'),
          'ᾍ', 'ἍΙ'),
          'ᾎ', 'ἎΙ'),
          'ᾏ', 'ἏΙ'),
          'ᾐ', 'ἨΙ'),
          'ᾑ', 'ἩΙ'),
          'ᾒ', 'ἪΙ'),
          'ᾓ', 'ἫΙ'),
          'ᾔ', 'ἬΙ'),
          'ᾕ', 'ἭΙ'),
          'ᾖ', 'ἮΙ'),
          'ᾗ', 'ἯΙ'),
          'ᾘ', 'ἨΙ'),
          'ᾙ', 'ἩΙ'),
          'ᾚ', 'ἪΙ'),
          'ᾛ', 'ἫΙ'),
          'ᾜ', 'ἬΙ'),
          'ᾝ', 'ἭΙ'),
          'ᾞ', 'ἮΙ'),
          'ᾟ', 'ἯΙ'),
          'ᾠ', 'ὨΙ'),
          'ᾡ', 'ὩΙ'),
          'ᾢ', 'ὪΙ'),
          'ᾣ', 'ὫΙ'),
          'ᾤ', 'ὬΙ'),
          'ᾥ', 'ὭΙ'),
          'ᾦ', 'ὮΙ'),
          'ᾧ', 'ὯΙ'),
          'ᾨ', 'ὨΙ'),
          'ᾩ', 'ὩΙ'),
          'ᾪ', 'ὪΙ'),
          'ᾫ', 'ὫΙ'),
          'ᾬ', 'ὬΙ'),
          'ᾭ', 'ὭΙ'),
          'ᾮ', 'ὮΙ'),
          'ᾯ', 'ὯΙ'),
          'ᾲ', 'ᾺΙ'),
          'ᾳ', 'ΑΙ'),
          'ᾴ', 'ΆΙ'),
          'ᾶ', 'Α͂'),
          'ᾷ', 'Α͂Ι'),
          'ᾼ', 'ΑΙ'),
          'ῂ', 'ῊΙ'),
          'ῃ', 'ΗΙ'),
          'ῄ', 'ΉΙ'),
          'ῆ', 'Η͂'),
          'ῇ', 'Η͂Ι'),
          'ῌ', 'ΗΙ'),
          'ῒ', 'Ϊ̀'),
          'ΐ', 'Ϊ́'),
          'ῖ', 'Ι͂'),
          'ῗ', 'Ϊ͂'),
          'ῢ', 'Ϋ̀'),
          'ΰ', 'Ϋ́'),
          'ῤ', 'Ρ̓'),
          'ῦ', 'Υ͂'),
          'ῧ', 'Ϋ͂'),
          'ῲ', 'ῺΙ'),
          'ῳ', 'ΩΙ'),
          'ῴ', 'ΏΙ'),
          'ῶ', 'Ω͂'),
          'ῷ', 'Ω͂Ι'),
          'ῼ', 'ΩΙ'),
          'ﬀ', 'FF'),
          'ﬁ', 'FI'),
          'ﬂ', 'FL'),
          'ﬃ', 'FFI'),
          'ﬄ', 'FFL'),
          'ﬅ', 'ST'),
          'ﬆ', 'ST'),
          'ﬓ', 'ՄՆ'),
          'ﬔ', 'ՄԵ'),
          'ﬕ', 'ՄԻ'),
          'ﬖ', 'ՎՆ'),
          'ﬗ', 'ՄԽ') COLLATE utf8mb4_uca1400_as_cs) AS CHAR),
          '')
      ELSE '^^'
    END) AS _vf_hub_2,
    CASE
      WHEN ASCII(f.`customer_no`) > 32 THEN FALSE
      ELSE COALESCE(
        REGEXP_REPLACE(f.`customer_no`, '^[\\x00-\\x20]+|[\\x00-\\x20]+\\z', ''), '') = ''
    END AS _vf_hub_2_keyless
  FROM `main`.`feed_orders` AS f
  WHERE NOT EXISTS(
    SELECT 1
    FROM (
      SELECT k.*,
        CRC32(CONCAT_WS('|',
          TRIM(
            TRAILING '0' FROM REPLACE(REPLACE(REPLACE(k._vf_key_1, '.', '0'), ':', '0'), ' ', '0')),
          TRIM(TRAILING '0'
          FROM REPLACE(REPLACE(REPLACE(k._vf_key_2, '.', '0'), ':', '0'), ' ', '0')))) AS _vf_probe
      FROM `known_keys` AS k LIMIT 18446744073709551614
    ) AS k
    WHERE k._vf_probe = CRC32(CONCAT_WS('|',
      TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(f.`order_no`, '.', '0'), ':', '0'), ' ', '0')),
      TRIM(TRAILING '0'
      FROM REPLACE(REPLACE(REPLACE(f.`customer_no`, '.', '0'), ':', '0'), ' ', '0'))))
      AND (f.`order_no` = k._vf_key_1 AND f.`customer_no` = k._vf_key_2) IS TRUE
  )
  LIMIT 18446744073709551614
)
SELECT f.*,
  MD5(NULLIF(CONCAT_WS(
    '||', COALESCE(UPPER(f._vf_hub_1), '^^'), COALESCE(UPPER(f._vf_hub_2), '^^')),
    '')) AS _vf_hash
FROM `hashed_rows` AS f;

-- Find the hash keys that have several rows (this and the next 1 only if _vf_new_1 has rows)
CREATE TEMPORARY TABLE `_vf_new_1_duplicated_hash` AS
WITH `compared` AS (SELECT f._vf_hash AS _vf_fingerprint FROM `_vf_new_1` AS f)
SELECT _vf_fingerprint FROM `compared` AS v
GROUP BY _vf_fingerprint HAVING COUNT(*) > 1;

-- Add to lnk_order_customer the new keys that have one row
INSERT INTO `main`.`lnk_order_customer` (
  `order_customer_hk`, `order_hk`, `customer_hk`, `record_source`, `load_date`)
SELECT f._vf_hash AS `order_customer_hk`,
  CASE
    WHEN f._vf_hub_1_keyless THEN CAST('00000000000000000000000000000000' AS CHAR)
    ELSE f._vf_hub_1
  END AS `order_hk`,
  CASE
    WHEN f._vf_hub_2_keyless THEN CAST('00000000000000000000000000000000' AS CHAR)
    ELSE f._vf_hub_2
  END AS `customer_hk`,
  CAST('shop.orders' AS CHAR) AS `record_source`,
  CAST('2025-02-28 23:00:00' AS DATETIME(6)) AS `load_date`
FROM `_vf_new_1` AS f
WHERE NOT EXISTS(
  SELECT 1
  FROM (
    SELECT t.`order_customer_hk`,
      CRC32(CONCAT_WS('|',
        TRIM(TRAILING '0'
        FROM REPLACE(
          REPLACE(REPLACE(t.`order_customer_hk`, '.', '0'), ':', '0'), ' ', '0')))) AS _vf_probe
    FROM `main`.`lnk_order_customer` AS t LIMIT 18446744073709551614
  ) AS t
  WHERE t._vf_probe = CRC32(CONCAT_WS('|',
    TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(f._vf_hash, '.', '0'), ':', '0'), ' ', '0'))))
    AND (t.`order_customer_hk` = f._vf_hash) IS TRUE
)
  AND NOT EXISTS(
    SELECT 1
    FROM (
      SELECT d.*,
        CRC32(CONCAT_WS('|',
          TRIM(TRAILING '0'
          FROM REPLACE(
            REPLACE(REPLACE(d._vf_fingerprint, '.', '0'), ':', '0'), ' ', '0')))) AS _vf_probe
      FROM `_vf_new_1_duplicated_hash` AS d LIMIT 18446744073709551614
    ) AS d
    WHERE d._vf_probe = CRC32(CONCAT_WS('|',
      TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(f._vf_hash, '.', '0'), ':', '0'), ' ', '0'))))
      AND (d._vf_fingerprint = f._vf_hash) IS TRUE
  );

-- Add to lnk_order_customer the first row of each other new key (only if _vf_new_1_duplicated_hash
-- has rows)
INSERT INTO `main`.`lnk_order_customer` (
  `order_customer_hk`, `order_hk`, `customer_hk`, `record_source`, `load_date`)
WITH `ranked` AS (
  SELECT f.*,
    ROW_NUMBER() OVER (
      PARTITION BY f._vf_hash
      ORDER BY f.`order_no` IS NULL, f.`order_no`, f.`customer_no` IS NULL,
        f.`customer_no`) AS _vf_place
  FROM `_vf_new_1` AS f
  WHERE NOT EXISTS(
    SELECT 1
    FROM (
      SELECT t.`order_customer_hk`,
        CRC32(CONCAT_WS('|',
          TRIM(TRAILING '0'
          FROM REPLACE(
            REPLACE(REPLACE(t.`order_customer_hk`, '.', '0'), ':', '0'), ' ', '0')))) AS _vf_probe
      FROM `main`.`lnk_order_customer` AS t LIMIT 18446744073709551614
    ) AS t
    WHERE t._vf_probe = CRC32(CONCAT_WS('|',
      TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(f._vf_hash, '.', '0'), ':', '0'), ' ', '0'))))
      AND (t.`order_customer_hk` = f._vf_hash) IS TRUE
  )
    AND EXISTS(
      SELECT 1
      FROM (
        SELECT d.*,
          CRC32(CONCAT_WS('|',
            TRIM(TRAILING '0'
            FROM REPLACE(
              REPLACE(REPLACE(d._vf_fingerprint, '.', '0'), ':', '0'), ' ', '0')))) AS _vf_probe
        FROM `_vf_new_1_duplicated_hash` AS d LIMIT 18446744073709551614
      ) AS d
      WHERE d._vf_probe = CRC32(CONCAT_WS('|',
        TRIM(
          TRAILING '0' FROM REPLACE(REPLACE(REPLACE(f._vf_hash, '.', '0'), ':', '0'), ' ', '0'))))
        AND (d._vf_fingerprint = f._vf_hash) IS TRUE
    )
)
SELECT f._vf_hash AS `order_customer_hk`,
  CASE
    WHEN f._vf_hub_1_keyless THEN CAST('00000000000000000000000000000000' AS CHAR)
    ELSE f._vf_hub_1
  END AS `order_hk`,
  CASE
    WHEN f._vf_hub_2_keyless THEN CAST('00000000000000000000000000000000' AS CHAR)
    ELSE f._vf_hub_2
  END AS `customer_hk`,
  CAST('shop.orders' AS CHAR) AS `record_source`,
  CAST('2025-02-28 23:00:00' AS DATETIME(6)) AS `load_date`
FROM `ranked` AS f
WHERE _vf_place = 1;

-- Count the rows read
SELECT COUNT(*) FROM `main`.`feed_orders` AS f;
COMMIT;

-- link lnk_order_line, declared at shop/models/shop.hdv:104
BEGIN;

-- Add the unknown record, if it is missing
INSERT INTO `main`.`lnk_order_line` (
  `order_line_hk`, `order_hk`, `product_hk`, `record_source`, `load_date`)
SELECT CAST('00000000000000000000000000000000' AS CHAR) AS `order_line_hk`,
  CAST('00000000000000000000000000000000' AS CHAR) AS `order_hk`,
  CAST('00000000000000000000000000000000' AS CHAR) AS `product_hk`, 'UNKNOWN' AS `record_source`,
  CAST('2025-02-28 23:00:00' AS DATETIME(6)) AS `load_date`
WHERE NOT EXISTS(
  SELECT 1 FROM `main`.`lnk_order_line` AS t
  WHERE t.`order_line_hk` = CAST('00000000000000000000000000000000' AS CHAR)
);

-- Hash the rows of feed 'order_lines' whose business keys are not stored
CREATE TEMPORARY TABLE `_vf_new_1` AS
WITH `known_keys` AS (
  SELECT h1.`order_no` AS _vf_key_1, h2.`product_code` AS _vf_key_2, p.`line_no` AS _vf_key_3
  FROM `main`.`lnk_order_line` AS p
  STRAIGHT_JOIN (
    SELECT h1.`order_hk`, h1.`order_no`,
      CRC32(CONCAT_WS('|',
        TRIM(TRAILING '0'
        FROM REPLACE(REPLACE(REPLACE(h1.`order_hk`, '.', '0'), ':', '0'), ' ', '0')))) AS _vf_probe
    FROM `main`.`hub_order` AS h1 LIMIT 18446744073709551614
  ) AS h1
    ON h1._vf_probe = CRC32(CONCAT_WS('|',
      TRIM(
        TRAILING '0' FROM REPLACE(REPLACE(REPLACE(p.`order_hk`, '.', '0'), ':', '0'), ' ', '0'))))
      AND (h1.`order_hk` = p.`order_hk`) IS TRUE
  STRAIGHT_JOIN (
    SELECT h2.`product_hk`, h2.`product_code`,
      CRC32(CONCAT_WS('|',
        TRIM(TRAILING '0'
        FROM REPLACE(
          REPLACE(REPLACE(h2.`product_hk`, '.', '0'), ':', '0'), ' ', '0')))) AS _vf_probe
    FROM `main`.`hub_product` AS h2 LIMIT 18446744073709551614
  ) AS h2
    ON h2._vf_probe = CRC32(CONCAT_WS('|',
      TRIM(
        TRAILING '0' FROM REPLACE(REPLACE(REPLACE(p.`product_hk`, '.', '0'), ':', '0'), ' ', '0'))))
      AND (h2.`product_hk` = p.`product_hk`) IS TRUE
  WHERE h1.`order_hk` NOT IN (CAST('00000000000000000000000000000000' AS CHAR))
    AND h2.`product_hk` NOT IN (CAST('00000000000000000000000000000000' AS CHAR))
),
`hashed_rows` AS (
  SELECT f.`order_no`, f.`product_code`, f.`line_no`,
    MD5(CASE
      WHEN OCTET_LENGTH(f.`order_no`) = CHAR_LENGTH(f.`order_no`) AND ASCII(f.`order_no`) > 32
        AND ASCII(RIGHT(f.`order_no`, 1)) > 32
        THEN UPPER(f.`order_no`)
      WHEN f.`order_no` <> ''
        THEN NULLIF(CAST(UPPER(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(
          REGEXP_REPLACE(f.`order_no`, '^[\\x00-\\x20]+|[\\x00-\\x20]+\\z', ''), 'ß', 'SS'),
          'ŉ', 'ʼN'),
          'ǰ', 'J̌'),
          'ΐ', 'Ϊ́'),
          'ΰ', 'Ϋ́'),
          'և', 'ԵՒ'),
          'ẖ', 'H̱'),
          'ẗ', 'T̈'),
          'ẘ', 'W̊'),
          'ẙ', 'Y̊'),
          'ẚ', 'Aʾ'),
          'ὐ', 'Υ̓'),
          'ὒ', 'Υ̓̀'),
          'ὔ', 'Υ̓́'),
          'ὖ', 'Υ̓͂'),
          'ᾀ', 'ἈΙ'),
          'ᾁ', 'ἉΙ'),
          'ᾂ', 'ἊΙ'),
          'ᾃ', 'ἋΙ'),
          'ᾄ', 'ἌΙ'),
          'ᾅ', 'ἍΙ'),
          'ᾆ', 'ἎΙ'),
          'ᾇ', 'ἏΙ'),
          'ᾈ', 'ἈΙ'),
          'ᾉ', 'ἉΙ'),
          'ᾊ', 'ἊΙ'),
          'ᾋ', 'ἋΙ'),
          'ᾌ', 'ἌΙ'),
          'ᾍ', 'ἍΙ'),
          'ᾎ', 'ἎΙ'),
          'ᾏ', 'ἏΙ'),
          'ᾐ', 'ἨΙ'),
          'ᾑ', 'ἩΙ'),
          'ᾒ', 'ἪΙ'),
          'ᾓ', 'ἫΙ'),
          'ᾔ', 'ἬΙ'),
          'ᾕ', 'ἭΙ'),
          'ᾖ', 'ἮΙ'),
          'ᾗ', 'ἯΙ'),
          'ᾘ', 'ἨΙ'),
          'ᾙ', 'ἩΙ'),
          'ᾚ', 'ἪΙ'),
          'ᾛ', 'ἫΙ'),
          'ᾜ', 'ἬΙ'),
          'ᾝ', 'ἭΙ'),
          'ᾞ', 'ἮΙ'),
          'ᾟ', 'ἯΙ'),
          'ᾠ', 'ὨΙ'),
          'ᾡ', 'ὩΙ'),
          'ᾢ', 'ὪΙ'),
          'ᾣ', 'ὫΙ'),
          'ᾤ', 'ὬΙ'),
          'ᾥ', 'ὭΙ'),
          'ᾦ', 'ὮΙ'),
          'ᾧ', 'ὯΙ'),
          'ᾨ', 'ὨΙ'),
          'ᾩ', 'ὩΙ'),
          'ᾪ', 'ὪΙ'),
          'ᾫ', 'ὫΙ'),
          'ᾬ', 'ὬΙ'),
          'ᾭ', 'ὭΙ'),
          'ᾮ', 'ὮΙ'),
          'ᾯ', 'ὯΙ'),
          'ᾲ', 'ᾺΙ'),
          'ᾳ', 'ΑΙ'),
          'ᾴ', 'ΆΙ'),
          'ᾶ', 'Α͂'),
          'ᾷ', 'Α͂Ι'),
          'ᾼ', 'ΑΙ'),
          'ῂ', 'ῊΙ'),
          'ῃ', 'ΗΙ'),
          'ῄ', 'ΉΙ'),
          'ῆ', 'Η͂'),
          'ῇ', 'Η͂Ι'),
          'ῌ', 'ΗΙ'),
          'ῒ', 'Ϊ̀'),
          'ΐ', 'Ϊ́'),
          'ῖ', 'Ι͂'),
          'ῗ', 'Ϊ͂'),
          'ῢ', 'Ϋ̀'),
          'ΰ', 'Ϋ́'),
          'ῤ', 'Ρ̓'),
          'ῦ', 'Υ͂'),
          'ῧ', 'Ϋ͂'),
          'ῲ', 'ῺΙ'),
          'ῳ', 'ΩΙ'),
          'ῴ', 'ΏΙ'),
          'ῶ', 'Ω͂'),
          'ῷ', 'Ω͂Ι'),
          'ῼ', 'ΩΙ'),
          'ﬀ', 'FF'),
          'ﬁ', 'FI'),
          'ﬂ', 'FL'),
          'ﬃ', 'FFI'),
          'ﬄ', 'FFL'),
          'ﬅ', 'ST'),
          'ﬆ', 'ST'),
          'ﬓ', 'ՄՆ'),
          'ﬔ', 'ՄԵ'),
          'ﬕ', 'ՄԻ'),
          'ﬖ', 'ՎՆ'),
          'ﬗ', 'ՄԽ') COLLATE utf8mb4_uca1400_as_cs) AS CHAR),
          '')
      ELSE '^^'
    END) AS _vf_hub_1,
    CASE
      WHEN ASCII(f.`order_no`) > 32 THEN FALSE
      ELSE COALESCE(REGEXP_REPLACE(f.`order_no`, '^[\\x00-\\x20]+|[\\x00-\\x20]+\\z', ''), '') = ''
    END AS _vf_hub_1_keyless,
    MD5(CASE
      WHEN OCTET_LENGTH(f.`product_code`) = CHAR_LENGTH(f.`product_code`)
        AND ASCII(f.`product_code`) > 32 AND ASCII(RIGHT(f.`product_code`, 1)) > 32
        THEN UPPER(f.`product_code`)
      WHEN f.`product_code` <> ''
        THEN NULLIF(CAST(UPPER(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(
          REGEXP_REPLACE(f.`product_code`, '^[\\x00-\\x20]+|[\\x00-\\x20]+\\z', ''), 'ß', 'SS'),
          'ŉ', 'ʼN'),
          'ǰ', 'J̌'),
          'ΐ', 'Ϊ́'),
          'ΰ', 'Ϋ́'),
          'և', 'ԵՒ'),
          'ẖ', 'H̱'),
          'ẗ', 'T̈'),
          'ẘ', 'W̊'),
          'ẙ', 'Y̊'),
          'ẚ', 'Aʾ'),
          'ὐ', 'Υ̓'),
          'ὒ', 'Υ̓̀'),
          'ὔ', 'Υ̓́'),
          'ὖ', 'Υ̓͂'),
          'ᾀ', 'ἈΙ'),
          'ᾁ', 'ἉΙ'),
          'ᾂ', 'ἊΙ'),
          'ᾃ', 'ἋΙ'),
          'ᾄ', 'ἌΙ'),
          'ᾅ', 'ἍΙ'),
          'ᾆ', 'ἎΙ'),
          'ᾇ', 'ἏΙ'),
          'ᾈ', 'ἈΙ'),
          'ᾉ', 'ἉΙ'),
          'ᾊ', 'ἊΙ'),
          'ᾋ', 'ἋΙ'),
          'ᾌ', 'ἌΙ'),
          'ᾍ', 'ἍΙ'),
          'ᾎ', 'ἎΙ'),
          'ᾏ', 'ἏΙ'),
          'ᾐ', 'ἨΙ'),
          'ᾑ', 'ἩΙ'),
          'ᾒ', 'ἪΙ'),
          'ᾓ', 'ἫΙ'),
          'ᾔ', 'ἬΙ'),
          'ᾕ', 'ἭΙ'),
          'ᾖ', 'ἮΙ'),
          'ᾗ', 'ἯΙ'),
          'ᾘ', 'ἨΙ'),
          'ᾙ', 'ἩΙ'),
          'ᾚ', 'ἪΙ'),
          'ᾛ', 'ἫΙ'),
          'ᾜ', 'ἬΙ'),
          'ᾝ', 'ἭΙ'),
          'ᾞ', 'ἮΙ'),
          'ᾟ', 'ἯΙ'),
          'ᾠ', 'ὨΙ'),
          'ᾡ', 'ὩΙ'),
          'ᾢ', 'ὪΙ'),
          'ᾣ', 'ὫΙ'),
          'ᾤ', 'ὬΙ'),
          'ᾥ', 'ὭΙ'),
          'ᾦ', 'ὮΙ'),
          'ᾧ', 'ὯΙ'),
          'ᾨ', 'ὨΙ'),
          'ᾩ', 'ὩΙ'),
          'ᾪ', 'ὪΙ'),
          'ᾫ', 'ὫΙ'),
          'ᾬ', 'ὬΙ'),
          'ᾭ', 'ὭΙ'),
          'ᾮ', 'ὮΙ'),
          'ᾯ', 'ὯΙ'),
          'ᾲ', 'ᾺΙ'),
          'ᾳ', 'ΑΙ'),
          'ᾴ', 'ΆΙ'),
          'ᾶ', 'Α͂'),
          'ᾷ', 'Α͂Ι'),
          'ᾼ', 'ΑΙ'),
          'ῂ', 'ῊΙ'),
          'ῃ', 'ΗΙ'),
          'ῄ', 'ΉΙ'),
          'ῆ', 'Η͂'),
          'ῇ', 'Η͂Ι'),
          'ῌ', 'ΗΙ'),
          'ῒ', 'Ϊ̀'),
          'ΐ', 'Ϊ́'),
          'ῖ', 'Ι͂'),
          'ῗ', 'Ϊ͂'),
          'ῢ', 'Ϋ̀'),
          'ΰ', 'Ϋ́'),
          'ῤ', 'Ρ̓'),
          'ῦ', 'Υ͂'),
          'ῧ', 'Ϋ͂'),
          'ῲ', 'ῺΙ'),
          'ῳ', 'ΩΙ'),
          'ῴ', 'ΏΙ'),
          'ῶ', 'Ω͂'),
          'ῷ', 'Ω͂Ι'),
          'ῼ', 'ΩΙ'),
          'ﬀ', 'FF'),
          'ﬁ', 'FI'),
          'ﬂ', 'FL'),
          'ﬃ', 'FFI'),
          'ﬄ', 'FFL'),
          'ﬅ', 'ST'),
          'ﬆ', 'ST'),
          'ﬓ', 'ՄՆ'),
          'ﬔ', 'ՄԵ'),
          'ﬕ', 'ՄԻ'),
          'ﬖ', 'ՎՆ'),
          'ﬗ', 'ՄԽ') COLLATE utf8mb4_uca1400_as_cs) AS CHAR),
          '')
      ELSE '^^'
    END) AS _vf_hub_2,
    CASE
      WHEN ASCII(f.`product_code`) > 32 THEN FALSE
      ELSE COALESCE(
        REGEXP_REPLACE(f.`product_code`, '^[\\x00-\\x20]+|[\\x00-\\x20]+\\z', ''), '') = ''
    END AS _vf_hub_2_keyless
  FROM `main`.`feed_order_lines` AS f
  WHERE NOT EXISTS(
    SELECT 1
    FROM (
      SELECT k.*,
        CRC32(CONCAT_WS('|',
          TRIM(
            TRAILING '0' FROM REPLACE(REPLACE(REPLACE(k._vf_key_1, '.', '0'), ':', '0'), ' ', '0')),
          TRIM(
            TRAILING '0' FROM REPLACE(REPLACE(REPLACE(k._vf_key_2, '.', '0'), ':', '0'), ' ', '0')),
          TRIM(TRAILING '0'
          FROM REPLACE(REPLACE(REPLACE(k._vf_key_3, '.', '0'), ':', '0'), ' ', '0')))) AS _vf_probe
      FROM `known_keys` AS k LIMIT 18446744073709551614
    ) AS k
    WHERE k._vf_probe = CRC32(CONCAT_WS('|',
      TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(f.`order_no`, '.', '0'), ':', '0'), ' ', '0')),
      TRIM(TRAILING '0'
      FROM REPLACE(REPLACE(REPLACE(f.`product_code`, '.', '0'), ':', '0'), ' ', '0')),
      TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(f.`line_no`, '.', '0'), ':', '0'), ' ', '0'))))
      AND (f.`order_no` = k._vf_key_1 AND f.`product_code` = k._vf_key_2
        AND f.`line_no` = k._vf_key_3) IS TRUE
  )
  LIMIT 18446744073709551614
)
SELECT f.*,
  MD5(NULLIF(CONCAT_WS('||', COALESCE(UPPER(f._vf_hub_1), '^^'), COALESCE(UPPER(f._vf_hub_2), '^^'),
    COALESCE(CAST(f.`line_no` AS CHAR), '^^')),
    '')) AS _vf_hash
FROM `hashed_rows` AS f;

-- Find the hash keys that have several rows (this and the next 1 only if _vf_new_1 has rows)
CREATE TEMPORARY TABLE `_vf_new_1_duplicated_hash` AS
WITH `compared` AS (SELECT f._vf_hash AS _vf_fingerprint FROM `_vf_new_1` AS f)
SELECT _vf_fingerprint FROM `compared` AS v
GROUP BY _vf_fingerprint HAVING COUNT(*) > 1;

-- Add to lnk_order_line the new keys that have one row
INSERT INTO `main`.`lnk_order_line` (
  `order_line_hk`, `order_hk`, `product_hk`, `line_no`, `record_source`, `load_date`)
SELECT f._vf_hash AS `order_line_hk`,
  CASE
    WHEN f._vf_hub_1_keyless THEN CAST('00000000000000000000000000000000' AS CHAR)
    ELSE f._vf_hub_1
  END AS `order_hk`,
  CASE
    WHEN f._vf_hub_2_keyless THEN CAST('00000000000000000000000000000000' AS CHAR)
    ELSE f._vf_hub_2
  END AS `product_hk`,
  f.`line_no`, CAST('shop.order_lines' AS CHAR) AS `record_source`,
  CAST('2025-02-28 23:00:00' AS DATETIME(6)) AS `load_date`
FROM `_vf_new_1` AS f
WHERE NOT EXISTS(
  SELECT 1
  FROM (
    SELECT t.`order_line_hk`,
      CRC32(CONCAT_WS('|',
        TRIM(TRAILING '0'
        FROM REPLACE(
          REPLACE(REPLACE(t.`order_line_hk`, '.', '0'), ':', '0'), ' ', '0')))) AS _vf_probe
    FROM `main`.`lnk_order_line` AS t LIMIT 18446744073709551614
  ) AS t
  WHERE t._vf_probe = CRC32(CONCAT_WS('|',
    TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(f._vf_hash, '.', '0'), ':', '0'), ' ', '0'))))
    AND (t.`order_line_hk` = f._vf_hash) IS TRUE
)
  AND NOT EXISTS(
    SELECT 1
    FROM (
      SELECT d.*,
        CRC32(CONCAT_WS('|',
          TRIM(TRAILING '0'
          FROM REPLACE(
            REPLACE(REPLACE(d._vf_fingerprint, '.', '0'), ':', '0'), ' ', '0')))) AS _vf_probe
      FROM `_vf_new_1_duplicated_hash` AS d LIMIT 18446744073709551614
    ) AS d
    WHERE d._vf_probe = CRC32(CONCAT_WS('|',
      TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(f._vf_hash, '.', '0'), ':', '0'), ' ', '0'))))
      AND (d._vf_fingerprint = f._vf_hash) IS TRUE
  );

-- Add to lnk_order_line the first row of each other new key (only if _vf_new_1_duplicated_hash has
-- rows)
INSERT INTO `main`.`lnk_order_line` (
  `order_line_hk`, `order_hk`, `product_hk`, `line_no`, `record_source`, `load_date`)
WITH `ranked` AS (
  SELECT f.*,
    ROW_NUMBER() OVER (
      PARTITION BY f._vf_hash
      ORDER BY f.`order_no` IS NULL, f.`order_no`, f.`product_code` IS NULL, f.`product_code`,
        f.`line_no` IS NULL, f.`line_no`) AS _vf_place
  FROM `_vf_new_1` AS f
  WHERE NOT EXISTS(
    SELECT 1
    FROM (
      SELECT t.`order_line_hk`,
        CRC32(CONCAT_WS('|',
          TRIM(TRAILING '0'
          FROM REPLACE(
            REPLACE(REPLACE(t.`order_line_hk`, '.', '0'), ':', '0'), ' ', '0')))) AS _vf_probe
      FROM `main`.`lnk_order_line` AS t LIMIT 18446744073709551614
    ) AS t
    WHERE t._vf_probe = CRC32(CONCAT_WS('|',
      TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(f._vf_hash, '.', '0'), ':', '0'), ' ', '0'))))
      AND (t.`order_line_hk` = f._vf_hash) IS TRUE
  )
    AND EXISTS(
      SELECT 1
      FROM (
        SELECT d.*,
          CRC32(CONCAT_WS('|',
            TRIM(TRAILING '0'
            FROM REPLACE(
              REPLACE(REPLACE(d._vf_fingerprint, '.', '0'), ':', '0'), ' ', '0')))) AS _vf_probe
        FROM `_vf_new_1_duplicated_hash` AS d LIMIT 18446744073709551614
      ) AS d
      WHERE d._vf_probe = CRC32(CONCAT_WS('|',
        TRIM(
          TRAILING '0' FROM REPLACE(REPLACE(REPLACE(f._vf_hash, '.', '0'), ':', '0'), ' ', '0'))))
        AND (d._vf_fingerprint = f._vf_hash) IS TRUE
    )
)
SELECT f._vf_hash AS `order_line_hk`,
  CASE
    WHEN f._vf_hub_1_keyless THEN CAST('00000000000000000000000000000000' AS CHAR)
    ELSE f._vf_hub_1
  END AS `order_hk`,
  CASE
    WHEN f._vf_hub_2_keyless THEN CAST('00000000000000000000000000000000' AS CHAR)
    ELSE f._vf_hub_2
  END AS `product_hk`,
  f.`line_no`, CAST('shop.order_lines' AS CHAR) AS `record_source`,
  CAST('2025-02-28 23:00:00' AS DATETIME(6)) AS `load_date`
FROM `ranked` AS f
WHERE _vf_place = 1;

-- Count the rows read
SELECT COUNT(*) FROM `main`.`feed_order_lines` AS f;
COMMIT;

-- satellite sat_customer, declared at shop/models/shop.hdv:169
BEGIN;

-- Hash the rows of feed 'customers' that differ from their key's current row
CREATE TEMPORARY TABLE `_vf_differing` AS
WITH `last_changes` AS (
  SELECT `customer_hk` AS _vf_hash, MAX(`load_date`) AS _vf_date FROM `main`.`sat_customer`
  WHERE `load_date` > (SELECT MIN(`load_date`) FROM `main`.`sat_customer`)
  GROUP BY `customer_hk`
),
`current_rows` AS (
  SELECT s.`customer_hk` AS _vf_hash, s.`customer_name`, s.`segment`, s.`changed_at`
  FROM `main`.`sat_customer` AS s
  LEFT JOIN (
    SELECT n.*,
      CRC32(CONCAT_WS('|',
        TRIM(TRAILING '0'
        FROM REPLACE(REPLACE(REPLACE(n._vf_hash, '.', '0'), ':', '0'), ' ', '0')))) AS _vf_probe
    FROM `last_changes` AS n LIMIT 18446744073709551614
  ) AS n
    ON n._vf_probe = CRC32(CONCAT_WS('|',
      TRIM(TRAILING '0'
      FROM REPLACE(REPLACE(REPLACE(s.`customer_hk`, '.', '0'), ':', '0'), ' ', '0'))))
      AND (s.`customer_hk` = n._vf_hash) IS TRUE
  WHERE s.`load_date` >= COALESCE(n._vf_date, s.`load_date`)
),
`current_by_key` AS (
  SELECT p.`customer_no` AS _vf_key_1, c.`customer_name`, c.`segment`, c.`changed_at`
  FROM `main`.`hub_customer` AS p
  STRAIGHT_JOIN (
    SELECT c.*,
      CRC32(CONCAT_WS('|',
        TRIM(TRAILING '0'
        FROM REPLACE(REPLACE(REPLACE(c._vf_hash, '.', '0'), ':', '0'), ' ', '0')))) AS _vf_probe
    FROM `current_rows` AS c LIMIT 18446744073709551614
  ) AS c
    ON c._vf_probe = CRC32(CONCAT_WS('|',
      TRIM(TRAILING '0'
      FROM REPLACE(REPLACE(REPLACE(p.`customer_hk`, '.', '0'), ':', '0'), ' ', '0'))))
      AND (p.`customer_hk` = c._vf_hash) IS TRUE
  WHERE p.`customer_hk` NOT IN (CAST('00000000000000000000000000000000' AS CHAR))
)
SELECT f.`customer_no`, f.`customer_name`, f.`segment`, f.`changed_at`,
  CAST('2025-02-28 23:00:00' AS DATETIME(6)) AS _vf_date,
  MD5(CASE
    WHEN OCTET_LENGTH(f.`customer_no`) = CHAR_LENGTH(f.`customer_no`)
      AND ASCII(f.`customer_no`) > 32 AND ASCII(RIGHT(f.`customer_no`, 1)) > 32
      THEN UPPER(f.`customer_no`)
    WHEN f.`customer_no` <> ''
      THEN NULLIF(CAST(UPPER(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(
        REGEXP_REPLACE(f.`customer_no`, '^[\\x00-\\x20]+|[\\x00-\\x20]+\\z', ''), 'ß', 'SS'),
        'ŉ', 'ʼN'),
        'ǰ', 'J̌'),
        'ΐ', 'Ϊ́'),
        'ΰ', 'Ϋ́'),
        'և', 'ԵՒ'),
        'ẖ', 'H̱'),
        'ẗ', 'T̈'),
        'ẘ', 'W̊'),
        'ẙ', 'Y̊'),
        'ẚ', 'Aʾ'),
        'ὐ', 'Υ̓'),
        'ὒ', 'Υ̓̀'),
        'ὔ', 'Υ̓́'),
        'ὖ', 'Υ̓͂'),
        'ᾀ', 'ἈΙ'),
        'ᾁ', 'ἉΙ'),
        'ᾂ', 'ἊΙ'),
        'ᾃ', 'ἋΙ'),
        'ᾄ', 'ἌΙ'),
        'ᾅ', 'ἍΙ'),
        'ᾆ', 'ἎΙ'),
        'ᾇ', 'ἏΙ'),
        'ᾈ', 'ἈΙ'),
        'ᾉ', 'ἉΙ'),
        'ᾊ', 'ἊΙ'),
        'ᾋ', 'ἋΙ'),
        'ᾌ', 'ἌΙ'),
        'ᾍ', 'ἍΙ'),
        'ᾎ', 'ἎΙ'),
        'ᾏ', 'ἏΙ'),
        'ᾐ', 'ἨΙ'),
        'ᾑ', 'ἩΙ'),
        'ᾒ', 'ἪΙ'),
        'ᾓ', 'ἫΙ'),
        'ᾔ', 'ἬΙ'),
        'ᾕ', 'ἭΙ'),
        'ᾖ', 'ἮΙ'),
        'ᾗ', 'ἯΙ'),
        'ᾘ', 'ἨΙ'),
        'ᾙ', 'ἩΙ'),
        'ᾚ', 'ἪΙ'),
        'ᾛ', 'ἫΙ'),
        'ᾜ', 'ἬΙ'),
        'ᾝ', 'ἭΙ'),
        'ᾞ', 'ἮΙ'),
        'ᾟ', 'ἯΙ'),
        'ᾠ', 'ὨΙ'),
        'ᾡ', 'ὩΙ'),
        'ᾢ', 'ὪΙ'),
        'ᾣ', 'ὫΙ'),
        'ᾤ', 'ὬΙ'),
        'ᾥ', 'ὭΙ'),
        'ᾦ', 'ὮΙ'),
        'ᾧ', 'ὯΙ'),
        'ᾨ', 'ὨΙ'),
        'ᾩ', 'ὩΙ'),
        'ᾪ', 'ὪΙ'),
        'ᾫ', 'ὫΙ'),
        'ᾬ', 'ὬΙ'),
        'ᾭ', 'ὭΙ'),
        'ᾮ', 'ὮΙ'),
        'ᾯ', 'ὯΙ'),
        'ᾲ', 'ᾺΙ'),
        'ᾳ', 'ΑΙ'),
        'ᾴ', 'ΆΙ'),
        'ᾶ', 'Α͂'),
        'ᾷ', 'Α͂Ι'),
        'ᾼ', 'ΑΙ'),
        'ῂ', 'ῊΙ'),
        'ῃ', 'ΗΙ'),
        'ῄ', 'ΉΙ'),
        'ῆ', 'Η͂'),
        'ῇ', 'Η͂Ι'),
        'ῌ', 'ΗΙ'),
        'ῒ', 'Ϊ̀'),
        'ΐ', 'Ϊ́'),
        'ῖ', 'Ι͂'),
        'ῗ', 'Ϊ͂'),
        'ῢ', 'Ϋ̀'),
        'ΰ', 'Ϋ́'),
        'ῤ', 'Ρ̓'),
        'ῦ', 'Υ͂'),
        'ῧ', 'Ϋ͂'),
        'ῲ', 'ῺΙ'),
        'ῳ', 'ΩΙ'),
        'ῴ', 'ΏΙ'),
        'ῶ', 'Ω͂'),
        'ῷ', 'Ω͂Ι'),
        'ῼ', 'ΩΙ'),
        'ﬀ', 'FF'),
        'ﬁ', 'FI'),
        'ﬂ', 'FL'),
        'ﬃ', 'FFI'),
        'ﬄ', 'FFL'),
        'ﬅ', 'ST'),
        'ﬆ', 'ST'),
        'ﬓ', 'ՄՆ'),
        'ﬔ', 'ՄԵ'),
        'ﬕ', 'ՄԻ'),
        'ﬖ', 'ՎՆ'),
        'ﬗ', 'ՄԽ') COLLATE utf8mb4_uca1400_as_cs) AS CHAR),
        '')
  END) AS _vf_hash
FROM `main`.`feed_customers` AS f
WHERE NOT EXISTS(
  SELECT 1
  FROM (
    SELECT k.*,
      CRC32(CONCAT_WS('|',
        TRIM(
          TRAILING '0' FROM REPLACE(REPLACE(REPLACE(k._vf_key_1, '.', '0'), ':', '0'), ' ', '0')),
        TRIM(TRAILING '0'
        FROM REPLACE(REPLACE(REPLACE(k.`customer_name`, '.', '0'), ':', '0'), ' ', '0')),
        TRIM(
          TRAILING '0' FROM REPLACE(REPLACE(REPLACE(k.`segment`, '.', '0'), ':', '0'), ' ', '0')),
        TRIM(TRAILING '0'
        FROM REPLACE(REPLACE(REPLACE(k.`changed_at`, '.', '0'), ':', '0'), ' ', '0')))) AS _vf_probe
    FROM `current_by_key` AS k LIMIT 18446744073709551614
  ) AS k
  WHERE k._vf_probe = CRC32(CONCAT_WS('|',
    TRIM(
      TRAILING '0' FROM REPLACE(REPLACE(REPLACE(f.`customer_no`, '.', '0'), ':', '0'), ' ', '0')),
    TRIM(
      TRAILING '0' FROM REPLACE(REPLACE(REPLACE(f.`customer_name`, '.', '0'), ':', '0'), ' ', '0')),
    TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(f.`segment`, '.', '0'), ':', '0'), ' ', '0')),
    TRIM(TRAILING '0'
    FROM REPLACE(
      REPLACE(REPLACE(CAST(f.`changed_at` AS DATETIME(6)), '.', '0'), ':', '0'), ' ', '0'))))
    AND (f.`customer_no` = k._vf_key_1 AND f.`customer_name` <=> k.`customer_name`
      AND f.`segment` <=> k.`segment`
      AND CAST(f.`changed_at` AS DATETIME(6)) <=> k.`changed_at`) IS TRUE
);

-- Fetch the stored rows of those keys (this and the next 1 only if _vf_differing has rows)
CREATE TEMPORARY TABLE `_vf_stored` AS
SELECT `customer_hk`, `load_date`, `customer_name`, `segment`, `changed_at`, `record_source`
FROM `main`.`sat_customer` AS s
WHERE s.`customer_hk` IN (SELECT _vf_hash FROM `_vf_differing`);

-- Add those keys' unchanged rows, which compete with the changed ones
CREATE TEMPORARY TABLE `_vf_batch` AS
WITH `last_changes` AS (
  SELECT `customer_hk` AS _vf_hash, MAX(`load_date`) AS _vf_date FROM `_vf_stored`
  WHERE `load_date` > (SELECT MIN(`load_date`) FROM `_vf_stored`)
  GROUP BY `customer_hk`
),
`current_rows` AS (
  SELECT s.`customer_hk` AS _vf_hash, s.`customer_name`, s.`segment`, s.`changed_at`
  FROM `_vf_stored` AS s
  LEFT JOIN (
    SELECT n.*,
      CRC32(CONCAT_WS('|',
        TRIM(TRAILING '0'
        FROM REPLACE(REPLACE(REPLACE(n._vf_hash, '.', '0'), ':', '0'), ' ', '0')))) AS _vf_probe
    FROM `last_changes` AS n LIMIT 18446744073709551614
  ) AS n
    ON n._vf_probe = CRC32(CONCAT_WS('|',
      TRIM(TRAILING '0'
      FROM REPLACE(REPLACE(REPLACE(s.`customer_hk`, '.', '0'), ':', '0'), ' ', '0'))))
      AND (s.`customer_hk` = n._vf_hash) IS TRUE
  WHERE s.`load_date` >= COALESCE(n._vf_date, s.`load_date`)
),
`current_by_key` AS (
  SELECT DISTINCT p.`customer_no` AS _vf_key_1, c._vf_hash, c.`customer_name`, c.`segment`,
    c.`changed_at`
  FROM `main`.`hub_customer` AS p
  STRAIGHT_JOIN (
    SELECT c.*,
      CRC32(CONCAT_WS('|',
        TRIM(TRAILING '0'
        FROM REPLACE(REPLACE(REPLACE(c._vf_hash, '.', '0'), ':', '0'), ' ', '0')))) AS _vf_probe
    FROM `current_rows` AS c LIMIT 18446744073709551614
  ) AS c
    ON c._vf_probe = CRC32(CONCAT_WS('|',
      TRIM(TRAILING '0'
      FROM REPLACE(REPLACE(REPLACE(p.`customer_hk`, '.', '0'), ':', '0'), ' ', '0'))))
      AND (p.`customer_hk` = c._vf_hash) IS TRUE
  WHERE p.`customer_hk` NOT IN (CAST('00000000000000000000000000000000' AS CHAR))
)
SELECT `customer_no`, `customer_name`, `segment`, `changed_at`, _vf_date, _vf_hash
FROM `_vf_differing`
UNION ALL
SELECT f.`customer_no`, f.`customer_name`, f.`segment`, f.`changed_at`,
  CAST('2025-02-28 23:00:00' AS DATETIME(6)) AS _vf_date, k._vf_hash
FROM `main`.`feed_customers` AS f
STRAIGHT_JOIN (
  SELECT k.*,
    CRC32(CONCAT_WS('|',
      TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(k._vf_key_1, '.', '0'), ':', '0'), ' ', '0')),
      TRIM(TRAILING '0'
      FROM REPLACE(REPLACE(REPLACE(k.`customer_name`, '.', '0'), ':', '0'), ' ', '0')),
      TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(k.`segment`, '.', '0'), ':', '0'), ' ', '0')),
      TRIM(TRAILING '0'
      FROM REPLACE(REPLACE(REPLACE(k.`changed_at`, '.', '0'), ':', '0'), ' ', '0')))) AS _vf_probe
  FROM `current_by_key` AS k LIMIT 18446744073709551614
) AS k
  ON k._vf_probe = CRC32(CONCAT_WS('|',
    TRIM(
      TRAILING '0' FROM REPLACE(REPLACE(REPLACE(f.`customer_no`, '.', '0'), ':', '0'), ' ', '0')),
    TRIM(
      TRAILING '0' FROM REPLACE(REPLACE(REPLACE(f.`customer_name`, '.', '0'), ':', '0'), ' ', '0')),
    TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(f.`segment`, '.', '0'), ':', '0'), ' ', '0')),
    TRIM(TRAILING '0'
    FROM REPLACE(
      REPLACE(REPLACE(CAST(f.`changed_at` AS DATETIME(6)), '.', '0'), ':', '0'), ' ', '0'))))
    AND (f.`customer_no` = k._vf_key_1 AND f.`customer_name` <=> k.`customer_name`
      AND f.`segment` <=> k.`segment`
      AND CAST(f.`changed_at` AS DATETIME(6)) <=> k.`changed_at`) IS TRUE;

-- Rank the rows of the keys that have several (only if _vf_batch has rows)
CREATE TEMPORARY TABLE `_vf_duplicated` AS
WITH `compared` AS (SELECT f._vf_hash AS _vf_fingerprint FROM `_vf_batch` AS f),
`duplicated_keys` AS (
  SELECT _vf_fingerprint FROM `compared` AS v GROUP BY _vf_fingerprint HAVING COUNT(*) > 1
),
`ranked_rows` AS (
  SELECT f.*,
    ROW_NUMBER() OVER (
      PARTITION BY f._vf_hash
      ORDER BY f.`customer_name` DESC, f.`segment` DESC, f.`changed_at` DESC,
        f.`customer_no` DESC) AS _vf_rank,
    TRUE AS _vf_is_newest
  FROM `_vf_batch` AS f
  WHERE f._vf_hash IS NOT NULL
    AND f._vf_hash IN (SELECT _vf_fingerprint FROM `duplicated_keys` AS d)
),
`beside_winner` AS (
  SELECT f.*,
    NOT f._vf_for_differs_from_winner_0 <=> f._vf_for_differs_from_winner_1
      OR NOT f._vf_for_differs_from_winner_2 <=> f._vf_for_differs_from_winner_3
      OR NOT f._vf_for_differs_from_winner_4 <=> f._vf_for_differs_from_winner_5 AS _vf_differs_from_winner
  FROM (
    SELECT f.*, f.`customer_name` AS _vf_for_differs_from_winner_0,
      FIRST_VALUE(f.`customer_name`) OVER w1 AS _vf_for_differs_from_winner_1,
      f.`segment` AS _vf_for_differs_from_winner_2,
      FIRST_VALUE(f.`segment`) OVER w1 AS _vf_for_differs_from_winner_3,
      f.`changed_at` AS _vf_for_differs_from_winner_4,
      FIRST_VALUE(f.`changed_at`) OVER w1 AS _vf_for_differs_from_winner_5
    FROM `ranked_rows` AS f
    WINDOW w1 AS (PARTITION BY f._vf_hash ORDER BY _vf_rank IS NULL, _vf_rank)
  ) AS f
)
SELECT f.*,
  FIRST_VALUE(CASE WHEN _vf_is_newest AND _vf_differs_from_winner THEN 1 ELSE 0 END) OVER (
    PARTITION BY f._vf_hash
    ORDER BY CASE
      WHEN _vf_is_newest AND _vf_differs_from_winner THEN 1
      ELSE 0
    END DESC) AS _vf_undecided
FROM `beside_winner` AS f;

-- Refuse different rows for one key, if nothing says which is newer; a row here fails the load
-- (only if _vf_duplicated has rows)
WITH `faults` AS (
  SELECT f.`customer_no`, f.`customer_name`, f.`segment`, f.`changed_at` FROM `_vf_duplicated` AS f
  WHERE _vf_undecided = 1 AND _vf_is_newest LIMIT 18446744073709551614
)
SELECT * FROM `faults` LIMIT 5;

-- Collect the rejected rows: NULL key (only if _vf_batch has rows)
CREATE TEMPORARY TABLE `_vf_rejected` AS
WITH `rejected_rows` AS (
  SELECT f.`customer_no`, f.`customer_name`, f.`segment`, f.`changed_at`,
    CAST('NULL key' AS CHAR) AS _vf_reason
  FROM `_vf_batch` AS f
  WHERE f._vf_hash IS NULL
)
SELECT _vf_reason AS `reason`,
  CAST(JSON_OBJECT('customer_no', CAST(r.`customer_no` AS CHAR), 'customer_name',
    CAST(r.`customer_name` AS CHAR), 'segment', CAST(r.`segment` AS CHAR), 'changed_at',
    CAST(CASE
      WHEN INSTR(CAST(CAST(r.`changed_at` AS DATETIME(6)) AS CHAR), '.') > 0
        THEN TRIM(TRAILING '.'
        FROM TRIM(TRAILING '0' FROM CAST(CAST(r.`changed_at` AS DATETIME(6)) AS CHAR)))
      ELSE CAST(CAST(r.`changed_at` AS DATETIME(6)) AS CHAR)
    END AS CHAR)) AS CHAR) AS `content`
FROM `rejected_rows` AS r;

-- Store the rejects that are not stored yet (only if _vf_rejected has rows)
INSERT INTO `main`.`vaultflow_rejects` (
  `table_name`, `reason`, `content`, `content_hash`, `load_date`)
SELECT DISTINCT 'sat_customer' AS `table_name`, r.`reason`, r.`content`,
  MD5(r.`content`) AS `content_hash`, CAST('2025-02-28 23:00:00' AS DATETIME(6)) AS `load_date`
FROM `_vf_rejected` AS r
WHERE NOT EXISTS(
  SELECT 1
  FROM (
    SELECT `kept`.`table_name`, `kept`.`reason`, `kept`.`content_hash`,
      CRC32(CONCAT_WS('|',
        TRIM(TRAILING '0'
        FROM REPLACE(REPLACE(REPLACE(`kept`.`reason`, '.', '0'), ':', '0'), ' ', '0')),
        TRIM(TRAILING '0'
        FROM REPLACE(
          REPLACE(REPLACE(`kept`.`content_hash`, '.', '0'), ':', '0'), ' ', '0')))) AS _vf_probe
    FROM `main`.`vaultflow_rejects` AS `kept` LIMIT 18446744073709551614
  ) AS `kept`
  WHERE `kept`._vf_probe = CRC32(CONCAT_WS('|',
    TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(r.`reason`, '.', '0'), ':', '0'), ' ', '0')),
    TRIM(
      TRAILING '0' FROM REPLACE(REPLACE(REPLACE(MD5(r.`content`), '.', '0'), ':', '0'), ' ', '0'))))
    AND (`kept`.`table_name` = 'sat_customer' AND `kept`.`reason` = r.`reason`
      AND `kept`.`content_hash` = MD5(r.`content`)) IS TRUE
);

-- Keep the rows that differ from the one before them (only if _vf_batch has rows)
CREATE TEMPORARY TABLE `_vf_changes` AS
WITH `winners` AS (
  SELECT `customer_no`, `customer_name`, `segment`, `changed_at`, _vf_hash, _vf_date
  FROM `_vf_batch` AS f
  WHERE f._vf_hash IS NOT NULL
    AND NOT EXISTS(
      SELECT 1
      FROM (
        SELECT d.*,
          CRC32(CONCAT_WS('|',
            TRIM(TRAILING '0'
            FROM REPLACE(REPLACE(REPLACE(d._vf_hash, '.', '0'), ':', '0'), ' ', '0')))) AS _vf_probe
        FROM `_vf_duplicated` AS d LIMIT 18446744073709551614
      ) AS d
      WHERE d._vf_probe = CRC32(CONCAT_WS('|',
        TRIM(
          TRAILING '0' FROM REPLACE(REPLACE(REPLACE(f._vf_hash, '.', '0'), ':', '0'), ' ', '0'))))
        AND (d._vf_hash = f._vf_hash) IS TRUE
    )
  UNION ALL
  SELECT `customer_no`, `customer_name`, `segment`, `changed_at`, _vf_hash, _vf_date
  FROM `_vf_duplicated` AS f
  WHERE _vf_rank = 1
),
`timeline` AS (
  SELECT `customer_hk` AS _vf_hash, `load_date` AS _vf_date, `customer_name`, `segment`,
    `changed_at`, `record_source`, 0 AS _vf_origin,
    ROW_NUMBER() OVER (
      PARTITION BY `customer_hk`, `load_date`
      ORDER BY `customer_name` IS NULL, `customer_name`, `segment` IS NULL, `segment`,
        `changed_at` IS NULL, `changed_at`) AS _vf_place
  FROM `_vf_stored`
  UNION ALL
  SELECT f._vf_hash, f._vf_date, f.`customer_name`, f.`segment`,
    CAST(f.`changed_at` AS DATETIME(6)) AS `changed_at`,
    CAST('shop.customers' AS CHAR) AS `record_source`, 2 AS _vf_origin, 1 AS _vf_place
  FROM `winners` AS f
),
`compared` AS (
  SELECT e.*, e._vf_for_stored_up_to_0 AS _vf_stored_up_to,
    e._vf_for_stored_up_to_1 AS _vf_previous_date,
    NOT e._vf_for_stored_up_to_2 <=> e._vf_for_stored_up_to_3
      OR NOT e._vf_for_stored_up_to_4 <=> e._vf_for_stored_up_to_5
      OR NOT e._vf_for_stored_up_to_6 <=> e._vf_for_stored_up_to_7 AS _vf_differs
  FROM (
    SELECT e.*,
      FIRST_VALUE(CASE WHEN _vf_origin = 0 THEN _vf_date END) OVER (
        PARTITION BY _vf_hash
        ORDER BY CASE WHEN _vf_origin = 0 THEN _vf_date END DESC) AS _vf_for_stored_up_to_0,
      LAG(_vf_date) OVER w1 AS _vf_for_stored_up_to_1, `customer_name` AS _vf_for_stored_up_to_2,
      LAG(`customer_name`) OVER w1 AS _vf_for_stored_up_to_3, `segment` AS _vf_for_stored_up_to_4,
      LAG(`segment`) OVER w1 AS _vf_for_stored_up_to_5, `changed_at` AS _vf_for_stored_up_to_6,
      LAG(`changed_at`) OVER w1 AS _vf_for_stored_up_to_7
    FROM `timeline` AS e
    WINDOW w1 AS (
      PARTITION BY _vf_hash
      ORDER BY _vf_date IS NULL, _vf_date, _vf_origin IS NULL, _vf_origin, _vf_place IS NULL,
        _vf_place)
  ) AS e
)
SELECT * FROM `compared` AS e
WHERE _vf_origin = 2 AND (_vf_previous_date IS NULL OR _vf_differs);

-- Refuse late rows; a row here fails the load (this and the next 1 only if _vf_changes has rows)
WITH `faults` AS (
  SELECT c._vf_hash AS `customer_hk`, c._vf_date AS `dated`, c._vf_stored_up_to AS `stored up to`
  FROM `_vf_changes` AS c
  WHERE c._vf_date <= c._vf_stored_up_to
    AND NOT EXISTS(
      SELECT 1
      FROM (
        SELECT s.*,
          CRC32(CONCAT_WS('|',
            TRIM(TRAILING '0'
            FROM REPLACE(REPLACE(REPLACE(s.`customer_hk`, '.', '0'), ':', '0'), ' ', '0')),
            TRIM(TRAILING '0'
            FROM REPLACE(REPLACE(REPLACE(s.`load_date`, '.', '0'), ':', '0'), ' ', '0')),
            TRIM(TRAILING '0'
            FROM REPLACE(REPLACE(REPLACE(s.`customer_name`, '.', '0'), ':', '0'), ' ', '0')),
            TRIM(TRAILING '0'
            FROM REPLACE(REPLACE(REPLACE(s.`segment`, '.', '0'), ':', '0'), ' ', '0')),
            TRIM(TRAILING '0'
            FROM REPLACE(
              REPLACE(REPLACE(s.`changed_at`, '.', '0'), ':', '0'), ' ', '0')))) AS _vf_probe
        FROM `_vf_stored` AS s LIMIT 18446744073709551614
      ) AS s
      WHERE s._vf_probe = CRC32(CONCAT_WS('|',
        TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(c._vf_hash, '.', '0'), ':', '0'), ' ', '0')),
        TRIM(TRAILING '0'
        FROM REPLACE(REPLACE(REPLACE(c._vf_stored_up_to, '.', '0'), ':', '0'), ' ', '0')),
        TRIM(TRAILING '0'
        FROM REPLACE(REPLACE(REPLACE(c.`customer_name`, '.', '0'), ':', '0'), ' ', '0')),
        TRIM(
          TRAILING '0' FROM REPLACE(REPLACE(REPLACE(c.`segment`, '.', '0'), ':', '0'), ' ', '0')),
        TRIM(TRAILING '0'
        FROM REPLACE(REPLACE(REPLACE(c.`changed_at`, '.', '0'), ':', '0'), ' ', '0'))))
        AND (s.`customer_hk` = c._vf_hash AND s.`load_date` = c._vf_stored_up_to
          AND s.`customer_name` <=> c.`customer_name` AND s.`segment` <=> c.`segment`
          AND s.`changed_at` <=> c.`changed_at`) IS TRUE
    )
  LIMIT 18446744073709551614
)
SELECT * FROM `faults` LIMIT 5;

-- Add the changed rows
INSERT INTO `main`.`sat_customer` (
  `customer_hk`, `load_date`, `customer_name`, `segment`, `changed_at`, `record_source`)
SELECT c._vf_hash AS `customer_hk`, c._vf_date AS `load_date`, c.`customer_name`, c.`segment`,
  c.`changed_at`, c.`record_source`
FROM `_vf_changes` AS c
WHERE _vf_stored_up_to IS NULL OR _vf_date > _vf_stored_up_to;

-- Count the rows read
SELECT COUNT(*) FROM `main`.`feed_customers` AS f;
COMMIT;

-- satellite sat_address, declared at shop/models/shop.hdv:195
BEGIN;

-- Hash the rows of feed 'addresses' that differ from their key's current row
CREATE TEMPORARY TABLE `_vf_differing` AS
WITH `last_changes` AS (
  SELECT `customer_hk` AS _vf_hash, MAX(`load_date`) AS _vf_date FROM `main`.`sat_address`
  WHERE `load_date` > (SELECT MIN(`load_date`) FROM `main`.`sat_address`)
  GROUP BY `customer_hk`
),
`current_rows` AS (
  SELECT s.`customer_hk` AS _vf_hash, s.`city`, s.`country`, s.`changed_at`
  FROM `main`.`sat_address` AS s
  LEFT JOIN (
    SELECT n.*,
      CRC32(CONCAT_WS('|',
        TRIM(TRAILING '0'
        FROM REPLACE(REPLACE(REPLACE(n._vf_hash, '.', '0'), ':', '0'), ' ', '0')))) AS _vf_probe
    FROM `last_changes` AS n LIMIT 18446744073709551614
  ) AS n
    ON n._vf_probe = CRC32(CONCAT_WS('|',
      TRIM(TRAILING '0'
      FROM REPLACE(REPLACE(REPLACE(s.`customer_hk`, '.', '0'), ':', '0'), ' ', '0'))))
      AND (s.`customer_hk` = n._vf_hash) IS TRUE
  WHERE s.`load_date` >= COALESCE(n._vf_date, s.`load_date`)
),
`current_by_key` AS (
  SELECT p.`customer_no` AS _vf_key_1, c.`city`, c.`country`, c.`changed_at`
  FROM `main`.`hub_customer` AS p
  STRAIGHT_JOIN (
    SELECT c.*,
      CRC32(CONCAT_WS('|',
        TRIM(TRAILING '0'
        FROM REPLACE(REPLACE(REPLACE(c._vf_hash, '.', '0'), ':', '0'), ' ', '0')))) AS _vf_probe
    FROM `current_rows` AS c LIMIT 18446744073709551614
  ) AS c
    ON c._vf_probe = CRC32(CONCAT_WS('|',
      TRIM(TRAILING '0'
      FROM REPLACE(REPLACE(REPLACE(p.`customer_hk`, '.', '0'), ':', '0'), ' ', '0'))))
      AND (p.`customer_hk` = c._vf_hash) IS TRUE
  WHERE p.`customer_hk` NOT IN (CAST('00000000000000000000000000000000' AS CHAR))
)
SELECT f.`customer_no`, f.`city`, f.`country`, f.`changed_at`,
  CAST('2025-02-28 23:00:00' AS DATETIME(6)) AS _vf_date,
  MD5(CASE
    WHEN OCTET_LENGTH(f.`customer_no`) = CHAR_LENGTH(f.`customer_no`)
      AND ASCII(f.`customer_no`) > 32 AND ASCII(RIGHT(f.`customer_no`, 1)) > 32
      THEN UPPER(f.`customer_no`)
    WHEN f.`customer_no` <> ''
      THEN NULLIF(CAST(UPPER(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(
        REGEXP_REPLACE(f.`customer_no`, '^[\\x00-\\x20]+|[\\x00-\\x20]+\\z', ''), 'ß', 'SS'),
        'ŉ', 'ʼN'),
        'ǰ', 'J̌'),
        'ΐ', 'Ϊ́'),
        'ΰ', 'Ϋ́'),
        'և', 'ԵՒ'),
        'ẖ', 'H̱'),
        'ẗ', 'T̈'),
        'ẘ', 'W̊'),
        'ẙ', 'Y̊'),
        'ẚ', 'Aʾ'),
        'ὐ', 'Υ̓'),
        'ὒ', 'Υ̓̀'),
        'ὔ', 'Υ̓́'),
        'ὖ', 'Υ̓͂'),
        'ᾀ', 'ἈΙ'),
        'ᾁ', 'ἉΙ'),
        'ᾂ', 'ἊΙ'),
        'ᾃ', 'ἋΙ'),
        'ᾄ', 'ἌΙ'),
        'ᾅ', 'ἍΙ'),
        'ᾆ', 'ἎΙ'),
        'ᾇ', 'ἏΙ'),
        'ᾈ', 'ἈΙ'),
        'ᾉ', 'ἉΙ'),
        'ᾊ', 'ἊΙ'),
        'ᾋ', 'ἋΙ'),
        'ᾌ', 'ἌΙ'),
        'ᾍ', 'ἍΙ'),
        'ᾎ', 'ἎΙ'),
        'ᾏ', 'ἏΙ'),
        'ᾐ', 'ἨΙ'),
        'ᾑ', 'ἩΙ'),
        'ᾒ', 'ἪΙ'),
        'ᾓ', 'ἫΙ'),
        'ᾔ', 'ἬΙ'),
        'ᾕ', 'ἭΙ'),
        'ᾖ', 'ἮΙ'),
        'ᾗ', 'ἯΙ'),
        'ᾘ', 'ἨΙ'),
        'ᾙ', 'ἩΙ'),
        'ᾚ', 'ἪΙ'),
        'ᾛ', 'ἫΙ'),
        'ᾜ', 'ἬΙ'),
        'ᾝ', 'ἭΙ'),
        'ᾞ', 'ἮΙ'),
        'ᾟ', 'ἯΙ'),
        'ᾠ', 'ὨΙ'),
        'ᾡ', 'ὩΙ'),
        'ᾢ', 'ὪΙ'),
        'ᾣ', 'ὫΙ'),
        'ᾤ', 'ὬΙ'),
        'ᾥ', 'ὭΙ'),
        'ᾦ', 'ὮΙ'),
        'ᾧ', 'ὯΙ'),
        'ᾨ', 'ὨΙ'),
        'ᾩ', 'ὩΙ'),
        'ᾪ', 'ὪΙ'),
        'ᾫ', 'ὫΙ'),
        'ᾬ', 'ὬΙ'),
        'ᾭ', 'ὭΙ'),
        'ᾮ', 'ὮΙ'),
        'ᾯ', 'ὯΙ'),
        'ᾲ', 'ᾺΙ'),
        'ᾳ', 'ΑΙ'),
        'ᾴ', 'ΆΙ'),
        'ᾶ', 'Α͂'),
        'ᾷ', 'Α͂Ι'),
        'ᾼ', 'ΑΙ'),
        'ῂ', 'ῊΙ'),
        'ῃ', 'ΗΙ'),
        'ῄ', 'ΉΙ'),
        'ῆ', 'Η͂'),
        'ῇ', 'Η͂Ι'),
        'ῌ', 'ΗΙ'),
        'ῒ', 'Ϊ̀'),
        'ΐ', 'Ϊ́'),
        'ῖ', 'Ι͂'),
        'ῗ', 'Ϊ͂'),
        'ῢ', 'Ϋ̀'),
        'ΰ', 'Ϋ́'),
        'ῤ', 'Ρ̓'),
        'ῦ', 'Υ͂'),
        'ῧ', 'Ϋ͂'),
        'ῲ', 'ῺΙ'),
        'ῳ', 'ΩΙ'),
        'ῴ', 'ΏΙ'),
        'ῶ', 'Ω͂'),
        'ῷ', 'Ω͂Ι'),
        'ῼ', 'ΩΙ'),
        'ﬀ', 'FF'),
        'ﬁ', 'FI'),
        'ﬂ', 'FL'),
        'ﬃ', 'FFI'),
        'ﬄ', 'FFL'),
        'ﬅ', 'ST'),
        'ﬆ', 'ST'),
        'ﬓ', 'ՄՆ'),
        'ﬔ', 'ՄԵ'),
        'ﬕ', 'ՄԻ'),
        'ﬖ', 'ՎՆ'),
        'ﬗ', 'ՄԽ') COLLATE utf8mb4_uca1400_as_cs) AS CHAR),
        '')
  END) AS _vf_hash
FROM `main`.`feed_addresses` AS f
WHERE NOT EXISTS(
  SELECT 1
  FROM (
    SELECT k.*,
      CRC32(CONCAT_WS('|',
        TRIM(
          TRAILING '0' FROM REPLACE(REPLACE(REPLACE(k._vf_key_1, '.', '0'), ':', '0'), ' ', '0')),
        TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(k.`city`, '.', '0'), ':', '0'), ' ', '0')),
        TRIM(
          TRAILING '0' FROM REPLACE(REPLACE(REPLACE(k.`country`, '.', '0'), ':', '0'), ' ', '0')),
        TRIM(TRAILING '0'
        FROM REPLACE(REPLACE(REPLACE(k.`changed_at`, '.', '0'), ':', '0'), ' ', '0')))) AS _vf_probe
    FROM `current_by_key` AS k LIMIT 18446744073709551614
  ) AS k
  WHERE k._vf_probe = CRC32(CONCAT_WS('|',
    TRIM(
      TRAILING '0' FROM REPLACE(REPLACE(REPLACE(f.`customer_no`, '.', '0'), ':', '0'), ' ', '0')),
    TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(f.`city`, '.', '0'), ':', '0'), ' ', '0')),
    TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(f.`country`, '.', '0'), ':', '0'), ' ', '0')),
    TRIM(TRAILING '0'
    FROM REPLACE(
      REPLACE(REPLACE(CAST(f.`changed_at` AS DATETIME(6)), '.', '0'), ':', '0'), ' ', '0'))))
    AND (f.`customer_no` = k._vf_key_1 AND f.`city` <=> k.`city` AND f.`country` <=> k.`country`
      AND CAST(f.`changed_at` AS DATETIME(6)) <=> k.`changed_at`) IS TRUE
);

-- Fetch the stored rows of those keys (this and the next 1 only if _vf_differing has rows)
CREATE TEMPORARY TABLE `_vf_stored` AS
SELECT `customer_hk`, `load_date`, `city`, `country`, `changed_at`, `record_source`
FROM `main`.`sat_address` AS s
WHERE s.`customer_hk` IN (SELECT _vf_hash FROM `_vf_differing`);

-- Add those keys' unchanged rows, which compete with the changed ones
CREATE TEMPORARY TABLE `_vf_batch` AS
WITH `last_changes` AS (
  SELECT `customer_hk` AS _vf_hash, MAX(`load_date`) AS _vf_date FROM `_vf_stored`
  WHERE `load_date` > (SELECT MIN(`load_date`) FROM `_vf_stored`)
  GROUP BY `customer_hk`
),
`current_rows` AS (
  SELECT s.`customer_hk` AS _vf_hash, s.`city`, s.`country`, s.`changed_at` FROM `_vf_stored` AS s
  LEFT JOIN (
    SELECT n.*,
      CRC32(CONCAT_WS('|',
        TRIM(TRAILING '0'
        FROM REPLACE(REPLACE(REPLACE(n._vf_hash, '.', '0'), ':', '0'), ' ', '0')))) AS _vf_probe
    FROM `last_changes` AS n LIMIT 18446744073709551614
  ) AS n
    ON n._vf_probe = CRC32(CONCAT_WS('|',
      TRIM(TRAILING '0'
      FROM REPLACE(REPLACE(REPLACE(s.`customer_hk`, '.', '0'), ':', '0'), ' ', '0'))))
      AND (s.`customer_hk` = n._vf_hash) IS TRUE
  WHERE s.`load_date` >= COALESCE(n._vf_date, s.`load_date`)
),
`current_by_key` AS (
  SELECT DISTINCT p.`customer_no` AS _vf_key_1, c._vf_hash, c.`city`, c.`country`, c.`changed_at`
  FROM `main`.`hub_customer` AS p
  STRAIGHT_JOIN (
    SELECT c.*,
      CRC32(CONCAT_WS('|',
        TRIM(TRAILING '0'
        FROM REPLACE(REPLACE(REPLACE(c._vf_hash, '.', '0'), ':', '0'), ' ', '0')))) AS _vf_probe
    FROM `current_rows` AS c LIMIT 18446744073709551614
  ) AS c
    ON c._vf_probe = CRC32(CONCAT_WS('|',
      TRIM(TRAILING '0'
      FROM REPLACE(REPLACE(REPLACE(p.`customer_hk`, '.', '0'), ':', '0'), ' ', '0'))))
      AND (p.`customer_hk` = c._vf_hash) IS TRUE
  WHERE p.`customer_hk` NOT IN (CAST('00000000000000000000000000000000' AS CHAR))
)
SELECT `customer_no`, `city`, `country`, `changed_at`, _vf_date, _vf_hash FROM `_vf_differing`
UNION ALL
SELECT f.`customer_no`, f.`city`, f.`country`, f.`changed_at`,
  CAST('2025-02-28 23:00:00' AS DATETIME(6)) AS _vf_date, k._vf_hash
FROM `main`.`feed_addresses` AS f
STRAIGHT_JOIN (
  SELECT k.*,
    CRC32(CONCAT_WS('|',
      TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(k._vf_key_1, '.', '0'), ':', '0'), ' ', '0')),
      TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(k.`city`, '.', '0'), ':', '0'), ' ', '0')),
      TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(k.`country`, '.', '0'), ':', '0'), ' ', '0')),
      TRIM(TRAILING '0'
      FROM REPLACE(REPLACE(REPLACE(k.`changed_at`, '.', '0'), ':', '0'), ' ', '0')))) AS _vf_probe
  FROM `current_by_key` AS k LIMIT 18446744073709551614
) AS k
  ON k._vf_probe = CRC32(CONCAT_WS('|',
    TRIM(
      TRAILING '0' FROM REPLACE(REPLACE(REPLACE(f.`customer_no`, '.', '0'), ':', '0'), ' ', '0')),
    TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(f.`city`, '.', '0'), ':', '0'), ' ', '0')),
    TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(f.`country`, '.', '0'), ':', '0'), ' ', '0')),
    TRIM(TRAILING '0'
    FROM REPLACE(
      REPLACE(REPLACE(CAST(f.`changed_at` AS DATETIME(6)), '.', '0'), ':', '0'), ' ', '0'))))
    AND (f.`customer_no` = k._vf_key_1 AND f.`city` <=> k.`city` AND f.`country` <=> k.`country`
      AND CAST(f.`changed_at` AS DATETIME(6)) <=> k.`changed_at`) IS TRUE;

-- Rank the rows of the keys that have several (only if _vf_batch has rows)
CREATE TEMPORARY TABLE `_vf_duplicated` AS
WITH `compared` AS (SELECT f._vf_hash AS _vf_fingerprint FROM `_vf_batch` AS f),
`duplicated_keys` AS (
  SELECT _vf_fingerprint FROM `compared` AS v GROUP BY _vf_fingerprint HAVING COUNT(*) > 1
),
`ranked_rows` AS (
  SELECT f.*,
    ROW_NUMBER() OVER (
      PARTITION BY f._vf_hash
      ORDER BY f.`city` DESC, f.`country` DESC, f.`changed_at` DESC,
        f.`customer_no` DESC) AS _vf_rank,
    TRUE AS _vf_is_newest
  FROM `_vf_batch` AS f
  WHERE f._vf_hash IS NOT NULL
    AND f._vf_hash IN (SELECT _vf_fingerprint FROM `duplicated_keys` AS d)
),
`beside_winner` AS (
  SELECT f.*,
    NOT f._vf_for_differs_from_winner_0 <=> f._vf_for_differs_from_winner_1
      OR NOT f._vf_for_differs_from_winner_2 <=> f._vf_for_differs_from_winner_3
      OR NOT f._vf_for_differs_from_winner_4 <=> f._vf_for_differs_from_winner_5 AS _vf_differs_from_winner
  FROM (
    SELECT f.*, f.`city` AS _vf_for_differs_from_winner_0,
      FIRST_VALUE(f.`city`) OVER w1 AS _vf_for_differs_from_winner_1,
      f.`country` AS _vf_for_differs_from_winner_2,
      FIRST_VALUE(f.`country`) OVER w1 AS _vf_for_differs_from_winner_3,
      f.`changed_at` AS _vf_for_differs_from_winner_4,
      FIRST_VALUE(f.`changed_at`) OVER w1 AS _vf_for_differs_from_winner_5
    FROM `ranked_rows` AS f
    WINDOW w1 AS (PARTITION BY f._vf_hash ORDER BY _vf_rank IS NULL, _vf_rank)
  ) AS f
)
SELECT f.*,
  FIRST_VALUE(CASE WHEN _vf_is_newest AND _vf_differs_from_winner THEN 1 ELSE 0 END) OVER (
    PARTITION BY f._vf_hash
    ORDER BY CASE
      WHEN _vf_is_newest AND _vf_differs_from_winner THEN 1
      ELSE 0
    END DESC) AS _vf_undecided
FROM `beside_winner` AS f;

-- Refuse different rows for one key, if nothing says which is newer; a row here fails the load
-- (only if _vf_duplicated has rows)
WITH `faults` AS (
  SELECT f.`customer_no`, f.`city`, f.`country`, f.`changed_at` FROM `_vf_duplicated` AS f
  WHERE _vf_undecided = 1 AND _vf_is_newest LIMIT 18446744073709551614
)
SELECT * FROM `faults` LIMIT 5;

-- Collect the rejected rows: NULL key (only if _vf_batch has rows)
CREATE TEMPORARY TABLE `_vf_rejected` AS
WITH `rejected_rows` AS (
  SELECT f.`customer_no`, f.`city`, f.`country`, f.`changed_at`,
    CAST('NULL key' AS CHAR) AS _vf_reason
  FROM `_vf_batch` AS f
  WHERE f._vf_hash IS NULL
)
SELECT _vf_reason AS `reason`,
  CAST(JSON_OBJECT('customer_no', CAST(r.`customer_no` AS CHAR), 'city', CAST(r.`city` AS CHAR),
    'country', CAST(r.`country` AS CHAR), 'changed_at',
    CAST(CASE
      WHEN INSTR(CAST(CAST(r.`changed_at` AS DATETIME(6)) AS CHAR), '.') > 0
        THEN TRIM(TRAILING '.'
        FROM TRIM(TRAILING '0' FROM CAST(CAST(r.`changed_at` AS DATETIME(6)) AS CHAR)))
      ELSE CAST(CAST(r.`changed_at` AS DATETIME(6)) AS CHAR)
    END AS CHAR)) AS CHAR) AS `content`
FROM `rejected_rows` AS r;

-- Store the rejects that are not stored yet (only if _vf_rejected has rows)
INSERT INTO `main`.`vaultflow_rejects` (
  `table_name`, `reason`, `content`, `content_hash`, `load_date`)
SELECT DISTINCT 'sat_address' AS `table_name`, r.`reason`, r.`content`,
  MD5(r.`content`) AS `content_hash`, CAST('2025-02-28 23:00:00' AS DATETIME(6)) AS `load_date`
FROM `_vf_rejected` AS r
WHERE NOT EXISTS(
  SELECT 1
  FROM (
    SELECT `kept`.`table_name`, `kept`.`reason`, `kept`.`content_hash`,
      CRC32(CONCAT_WS('|',
        TRIM(TRAILING '0'
        FROM REPLACE(REPLACE(REPLACE(`kept`.`reason`, '.', '0'), ':', '0'), ' ', '0')),
        TRIM(TRAILING '0'
        FROM REPLACE(
          REPLACE(REPLACE(`kept`.`content_hash`, '.', '0'), ':', '0'), ' ', '0')))) AS _vf_probe
    FROM `main`.`vaultflow_rejects` AS `kept` LIMIT 18446744073709551614
  ) AS `kept`
  WHERE `kept`._vf_probe = CRC32(CONCAT_WS('|',
    TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(r.`reason`, '.', '0'), ':', '0'), ' ', '0')),
    TRIM(
      TRAILING '0' FROM REPLACE(REPLACE(REPLACE(MD5(r.`content`), '.', '0'), ':', '0'), ' ', '0'))))
    AND (`kept`.`table_name` = 'sat_address' AND `kept`.`reason` = r.`reason`
      AND `kept`.`content_hash` = MD5(r.`content`)) IS TRUE
);

-- Keep the rows that differ from the one before them (only if _vf_batch has rows)
CREATE TEMPORARY TABLE `_vf_changes` AS
WITH `winners` AS (
  SELECT `customer_no`, `city`, `country`, `changed_at`, _vf_hash, _vf_date FROM `_vf_batch` AS f
  WHERE f._vf_hash IS NOT NULL
    AND NOT EXISTS(
      SELECT 1
      FROM (
        SELECT d.*,
          CRC32(CONCAT_WS('|',
            TRIM(TRAILING '0'
            FROM REPLACE(REPLACE(REPLACE(d._vf_hash, '.', '0'), ':', '0'), ' ', '0')))) AS _vf_probe
        FROM `_vf_duplicated` AS d LIMIT 18446744073709551614
      ) AS d
      WHERE d._vf_probe = CRC32(CONCAT_WS('|',
        TRIM(
          TRAILING '0' FROM REPLACE(REPLACE(REPLACE(f._vf_hash, '.', '0'), ':', '0'), ' ', '0'))))
        AND (d._vf_hash = f._vf_hash) IS TRUE
    )
  UNION ALL
  SELECT `customer_no`, `city`, `country`, `changed_at`, _vf_hash, _vf_date
  FROM `_vf_duplicated` AS f
  WHERE _vf_rank = 1
),
`timeline` AS (
  SELECT `customer_hk` AS _vf_hash, `load_date` AS _vf_date, `city`, `country`, `changed_at`,
    `record_source`, 0 AS _vf_origin,
    ROW_NUMBER() OVER (
      PARTITION BY `customer_hk`, `load_date`
      ORDER BY `city` IS NULL, `city`, `country` IS NULL, `country`, `changed_at` IS NULL,
        `changed_at`) AS _vf_place
  FROM `_vf_stored`
  UNION ALL
  SELECT f._vf_hash, f._vf_date, f.`city`, f.`country`,
    CAST(f.`changed_at` AS DATETIME(6)) AS `changed_at`,
    CAST('shop.addresses' AS CHAR) AS `record_source`, 2 AS _vf_origin, 1 AS _vf_place
  FROM `winners` AS f
),
`compared` AS (
  SELECT e.*, e._vf_for_stored_up_to_0 AS _vf_stored_up_to,
    e._vf_for_stored_up_to_1 AS _vf_previous_date,
    NOT e._vf_for_stored_up_to_2 <=> e._vf_for_stored_up_to_3
      OR NOT e._vf_for_stored_up_to_4 <=> e._vf_for_stored_up_to_5
      OR NOT e._vf_for_stored_up_to_6 <=> e._vf_for_stored_up_to_7 AS _vf_differs
  FROM (
    SELECT e.*,
      FIRST_VALUE(CASE WHEN _vf_origin = 0 THEN _vf_date END) OVER (
        PARTITION BY _vf_hash
        ORDER BY CASE WHEN _vf_origin = 0 THEN _vf_date END DESC) AS _vf_for_stored_up_to_0,
      LAG(_vf_date) OVER w1 AS _vf_for_stored_up_to_1, `city` AS _vf_for_stored_up_to_2,
      LAG(`city`) OVER w1 AS _vf_for_stored_up_to_3, `country` AS _vf_for_stored_up_to_4,
      LAG(`country`) OVER w1 AS _vf_for_stored_up_to_5, `changed_at` AS _vf_for_stored_up_to_6,
      LAG(`changed_at`) OVER w1 AS _vf_for_stored_up_to_7
    FROM `timeline` AS e
    WINDOW w1 AS (
      PARTITION BY _vf_hash
      ORDER BY _vf_date IS NULL, _vf_date, _vf_origin IS NULL, _vf_origin, _vf_place IS NULL,
        _vf_place)
  ) AS e
)
SELECT * FROM `compared` AS e
WHERE _vf_origin = 2 AND (_vf_previous_date IS NULL OR _vf_differs);

-- Refuse late rows; a row here fails the load (this and the next 1 only if _vf_changes has rows)
WITH `faults` AS (
  SELECT c._vf_hash AS `customer_hk`, c._vf_date AS `dated`, c._vf_stored_up_to AS `stored up to`
  FROM `_vf_changes` AS c
  WHERE c._vf_date <= c._vf_stored_up_to
    AND NOT EXISTS(
      SELECT 1
      FROM (
        SELECT s.*,
          CRC32(CONCAT_WS('|',
            TRIM(TRAILING '0'
            FROM REPLACE(REPLACE(REPLACE(s.`customer_hk`, '.', '0'), ':', '0'), ' ', '0')),
            TRIM(TRAILING '0'
            FROM REPLACE(REPLACE(REPLACE(s.`load_date`, '.', '0'), ':', '0'), ' ', '0')),
            TRIM(
              TRAILING '0' FROM REPLACE(REPLACE(REPLACE(s.`city`, '.', '0'), ':', '0'), ' ', '0')),
            TRIM(TRAILING '0'
            FROM REPLACE(REPLACE(REPLACE(s.`country`, '.', '0'), ':', '0'), ' ', '0')),
            TRIM(TRAILING '0'
            FROM REPLACE(
              REPLACE(REPLACE(s.`changed_at`, '.', '0'), ':', '0'), ' ', '0')))) AS _vf_probe
        FROM `_vf_stored` AS s LIMIT 18446744073709551614
      ) AS s
      WHERE s._vf_probe = CRC32(CONCAT_WS('|',
        TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(c._vf_hash, '.', '0'), ':', '0'), ' ', '0')),
        TRIM(TRAILING '0'
        FROM REPLACE(REPLACE(REPLACE(c._vf_stored_up_to, '.', '0'), ':', '0'), ' ', '0')),
        TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(c.`city`, '.', '0'), ':', '0'), ' ', '0')),
        TRIM(
          TRAILING '0' FROM REPLACE(REPLACE(REPLACE(c.`country`, '.', '0'), ':', '0'), ' ', '0')),
        TRIM(TRAILING '0'
        FROM REPLACE(REPLACE(REPLACE(c.`changed_at`, '.', '0'), ':', '0'), ' ', '0'))))
        AND (s.`customer_hk` = c._vf_hash AND s.`load_date` = c._vf_stored_up_to
          AND s.`city` <=> c.`city` AND s.`country` <=> c.`country`
          AND s.`changed_at` <=> c.`changed_at`) IS TRUE
    )
  LIMIT 18446744073709551614
)
SELECT * FROM `faults` LIMIT 5;

-- Add the changed rows
INSERT INTO `main`.`sat_address` (
  `customer_hk`, `load_date`, `city`, `country`, `changed_at`, `record_source`)
SELECT c._vf_hash AS `customer_hk`, c._vf_date AS `load_date`, c.`city`, c.`country`,
  c.`changed_at`, c.`record_source`
FROM `_vf_changes` AS c
WHERE _vf_stored_up_to IS NULL OR _vf_date > _vf_stored_up_to;

-- Count the rows read
SELECT COUNT(*) FROM `main`.`feed_addresses` AS f;
COMMIT;

-- satellite sat_order, declared at shop/models/shop.hdv:221
BEGIN;

-- Hash the rows of feed 'orders' that differ from their key's current row
CREATE TEMPORARY TABLE `_vf_differing` AS
WITH `last_changes` AS (
  SELECT `order_hk` AS _vf_hash, MAX(`load_date`) AS _vf_date FROM `main`.`sat_order`
  WHERE `load_date` > (SELECT MIN(`load_date`) FROM `main`.`sat_order`)
  GROUP BY `order_hk`
),
`current_rows` AS (
  SELECT s.`order_hk` AS _vf_hash, s.`ordered_at`, s.`status` FROM `main`.`sat_order` AS s
  LEFT JOIN (
    SELECT n.*,
      CRC32(CONCAT_WS('|',
        TRIM(TRAILING '0'
        FROM REPLACE(REPLACE(REPLACE(n._vf_hash, '.', '0'), ':', '0'), ' ', '0')))) AS _vf_probe
    FROM `last_changes` AS n LIMIT 18446744073709551614
  ) AS n
    ON n._vf_probe = CRC32(CONCAT_WS('|',
      TRIM(
        TRAILING '0' FROM REPLACE(REPLACE(REPLACE(s.`order_hk`, '.', '0'), ':', '0'), ' ', '0'))))
      AND (s.`order_hk` = n._vf_hash) IS TRUE
  WHERE s.`load_date` >= COALESCE(n._vf_date, s.`load_date`)
),
`current_by_key` AS (
  SELECT p.`order_no` AS _vf_key_1, c.`ordered_at`, c.`status` FROM `main`.`hub_order` AS p
  STRAIGHT_JOIN (
    SELECT c.*,
      CRC32(CONCAT_WS('|',
        TRIM(TRAILING '0'
        FROM REPLACE(REPLACE(REPLACE(c._vf_hash, '.', '0'), ':', '0'), ' ', '0')))) AS _vf_probe
    FROM `current_rows` AS c LIMIT 18446744073709551614
  ) AS c
    ON c._vf_probe = CRC32(CONCAT_WS('|',
      TRIM(
        TRAILING '0' FROM REPLACE(REPLACE(REPLACE(p.`order_hk`, '.', '0'), ':', '0'), ' ', '0'))))
      AND (p.`order_hk` = c._vf_hash) IS TRUE
  WHERE p.`order_hk` NOT IN (CAST('00000000000000000000000000000000' AS CHAR))
)
SELECT f.`order_no`, f.`ordered_at`, f.`status`,
  CAST('2025-02-28 23:00:00' AS DATETIME(6)) AS _vf_date,
  MD5(CASE
    WHEN OCTET_LENGTH(f.`order_no`) = CHAR_LENGTH(f.`order_no`) AND ASCII(f.`order_no`) > 32
      AND ASCII(RIGHT(f.`order_no`, 1)) > 32
      THEN UPPER(f.`order_no`)
    WHEN f.`order_no` <> ''
      THEN NULLIF(CAST(UPPER(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(
        REGEXP_REPLACE(f.`order_no`, '^[\\x00-\\x20]+|[\\x00-\\x20]+\\z', ''), 'ß', 'SS'),
        'ŉ', 'ʼN'),
        'ǰ', 'J̌'),
        'ΐ', 'Ϊ́'),
        'ΰ', 'Ϋ́'),
        'և', 'ԵՒ'),
        'ẖ', 'H̱'),
        'ẗ', 'T̈'),
        'ẘ', 'W̊'),
        'ẙ', 'Y̊'),
        'ẚ', 'Aʾ'),
        'ὐ', 'Υ̓'),
        'ὒ', 'Υ̓̀'),
        'ὔ', 'Υ̓́'),
        'ὖ', 'Υ̓͂'),
        'ᾀ', 'ἈΙ'),
        'ᾁ', 'ἉΙ'),
        'ᾂ', 'ἊΙ'),
        'ᾃ', 'ἋΙ'),
        'ᾄ', 'ἌΙ'),
        'ᾅ', 'ἍΙ'),
        'ᾆ', 'ἎΙ'),
        'ᾇ', 'ἏΙ'),
        'ᾈ', 'ἈΙ'),
        'ᾉ', 'ἉΙ'),
        'ᾊ', 'ἊΙ'),
        'ᾋ', 'ἋΙ'),
        'ᾌ', 'ἌΙ'),
        'ᾍ', 'ἍΙ'),
        'ᾎ', 'ἎΙ'),
        'ᾏ', 'ἏΙ'),
        'ᾐ', 'ἨΙ'),
        'ᾑ', 'ἩΙ'),
        'ᾒ', 'ἪΙ'),
        'ᾓ', 'ἫΙ'),
        'ᾔ', 'ἬΙ'),
        'ᾕ', 'ἭΙ'),
        'ᾖ', 'ἮΙ'),
        'ᾗ', 'ἯΙ'),
        'ᾘ', 'ἨΙ'),
        'ᾙ', 'ἩΙ'),
        'ᾚ', 'ἪΙ'),
        'ᾛ', 'ἫΙ'),
        'ᾜ', 'ἬΙ'),
        'ᾝ', 'ἭΙ'),
        'ᾞ', 'ἮΙ'),
        'ᾟ', 'ἯΙ'),
        'ᾠ', 'ὨΙ'),
        'ᾡ', 'ὩΙ'),
        'ᾢ', 'ὪΙ'),
        'ᾣ', 'ὫΙ'),
        'ᾤ', 'ὬΙ'),
        'ᾥ', 'ὭΙ'),
        'ᾦ', 'ὮΙ'),
        'ᾧ', 'ὯΙ'),
        'ᾨ', 'ὨΙ'),
        'ᾩ', 'ὩΙ'),
        'ᾪ', 'ὪΙ'),
        'ᾫ', 'ὫΙ'),
        'ᾬ', 'ὬΙ'),
        'ᾭ', 'ὭΙ'),
        'ᾮ', 'ὮΙ'),
        'ᾯ', 'ὯΙ'),
        'ᾲ', 'ᾺΙ'),
        'ᾳ', 'ΑΙ'),
        'ᾴ', 'ΆΙ'),
        'ᾶ', 'Α͂'),
        'ᾷ', 'Α͂Ι'),
        'ᾼ', 'ΑΙ'),
        'ῂ', 'ῊΙ'),
        'ῃ', 'ΗΙ'),
        'ῄ', 'ΉΙ'),
        'ῆ', 'Η͂'),
        'ῇ', 'Η͂Ι'),
        'ῌ', 'ΗΙ'),
        'ῒ', 'Ϊ̀'),
        'ΐ', 'Ϊ́'),
        'ῖ', 'Ι͂'),
        'ῗ', 'Ϊ͂'),
        'ῢ', 'Ϋ̀'),
        'ΰ', 'Ϋ́'),
        'ῤ', 'Ρ̓'),
        'ῦ', 'Υ͂'),
        'ῧ', 'Ϋ͂'),
        'ῲ', 'ῺΙ'),
        'ῳ', 'ΩΙ'),
        'ῴ', 'ΏΙ'),
        'ῶ', 'Ω͂'),
        'ῷ', 'Ω͂Ι'),
        'ῼ', 'ΩΙ'),
        'ﬀ', 'FF'),
        'ﬁ', 'FI'),
        'ﬂ', 'FL'),
        'ﬃ', 'FFI'),
        'ﬄ', 'FFL'),
        'ﬅ', 'ST'),
        'ﬆ', 'ST'),
        'ﬓ', 'ՄՆ'),
        'ﬔ', 'ՄԵ'),
        'ﬕ', 'ՄԻ'),
        'ﬖ', 'ՎՆ'),
        'ﬗ', 'ՄԽ') COLLATE utf8mb4_uca1400_as_cs) AS CHAR),
        '')
  END) AS _vf_hash
FROM `main`.`feed_orders` AS f
WHERE NOT EXISTS(
  SELECT 1
  FROM (
    SELECT k.*,
      CRC32(CONCAT_WS('|',
        TRIM(
          TRAILING '0' FROM REPLACE(REPLACE(REPLACE(k._vf_key_1, '.', '0'), ':', '0'), ' ', '0')),
        TRIM(TRAILING '0'
        FROM REPLACE(REPLACE(REPLACE(k.`ordered_at`, '.', '0'), ':', '0'), ' ', '0')),
        TRIM(TRAILING '0'
        FROM REPLACE(REPLACE(REPLACE(k.`status`, '.', '0'), ':', '0'), ' ', '0')))) AS _vf_probe
    FROM `current_by_key` AS k LIMIT 18446744073709551614
  ) AS k
  WHERE k._vf_probe = CRC32(CONCAT_WS('|',
    TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(f.`order_no`, '.', '0'), ':', '0'), ' ', '0')),
    TRIM(TRAILING '0'
    FROM REPLACE(
      REPLACE(REPLACE(CAST(f.`ordered_at` AS DATETIME(6)), '.', '0'), ':', '0'), ' ', '0')),
    TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(f.`status`, '.', '0'), ':', '0'), ' ', '0'))))
    AND (f.`order_no` = k._vf_key_1 AND CAST(f.`ordered_at` AS DATETIME(6)) <=> k.`ordered_at`
      AND f.`status` <=> k.`status`) IS TRUE
);

-- Fetch the stored rows of those keys (this and the next 1 only if _vf_differing has rows)
CREATE TEMPORARY TABLE `_vf_stored` AS
SELECT `order_hk`, `load_date`, `ordered_at`, `status`, `record_source` FROM `main`.`sat_order` AS s
WHERE s.`order_hk` IN (SELECT _vf_hash FROM `_vf_differing`);

-- Add those keys' unchanged rows, which compete with the changed ones
CREATE TEMPORARY TABLE `_vf_batch` AS
WITH `last_changes` AS (
  SELECT `order_hk` AS _vf_hash, MAX(`load_date`) AS _vf_date FROM `_vf_stored`
  WHERE `load_date` > (SELECT MIN(`load_date`) FROM `_vf_stored`)
  GROUP BY `order_hk`
),
`current_rows` AS (
  SELECT s.`order_hk` AS _vf_hash, s.`ordered_at`, s.`status` FROM `_vf_stored` AS s
  LEFT JOIN (
    SELECT n.*,
      CRC32(CONCAT_WS('|',
        TRIM(TRAILING '0'
        FROM REPLACE(REPLACE(REPLACE(n._vf_hash, '.', '0'), ':', '0'), ' ', '0')))) AS _vf_probe
    FROM `last_changes` AS n LIMIT 18446744073709551614
  ) AS n
    ON n._vf_probe = CRC32(CONCAT_WS('|',
      TRIM(
        TRAILING '0' FROM REPLACE(REPLACE(REPLACE(s.`order_hk`, '.', '0'), ':', '0'), ' ', '0'))))
      AND (s.`order_hk` = n._vf_hash) IS TRUE
  WHERE s.`load_date` >= COALESCE(n._vf_date, s.`load_date`)
),
`current_by_key` AS (
  SELECT DISTINCT p.`order_no` AS _vf_key_1, c._vf_hash, c.`ordered_at`, c.`status`
  FROM `main`.`hub_order` AS p
  STRAIGHT_JOIN (
    SELECT c.*,
      CRC32(CONCAT_WS('|',
        TRIM(TRAILING '0'
        FROM REPLACE(REPLACE(REPLACE(c._vf_hash, '.', '0'), ':', '0'), ' ', '0')))) AS _vf_probe
    FROM `current_rows` AS c LIMIT 18446744073709551614
  ) AS c
    ON c._vf_probe = CRC32(CONCAT_WS('|',
      TRIM(
        TRAILING '0' FROM REPLACE(REPLACE(REPLACE(p.`order_hk`, '.', '0'), ':', '0'), ' ', '0'))))
      AND (p.`order_hk` = c._vf_hash) IS TRUE
  WHERE p.`order_hk` NOT IN (CAST('00000000000000000000000000000000' AS CHAR))
)
SELECT `order_no`, `ordered_at`, `status`, _vf_date, _vf_hash FROM `_vf_differing`
UNION ALL
SELECT f.`order_no`, f.`ordered_at`, f.`status`,
  CAST('2025-02-28 23:00:00' AS DATETIME(6)) AS _vf_date, k._vf_hash
FROM `main`.`feed_orders` AS f
STRAIGHT_JOIN (
  SELECT k.*,
    CRC32(CONCAT_WS('|',
      TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(k._vf_key_1, '.', '0'), ':', '0'), ' ', '0')),
      TRIM(
        TRAILING '0' FROM REPLACE(REPLACE(REPLACE(k.`ordered_at`, '.', '0'), ':', '0'), ' ', '0')),
      TRIM(TRAILING '0'
      FROM REPLACE(REPLACE(REPLACE(k.`status`, '.', '0'), ':', '0'), ' ', '0')))) AS _vf_probe
  FROM `current_by_key` AS k LIMIT 18446744073709551614
) AS k
  ON k._vf_probe = CRC32(CONCAT_WS('|',
    TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(f.`order_no`, '.', '0'), ':', '0'), ' ', '0')),
    TRIM(TRAILING '0'
    FROM REPLACE(
      REPLACE(REPLACE(CAST(f.`ordered_at` AS DATETIME(6)), '.', '0'), ':', '0'), ' ', '0')),
    TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(f.`status`, '.', '0'), ':', '0'), ' ', '0'))))
    AND (f.`order_no` = k._vf_key_1 AND CAST(f.`ordered_at` AS DATETIME(6)) <=> k.`ordered_at`
      AND f.`status` <=> k.`status`) IS TRUE;

-- Rank the rows of the keys that have several (only if _vf_batch has rows)
CREATE TEMPORARY TABLE `_vf_duplicated` AS
WITH `compared` AS (SELECT f._vf_hash AS _vf_fingerprint FROM `_vf_batch` AS f),
`duplicated_keys` AS (
  SELECT _vf_fingerprint FROM `compared` AS v GROUP BY _vf_fingerprint HAVING COUNT(*) > 1
),
`ranked_rows` AS (
  SELECT f.*,
    ROW_NUMBER() OVER (
      PARTITION BY f._vf_hash
      ORDER BY f.`ordered_at` DESC, f.`status` DESC, f.`order_no` DESC) AS _vf_rank,
    TRUE AS _vf_is_newest
  FROM `_vf_batch` AS f
  WHERE f._vf_hash IS NOT NULL
    AND f._vf_hash IN (SELECT _vf_fingerprint FROM `duplicated_keys` AS d)
),
`beside_winner` AS (
  SELECT f.*,
    NOT f._vf_for_differs_from_winner_0 <=> f._vf_for_differs_from_winner_1
      OR NOT f._vf_for_differs_from_winner_2 <=> f._vf_for_differs_from_winner_3 AS _vf_differs_from_winner
  FROM (
    SELECT f.*, f.`ordered_at` AS _vf_for_differs_from_winner_0,
      FIRST_VALUE(f.`ordered_at`) OVER w1 AS _vf_for_differs_from_winner_1,
      f.`status` AS _vf_for_differs_from_winner_2,
      FIRST_VALUE(f.`status`) OVER w1 AS _vf_for_differs_from_winner_3
    FROM `ranked_rows` AS f
    WINDOW w1 AS (PARTITION BY f._vf_hash ORDER BY _vf_rank IS NULL, _vf_rank)
  ) AS f
)
SELECT f.*,
  FIRST_VALUE(CASE WHEN _vf_is_newest AND _vf_differs_from_winner THEN 1 ELSE 0 END) OVER (
    PARTITION BY f._vf_hash
    ORDER BY CASE
      WHEN _vf_is_newest AND _vf_differs_from_winner THEN 1
      ELSE 0
    END DESC) AS _vf_undecided
FROM `beside_winner` AS f;

-- Refuse different rows for one key, if nothing says which is newer; a row here fails the load
-- (only if _vf_duplicated has rows)
WITH `faults` AS (
  SELECT f.`order_no`, f.`ordered_at`, f.`status` FROM `_vf_duplicated` AS f
  WHERE _vf_undecided = 1 AND _vf_is_newest LIMIT 18446744073709551614
)
SELECT * FROM `faults` LIMIT 5;

-- Collect the rejected rows: NULL key (only if _vf_batch has rows)
CREATE TEMPORARY TABLE `_vf_rejected` AS
WITH `rejected_rows` AS (
  SELECT f.`order_no`, f.`ordered_at`, f.`status`, CAST('NULL key' AS CHAR) AS _vf_reason
  FROM `_vf_batch` AS f
  WHERE f._vf_hash IS NULL
)
SELECT _vf_reason AS `reason`,
  CAST(JSON_OBJECT('order_no', CAST(r.`order_no` AS CHAR), 'ordered_at',
    CAST(CASE
      WHEN INSTR(CAST(CAST(r.`ordered_at` AS DATETIME(6)) AS CHAR), '.') > 0
        THEN TRIM(TRAILING '.'
        FROM TRIM(TRAILING '0' FROM CAST(CAST(r.`ordered_at` AS DATETIME(6)) AS CHAR)))
      ELSE CAST(CAST(r.`ordered_at` AS DATETIME(6)) AS CHAR)
    END AS CHAR),
    'status', CAST(r.`status` AS CHAR)) AS CHAR) AS `content`
FROM `rejected_rows` AS r;

-- Store the rejects that are not stored yet (only if _vf_rejected has rows)
INSERT INTO `main`.`vaultflow_rejects` (
  `table_name`, `reason`, `content`, `content_hash`, `load_date`)
SELECT DISTINCT 'sat_order' AS `table_name`, r.`reason`, r.`content`,
  MD5(r.`content`) AS `content_hash`, CAST('2025-02-28 23:00:00' AS DATETIME(6)) AS `load_date`
FROM `_vf_rejected` AS r
WHERE NOT EXISTS(
  SELECT 1
  FROM (
    SELECT `kept`.`table_name`, `kept`.`reason`, `kept`.`content_hash`,
      CRC32(CONCAT_WS('|',
        TRIM(TRAILING '0'
        FROM REPLACE(REPLACE(REPLACE(`kept`.`reason`, '.', '0'), ':', '0'), ' ', '0')),
        TRIM(TRAILING '0'
        FROM REPLACE(
          REPLACE(REPLACE(`kept`.`content_hash`, '.', '0'), ':', '0'), ' ', '0')))) AS _vf_probe
    FROM `main`.`vaultflow_rejects` AS `kept` LIMIT 18446744073709551614
  ) AS `kept`
  WHERE `kept`._vf_probe = CRC32(CONCAT_WS('|',
    TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(r.`reason`, '.', '0'), ':', '0'), ' ', '0')),
    TRIM(
      TRAILING '0' FROM REPLACE(REPLACE(REPLACE(MD5(r.`content`), '.', '0'), ':', '0'), ' ', '0'))))
    AND (`kept`.`table_name` = 'sat_order' AND `kept`.`reason` = r.`reason`
      AND `kept`.`content_hash` = MD5(r.`content`)) IS TRUE
);

-- Keep the rows that differ from the one before them (only if _vf_batch has rows)
CREATE TEMPORARY TABLE `_vf_changes` AS
WITH `winners` AS (
  SELECT `order_no`, `ordered_at`, `status`, _vf_hash, _vf_date FROM `_vf_batch` AS f
  WHERE f._vf_hash IS NOT NULL
    AND NOT EXISTS(
      SELECT 1
      FROM (
        SELECT d.*,
          CRC32(CONCAT_WS('|',
            TRIM(TRAILING '0'
            FROM REPLACE(REPLACE(REPLACE(d._vf_hash, '.', '0'), ':', '0'), ' ', '0')))) AS _vf_probe
        FROM `_vf_duplicated` AS d LIMIT 18446744073709551614
      ) AS d
      WHERE d._vf_probe = CRC32(CONCAT_WS('|',
        TRIM(
          TRAILING '0' FROM REPLACE(REPLACE(REPLACE(f._vf_hash, '.', '0'), ':', '0'), ' ', '0'))))
        AND (d._vf_hash = f._vf_hash) IS TRUE
    )
  UNION ALL
  SELECT `order_no`, `ordered_at`, `status`, _vf_hash, _vf_date FROM `_vf_duplicated` AS f
  WHERE _vf_rank = 1
),
`timeline` AS (
  SELECT `order_hk` AS _vf_hash, `load_date` AS _vf_date, `ordered_at`, `status`, `record_source`,
    0 AS _vf_origin,
    ROW_NUMBER() OVER (
      PARTITION BY `order_hk`, `load_date`
      ORDER BY `ordered_at` IS NULL, `ordered_at`, `status` IS NULL, `status`) AS _vf_place
  FROM `_vf_stored`
  UNION ALL
  SELECT f._vf_hash, f._vf_date, CAST(f.`ordered_at` AS DATETIME(6)) AS `ordered_at`, f.`status`,
    CAST('shop.orders' AS CHAR) AS `record_source`, 2 AS _vf_origin, 1 AS _vf_place
  FROM `winners` AS f
),
`compared` AS (
  SELECT e.*, e._vf_for_stored_up_to_0 AS _vf_stored_up_to,
    e._vf_for_stored_up_to_1 AS _vf_previous_date,
    NOT e._vf_for_stored_up_to_2 <=> e._vf_for_stored_up_to_3
      OR NOT e._vf_for_stored_up_to_4 <=> e._vf_for_stored_up_to_5 AS _vf_differs
  FROM (
    SELECT e.*,
      FIRST_VALUE(CASE WHEN _vf_origin = 0 THEN _vf_date END) OVER (
        PARTITION BY _vf_hash
        ORDER BY CASE WHEN _vf_origin = 0 THEN _vf_date END DESC) AS _vf_for_stored_up_to_0,
      LAG(_vf_date) OVER w1 AS _vf_for_stored_up_to_1, `ordered_at` AS _vf_for_stored_up_to_2,
      LAG(`ordered_at`) OVER w1 AS _vf_for_stored_up_to_3, `status` AS _vf_for_stored_up_to_4,
      LAG(`status`) OVER w1 AS _vf_for_stored_up_to_5
    FROM `timeline` AS e
    WINDOW w1 AS (
      PARTITION BY _vf_hash
      ORDER BY _vf_date IS NULL, _vf_date, _vf_origin IS NULL, _vf_origin, _vf_place IS NULL,
        _vf_place)
  ) AS e
)
SELECT * FROM `compared` AS e
WHERE _vf_origin = 2 AND (_vf_previous_date IS NULL OR _vf_differs);

-- Refuse late rows; a row here fails the load (this and the next 1 only if _vf_changes has rows)
WITH `faults` AS (
  SELECT c._vf_hash AS `order_hk`, c._vf_date AS `dated`, c._vf_stored_up_to AS `stored up to`
  FROM `_vf_changes` AS c
  WHERE c._vf_date <= c._vf_stored_up_to
    AND NOT EXISTS(
      SELECT 1
      FROM (
        SELECT s.*,
          CRC32(CONCAT_WS('|',
            TRIM(TRAILING '0'
            FROM REPLACE(REPLACE(REPLACE(s.`order_hk`, '.', '0'), ':', '0'), ' ', '0')),
            TRIM(TRAILING '0'
            FROM REPLACE(REPLACE(REPLACE(s.`load_date`, '.', '0'), ':', '0'), ' ', '0')),
            TRIM(TRAILING '0'
            FROM REPLACE(REPLACE(REPLACE(s.`ordered_at`, '.', '0'), ':', '0'), ' ', '0')),
            TRIM(TRAILING '0'
            FROM REPLACE(REPLACE(REPLACE(s.`status`, '.', '0'), ':', '0'), ' ', '0')))) AS _vf_probe
        FROM `_vf_stored` AS s LIMIT 18446744073709551614
      ) AS s
      WHERE s._vf_probe = CRC32(CONCAT_WS('|',
        TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(c._vf_hash, '.', '0'), ':', '0'), ' ', '0')),
        TRIM(TRAILING '0'
        FROM REPLACE(REPLACE(REPLACE(c._vf_stored_up_to, '.', '0'), ':', '0'), ' ', '0')),
        TRIM(TRAILING '0'
        FROM REPLACE(REPLACE(REPLACE(c.`ordered_at`, '.', '0'), ':', '0'), ' ', '0')),
        TRIM(
          TRAILING '0' FROM REPLACE(REPLACE(REPLACE(c.`status`, '.', '0'), ':', '0'), ' ', '0'))))
        AND (s.`order_hk` = c._vf_hash AND s.`load_date` = c._vf_stored_up_to
          AND s.`ordered_at` <=> c.`ordered_at` AND s.`status` <=> c.`status`) IS TRUE
    )
  LIMIT 18446744073709551614
)
SELECT * FROM `faults` LIMIT 5;

-- Add the changed rows
INSERT INTO `main`.`sat_order` (`order_hk`, `load_date`, `ordered_at`, `status`, `record_source`)
SELECT c._vf_hash AS `order_hk`, c._vf_date AS `load_date`, c.`ordered_at`, c.`status`,
  c.`record_source`
FROM `_vf_changes` AS c
WHERE _vf_stored_up_to IS NULL OR _vf_date > _vf_stored_up_to;

-- Count the rows read
SELECT COUNT(*) FROM `main`.`feed_orders` AS f;
COMMIT;

-- satellite sat_order_line, declared at shop/models/shop.hdv:241
BEGIN;

-- Hash the rows of feed 'order_lines' that differ from their key's current row
CREATE TEMPORARY TABLE `_vf_differing` AS
WITH `last_changes` AS (
  SELECT `order_line_hk` AS _vf_hash, MAX(`load_date`) AS _vf_date FROM `main`.`sat_order_line`
  WHERE `load_date` > (SELECT MIN(`load_date`) FROM `main`.`sat_order_line`)
  GROUP BY `order_line_hk`
),
`current_rows` AS (
  SELECT s.`order_line_hk` AS _vf_hash, s.`quantity`, s.`unit_price`
  FROM `main`.`sat_order_line` AS s
  LEFT JOIN (
    SELECT n.*,
      CRC32(CONCAT_WS('|',
        TRIM(TRAILING '0'
        FROM REPLACE(REPLACE(REPLACE(n._vf_hash, '.', '0'), ':', '0'), ' ', '0')))) AS _vf_probe
    FROM `last_changes` AS n LIMIT 18446744073709551614
  ) AS n
    ON n._vf_probe = CRC32(CONCAT_WS('|',
      TRIM(TRAILING '0'
      FROM REPLACE(REPLACE(REPLACE(s.`order_line_hk`, '.', '0'), ':', '0'), ' ', '0'))))
      AND (s.`order_line_hk` = n._vf_hash) IS TRUE
  WHERE s.`load_date` >= COALESCE(n._vf_date, s.`load_date`)
),
`current_by_key` AS (
  SELECT h1.`order_no` AS _vf_key_1, h2.`product_code` AS _vf_key_2, p.`line_no` AS _vf_key_3,
    c.`quantity`, c.`unit_price`
  FROM `main`.`lnk_order_line` AS p
  STRAIGHT_JOIN (
    SELECT h1.`order_hk`, h1.`order_no`, h1.`load_date`,
      CRC32(CONCAT_WS('|',
        TRIM(TRAILING '0'
        FROM REPLACE(REPLACE(REPLACE(h1.`order_hk`, '.', '0'), ':', '0'), ' ', '0')))) AS _vf_probe
    FROM `main`.`hub_order` AS h1 LIMIT 18446744073709551614
  ) AS h1
    ON h1._vf_probe = CRC32(CONCAT_WS('|',
      TRIM(
        TRAILING '0' FROM REPLACE(REPLACE(REPLACE(p.`order_hk`, '.', '0'), ':', '0'), ' ', '0'))))
      AND (h1.`order_hk` = p.`order_hk`) IS TRUE
  STRAIGHT_JOIN (
    SELECT h2.`product_hk`, h2.`product_code`, h2.`load_date`,
      CRC32(CONCAT_WS('|',
        TRIM(TRAILING '0'
        FROM REPLACE(
          REPLACE(REPLACE(h2.`product_hk`, '.', '0'), ':', '0'), ' ', '0')))) AS _vf_probe
    FROM `main`.`hub_product` AS h2 LIMIT 18446744073709551614
  ) AS h2
    ON h2._vf_probe = CRC32(CONCAT_WS('|',
      TRIM(
        TRAILING '0' FROM REPLACE(REPLACE(REPLACE(p.`product_hk`, '.', '0'), ':', '0'), ' ', '0'))))
      AND (h2.`product_hk` = p.`product_hk`) IS TRUE
  STRAIGHT_JOIN (
    SELECT c.*,
      CRC32(CONCAT_WS('|',
        TRIM(TRAILING '0'
        FROM REPLACE(REPLACE(REPLACE(c._vf_hash, '.', '0'), ':', '0'), ' ', '0')))) AS _vf_probe
    FROM `current_rows` AS c LIMIT 18446744073709551614
  ) AS c
    ON c._vf_probe = CRC32(CONCAT_WS('|',
      TRIM(TRAILING '0'
      FROM REPLACE(REPLACE(REPLACE(p.`order_line_hk`, '.', '0'), ':', '0'), ' ', '0'))))
      AND (p.`order_line_hk` = c._vf_hash) IS TRUE
  WHERE h1.`order_hk` NOT IN (CAST('00000000000000000000000000000000' AS CHAR))
    AND h2.`product_hk` NOT IN (CAST('00000000000000000000000000000000' AS CHAR))
),
`hashed_rows` AS (
  SELECT f.`order_no`, f.`product_code`, f.`line_no`, f.`quantity`, f.`unit_price`,
    CAST('2025-02-28 23:00:00' AS DATETIME(6)) AS _vf_date,
    MD5(CASE
      WHEN OCTET_LENGTH(f.`order_no`) = CHAR_LENGTH(f.`order_no`) AND ASCII(f.`order_no`) > 32
        AND ASCII(RIGHT(f.`order_no`, 1)) > 32
        THEN UPPER(f.`order_no`)
      WHEN f.`order_no` <> ''
        THEN NULLIF(CAST(UPPER(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(
          REGEXP_REPLACE(f.`order_no`, '^[\\x00-\\x20]+|[\\x00-\\x20]+\\z', ''), 'ß', 'SS'),
          'ŉ', 'ʼN'),
          'ǰ', 'J̌'),
          'ΐ', 'Ϊ́'),
          'ΰ', 'Ϋ́'),
          'և', 'ԵՒ'),
          'ẖ', 'H̱'),
          'ẗ', 'T̈'),
          'ẘ', 'W̊'),
          'ẙ', 'Y̊'),
          'ẚ', 'Aʾ'),
          'ὐ', 'Υ̓'),
          'ὒ', 'Υ̓̀'),
          'ὔ', 'Υ̓́'),
          'ὖ', 'Υ̓͂'),
          'ᾀ', 'ἈΙ'),
          'ᾁ', 'ἉΙ'),
          'ᾂ', 'ἊΙ'),
          'ᾃ', 'ἋΙ'),
          'ᾄ', 'ἌΙ'),
          'ᾅ', 'ἍΙ'),
          'ᾆ', 'ἎΙ'),
          'ᾇ', 'ἏΙ'),
          'ᾈ', 'ἈΙ'),
          'ᾉ', 'ἉΙ'),
          'ᾊ', 'ἊΙ'),
          'ᾋ', 'ἋΙ'),
          'ᾌ', 'ἌΙ'),
          'ᾍ', 'ἍΙ'),
          'ᾎ', 'ἎΙ'),
          'ᾏ', 'ἏΙ'),
          'ᾐ', 'ἨΙ'),
          'ᾑ', 'ἩΙ'),
          'ᾒ', 'ἪΙ'),
          'ᾓ', 'ἫΙ'),
          'ᾔ', 'ἬΙ'),
          'ᾕ', 'ἭΙ'),
          'ᾖ', 'ἮΙ'),
          'ᾗ', 'ἯΙ'),
          'ᾘ', 'ἨΙ'),
          'ᾙ', 'ἩΙ'),
          'ᾚ', 'ἪΙ'),
          'ᾛ', 'ἫΙ'),
          'ᾜ', 'ἬΙ'),
          'ᾝ', 'ἭΙ'),
          'ᾞ', 'ἮΙ'),
          'ᾟ', 'ἯΙ'),
          'ᾠ', 'ὨΙ'),
          'ᾡ', 'ὩΙ'),
          'ᾢ', 'ὪΙ'),
          'ᾣ', 'ὫΙ'),
          'ᾤ', 'ὬΙ'),
          'ᾥ', 'ὭΙ'),
          'ᾦ', 'ὮΙ'),
          'ᾧ', 'ὯΙ'),
          'ᾨ', 'ὨΙ'),
          'ᾩ', 'ὩΙ'),
          'ᾪ', 'ὪΙ'),
          'ᾫ', 'ὫΙ'),
          'ᾬ', 'ὬΙ'),
          'ᾭ', 'ὭΙ'),
          'ᾮ', 'ὮΙ'),
          'ᾯ', 'ὯΙ'),
          'ᾲ', 'ᾺΙ'),
          'ᾳ', 'ΑΙ'),
          'ᾴ', 'ΆΙ'),
          'ᾶ', 'Α͂'),
          'ᾷ', 'Α͂Ι'),
          'ᾼ', 'ΑΙ'),
          'ῂ', 'ῊΙ'),
          'ῃ', 'ΗΙ'),
          'ῄ', 'ΉΙ'),
          'ῆ', 'Η͂'),
          'ῇ', 'Η͂Ι'),
          'ῌ', 'ΗΙ'),
          'ῒ', 'Ϊ̀'),
          'ΐ', 'Ϊ́'),
          'ῖ', 'Ι͂'),
          'ῗ', 'Ϊ͂'),
          'ῢ', 'Ϋ̀'),
          'ΰ', 'Ϋ́'),
          'ῤ', 'Ρ̓'),
          'ῦ', 'Υ͂'),
          'ῧ', 'Ϋ͂'),
          'ῲ', 'ῺΙ'),
          'ῳ', 'ΩΙ'),
          'ῴ', 'ΏΙ'),
          'ῶ', 'Ω͂'),
          'ῷ', 'Ω͂Ι'),
          'ῼ', 'ΩΙ'),
          'ﬀ', 'FF'),
          'ﬁ', 'FI'),
          'ﬂ', 'FL'),
          'ﬃ', 'FFI'),
          'ﬄ', 'FFL'),
          'ﬅ', 'ST'),
          'ﬆ', 'ST'),
          'ﬓ', 'ՄՆ'),
          'ﬔ', 'ՄԵ'),
          'ﬕ', 'ՄԻ'),
          'ﬖ', 'ՎՆ'),
          'ﬗ', 'ՄԽ') COLLATE utf8mb4_uca1400_as_cs) AS CHAR),
          '')
      ELSE '^^'
    END) AS _vf_hub_1,
    CASE
      WHEN ASCII(f.`order_no`) > 32 THEN FALSE
      ELSE COALESCE(REGEXP_REPLACE(f.`order_no`, '^[\\x00-\\x20]+|[\\x00-\\x20]+\\z', ''), '') = ''
    END AS _vf_hub_1_keyless,
    MD5(CASE
      WHEN OCTET_LENGTH(f.`product_code`) = CHAR_LENGTH(f.`product_code`)
        AND ASCII(f.`product_code`) > 32 AND ASCII(RIGHT(f.`product_code`, 1)) > 32
        THEN UPPER(f.`product_code`)
      WHEN f.`product_code` <> ''
        THEN NULLIF(CAST(UPPER(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(
          REGEXP_REPLACE(f.`product_code`, '^[\\x00-\\x20]+|[\\x00-\\x20]+\\z', ''), 'ß', 'SS'),
          'ŉ', 'ʼN'),
          'ǰ', 'J̌'),
          'ΐ', 'Ϊ́'),
          'ΰ', 'Ϋ́'),
          'և', 'ԵՒ'),
          'ẖ', 'H̱'),
          'ẗ', 'T̈'),
          'ẘ', 'W̊'),
          'ẙ', 'Y̊'),
          'ẚ', 'Aʾ'),
          'ὐ', 'Υ̓'),
          'ὒ', 'Υ̓̀'),
          'ὔ', 'Υ̓́'),
          'ὖ', 'Υ̓͂'),
          'ᾀ', 'ἈΙ'),
          'ᾁ', 'ἉΙ'),
          'ᾂ', 'ἊΙ'),
          'ᾃ', 'ἋΙ'),
          'ᾄ', 'ἌΙ'),
          'ᾅ', 'ἍΙ'),
          'ᾆ', 'ἎΙ'),
          'ᾇ', 'ἏΙ'),
          'ᾈ', 'ἈΙ'),
          'ᾉ', 'ἉΙ'),
          'ᾊ', 'ἊΙ'),
          'ᾋ', 'ἋΙ'),
          'ᾌ', 'ἌΙ'),
          'ᾍ', 'ἍΙ'),
          'ᾎ', 'ἎΙ'),
          'ᾏ', 'ἏΙ'),
          'ᾐ', 'ἨΙ'),
          'ᾑ', 'ἩΙ'),
          'ᾒ', 'ἪΙ'),
          'ᾓ', 'ἫΙ'),
          'ᾔ', 'ἬΙ'),
          'ᾕ', 'ἭΙ'),
          'ᾖ', 'ἮΙ'),
          'ᾗ', 'ἯΙ'),
          'ᾘ', 'ἨΙ'),
          'ᾙ', 'ἩΙ'),
          'ᾚ', 'ἪΙ'),
          'ᾛ', 'ἫΙ'),
          'ᾜ', 'ἬΙ'),
          'ᾝ', 'ἭΙ'),
          'ᾞ', 'ἮΙ'),
          'ᾟ', 'ἯΙ'),
          'ᾠ', 'ὨΙ'),
          'ᾡ', 'ὩΙ'),
          'ᾢ', 'ὪΙ'),
          'ᾣ', 'ὫΙ'),
          'ᾤ', 'ὬΙ'),
          'ᾥ', 'ὭΙ'),
          'ᾦ', 'ὮΙ'),
          'ᾧ', 'ὯΙ'),
          'ᾨ', 'ὨΙ'),
          'ᾩ', 'ὩΙ'),
          'ᾪ', 'ὪΙ'),
          'ᾫ', 'ὫΙ'),
          'ᾬ', 'ὬΙ'),
          'ᾭ', 'ὭΙ'),
          'ᾮ', 'ὮΙ'),
          'ᾯ', 'ὯΙ'),
          'ᾲ', 'ᾺΙ'),
          'ᾳ', 'ΑΙ'),
          'ᾴ', 'ΆΙ'),
          'ᾶ', 'Α͂'),
          'ᾷ', 'Α͂Ι'),
          'ᾼ', 'ΑΙ'),
          'ῂ', 'ῊΙ'),
          'ῃ', 'ΗΙ'),
          'ῄ', 'ΉΙ'),
          'ῆ', 'Η͂'),
          'ῇ', 'Η͂Ι'),
          'ῌ', 'ΗΙ'),
          'ῒ', 'Ϊ̀'),
          'ΐ', 'Ϊ́'),
          'ῖ', 'Ι͂'),
          'ῗ', 'Ϊ͂'),
          'ῢ', 'Ϋ̀'),
          'ΰ', 'Ϋ́'),
          'ῤ', 'Ρ̓'),
          'ῦ', 'Υ͂'),
          'ῧ', 'Ϋ͂'),
          'ῲ', 'ῺΙ'),
          'ῳ', 'ΩΙ'),
          'ῴ', 'ΏΙ'),
          'ῶ', 'Ω͂'),
          'ῷ', 'Ω͂Ι'),
          'ῼ', 'ΩΙ'),
          'ﬀ', 'FF'),
          'ﬁ', 'FI'),
          'ﬂ', 'FL'),
          'ﬃ', 'FFI'),
          'ﬄ', 'FFL'),
          'ﬅ', 'ST'),
          'ﬆ', 'ST'),
          'ﬓ', 'ՄՆ'),
          'ﬔ', 'ՄԵ'),
          'ﬕ', 'ՄԻ'),
          'ﬖ', 'ՎՆ'),
          'ﬗ', 'ՄԽ') COLLATE utf8mb4_uca1400_as_cs) AS CHAR),
          '')
      ELSE '^^'
    END) AS _vf_hub_2,
    CASE
      WHEN ASCII(f.`product_code`) > 32 THEN FALSE
      ELSE COALESCE(
        REGEXP_REPLACE(f.`product_code`, '^[\\x00-\\x20]+|[\\x00-\\x20]+\\z', ''), '') = ''
    END AS _vf_hub_2_keyless
  FROM `main`.`feed_order_lines` AS f
  WHERE NOT EXISTS(
    SELECT 1
    FROM (
      SELECT k.*,
        CRC32(CONCAT_WS('|',
          TRIM(
            TRAILING '0' FROM REPLACE(REPLACE(REPLACE(k._vf_key_1, '.', '0'), ':', '0'), ' ', '0')),
          TRIM(
            TRAILING '0' FROM REPLACE(REPLACE(REPLACE(k._vf_key_2, '.', '0'), ':', '0'), ' ', '0')),
          TRIM(
            TRAILING '0' FROM REPLACE(REPLACE(REPLACE(k._vf_key_3, '.', '0'), ':', '0'), ' ', '0')),
          TRIM(TRAILING '0'
          FROM REPLACE(REPLACE(REPLACE(k.`quantity`, '.', '0'), ':', '0'), ' ', '0')),
          TRIM(TRAILING '0'
          FROM REPLACE(
            REPLACE(REPLACE(k.`unit_price`, '.', '0'), ':', '0'), ' ', '0')))) AS _vf_probe
      FROM `current_by_key` AS k LIMIT 18446744073709551614
    ) AS k
    WHERE k._vf_probe = CRC32(CONCAT_WS('|',
      TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(f.`order_no`, '.', '0'), ':', '0'), ' ', '0')),
      TRIM(TRAILING '0'
      FROM REPLACE(REPLACE(REPLACE(f.`product_code`, '.', '0'), ':', '0'), ' ', '0')),
      TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(f.`line_no`, '.', '0'), ':', '0'), ' ', '0')),
      TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(f.`quantity`, '.', '0'), ':', '0'), ' ', '0')),
      TRIM(TRAILING '0'
      FROM REPLACE(
        REPLACE(REPLACE(CAST(f.`unit_price` AS DECIMAL(11,2)), '.', '0'), ':', '0'), ' ', '0'))))
      AND (f.`order_no` = k._vf_key_1 AND f.`product_code` = k._vf_key_2
        AND f.`line_no` = k._vf_key_3 AND f.`quantity` <=> k.`quantity`
        AND CAST(f.`unit_price` AS DECIMAL(11,2)) <=> k.`unit_price`) IS TRUE
  )
  LIMIT 18446744073709551614
)
SELECT f.*,
  MD5(NULLIF(CONCAT_WS('||', COALESCE(UPPER(f._vf_hub_1), '^^'), COALESCE(UPPER(f._vf_hub_2), '^^'),
    COALESCE(CAST(f.`line_no` AS CHAR), '^^')),
    '')) AS _vf_hash
FROM `hashed_rows` AS f;

-- Fetch the stored rows of those keys (this and the next 1 only if _vf_differing has rows)
CREATE TEMPORARY TABLE `_vf_stored` AS
SELECT `order_line_hk`, `load_date`, `quantity`, `unit_price`, `record_source`
FROM `main`.`sat_order_line` AS s
WHERE s.`order_line_hk` IN (SELECT _vf_hash FROM `_vf_differing`);

-- Add those keys' unchanged rows, which compete with the changed ones
CREATE TEMPORARY TABLE `_vf_batch` AS
WITH `last_changes` AS (
  SELECT `order_line_hk` AS _vf_hash, MAX(`load_date`) AS _vf_date FROM `_vf_stored`
  WHERE `load_date` > (SELECT MIN(`load_date`) FROM `_vf_stored`)
  GROUP BY `order_line_hk`
),
`current_rows` AS (
  SELECT s.`order_line_hk` AS _vf_hash, s.`quantity`, s.`unit_price` FROM `_vf_stored` AS s
  LEFT JOIN (
    SELECT n.*,
      CRC32(CONCAT_WS('|',
        TRIM(TRAILING '0'
        FROM REPLACE(REPLACE(REPLACE(n._vf_hash, '.', '0'), ':', '0'), ' ', '0')))) AS _vf_probe
    FROM `last_changes` AS n LIMIT 18446744073709551614
  ) AS n
    ON n._vf_probe = CRC32(CONCAT_WS('|',
      TRIM(TRAILING '0'
      FROM REPLACE(REPLACE(REPLACE(s.`order_line_hk`, '.', '0'), ':', '0'), ' ', '0'))))
      AND (s.`order_line_hk` = n._vf_hash) IS TRUE
  WHERE s.`load_date` >= COALESCE(n._vf_date, s.`load_date`)
),
`current_by_key` AS (
  SELECT DISTINCT h1.`order_no` AS _vf_key_1, h2.`product_code` AS _vf_key_2,
    p.`line_no` AS _vf_key_3, c._vf_hash, c.`quantity`, c.`unit_price`
  FROM `main`.`lnk_order_line` AS p
  STRAIGHT_JOIN (
    SELECT h1.`order_hk`, h1.`order_no`, h1.`load_date`,
      CRC32(CONCAT_WS('|',
        TRIM(TRAILING '0'
        FROM REPLACE(REPLACE(REPLACE(h1.`order_hk`, '.', '0'), ':', '0'), ' ', '0')))) AS _vf_probe
    FROM `main`.`hub_order` AS h1 LIMIT 18446744073709551614
  ) AS h1
    ON h1._vf_probe = CRC32(CONCAT_WS('|',
      TRIM(
        TRAILING '0' FROM REPLACE(REPLACE(REPLACE(p.`order_hk`, '.', '0'), ':', '0'), ' ', '0'))))
      AND (h1.`order_hk` = p.`order_hk`) IS TRUE
  STRAIGHT_JOIN (
    SELECT h2.`product_hk`, h2.`product_code`, h2.`load_date`,
      CRC32(CONCAT_WS('|',
        TRIM(TRAILING '0'
        FROM REPLACE(
          REPLACE(REPLACE(h2.`product_hk`, '.', '0'), ':', '0'), ' ', '0')))) AS _vf_probe
    FROM `main`.`hub_product` AS h2 LIMIT 18446744073709551614
  ) AS h2
    ON h2._vf_probe = CRC32(CONCAT_WS('|',
      TRIM(
        TRAILING '0' FROM REPLACE(REPLACE(REPLACE(p.`product_hk`, '.', '0'), ':', '0'), ' ', '0'))))
      AND (h2.`product_hk` = p.`product_hk`) IS TRUE
  STRAIGHT_JOIN (
    SELECT c.*,
      CRC32(CONCAT_WS('|',
        TRIM(TRAILING '0'
        FROM REPLACE(REPLACE(REPLACE(c._vf_hash, '.', '0'), ':', '0'), ' ', '0')))) AS _vf_probe
    FROM `current_rows` AS c LIMIT 18446744073709551614
  ) AS c
    ON c._vf_probe = CRC32(CONCAT_WS('|',
      TRIM(TRAILING '0'
      FROM REPLACE(REPLACE(REPLACE(p.`order_line_hk`, '.', '0'), ':', '0'), ' ', '0'))))
      AND (p.`order_line_hk` = c._vf_hash) IS TRUE
  WHERE h1.`order_hk` NOT IN (CAST('00000000000000000000000000000000' AS CHAR))
    AND h2.`product_hk` NOT IN (CAST('00000000000000000000000000000000' AS CHAR))
)
SELECT `order_no`, `product_code`, `line_no`, `quantity`, `unit_price`, _vf_date, _vf_hash
FROM `_vf_differing`
UNION ALL
SELECT f.`order_no`, f.`product_code`, f.`line_no`, f.`quantity`, f.`unit_price`,
  CAST('2025-02-28 23:00:00' AS DATETIME(6)) AS _vf_date, k._vf_hash
FROM `main`.`feed_order_lines` AS f
STRAIGHT_JOIN (
  SELECT k.*,
    CRC32(CONCAT_WS('|',
      TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(k._vf_key_1, '.', '0'), ':', '0'), ' ', '0')),
      TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(k._vf_key_2, '.', '0'), ':', '0'), ' ', '0')),
      TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(k._vf_key_3, '.', '0'), ':', '0'), ' ', '0')),
      TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(k.`quantity`, '.', '0'), ':', '0'), ' ', '0')),
      TRIM(TRAILING '0'
      FROM REPLACE(REPLACE(REPLACE(k.`unit_price`, '.', '0'), ':', '0'), ' ', '0')))) AS _vf_probe
  FROM `current_by_key` AS k LIMIT 18446744073709551614
) AS k
  ON k._vf_probe = CRC32(CONCAT_WS('|',
    TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(f.`order_no`, '.', '0'), ':', '0'), ' ', '0')),
    TRIM(
      TRAILING '0' FROM REPLACE(REPLACE(REPLACE(f.`product_code`, '.', '0'), ':', '0'), ' ', '0')),
    TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(f.`line_no`, '.', '0'), ':', '0'), ' ', '0')),
    TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(f.`quantity`, '.', '0'), ':', '0'), ' ', '0')),
    TRIM(TRAILING '0'
    FROM REPLACE(
      REPLACE(REPLACE(CAST(f.`unit_price` AS DECIMAL(11,2)), '.', '0'), ':', '0'), ' ', '0'))))
    AND (f.`order_no` = k._vf_key_1 AND f.`product_code` = k._vf_key_2 AND f.`line_no` = k._vf_key_3
      AND f.`quantity` <=> k.`quantity`
      AND CAST(f.`unit_price` AS DECIMAL(11,2)) <=> k.`unit_price`) IS TRUE;

-- Rank the rows of the keys that have several (only if _vf_batch has rows)
CREATE TEMPORARY TABLE `_vf_duplicated` AS
WITH `compared` AS (SELECT f._vf_hash AS _vf_fingerprint FROM `_vf_batch` AS f),
`duplicated_keys` AS (
  SELECT _vf_fingerprint FROM `compared` AS v GROUP BY _vf_fingerprint HAVING COUNT(*) > 1
),
`ranked_rows` AS (
  SELECT f.*,
    ROW_NUMBER() OVER (
      PARTITION BY f._vf_hash
      ORDER BY f.`quantity` DESC, f.`unit_price` DESC, f.`order_no` DESC, f.`product_code` DESC,
        f.`line_no` DESC) AS _vf_rank,
    TRUE AS _vf_is_newest
  FROM `_vf_batch` AS f
  WHERE f._vf_hash IN (SELECT _vf_fingerprint FROM `duplicated_keys` AS d)
),
`beside_winner` AS (
  SELECT f.*,
    NOT f._vf_for_differs_from_winner_0 <=> f._vf_for_differs_from_winner_1
      OR NOT f._vf_for_differs_from_winner_2 <=> f._vf_for_differs_from_winner_3 AS _vf_differs_from_winner
  FROM (
    SELECT f.*, f.`quantity` AS _vf_for_differs_from_winner_0,
      FIRST_VALUE(f.`quantity`) OVER w1 AS _vf_for_differs_from_winner_1,
      f.`unit_price` AS _vf_for_differs_from_winner_2,
      FIRST_VALUE(f.`unit_price`) OVER w1 AS _vf_for_differs_from_winner_3
    FROM `ranked_rows` AS f
    WINDOW w1 AS (PARTITION BY f._vf_hash ORDER BY _vf_rank IS NULL, _vf_rank)
  ) AS f
)
SELECT f.*,
  FIRST_VALUE(CASE WHEN _vf_is_newest AND _vf_differs_from_winner THEN 1 ELSE 0 END) OVER (
    PARTITION BY f._vf_hash
    ORDER BY CASE
      WHEN _vf_is_newest AND _vf_differs_from_winner THEN 1
      ELSE 0
    END DESC) AS _vf_undecided
FROM `beside_winner` AS f;

-- Refuse different rows for one key, if nothing says which is newer; a row here fails the load
-- (only if _vf_duplicated has rows)
WITH `faults` AS (
  SELECT f.`order_no`, f.`product_code`, f.`line_no`, f.`quantity`, f.`unit_price`
  FROM `_vf_duplicated` AS f
  WHERE _vf_undecided = 1 AND _vf_is_newest LIMIT 18446744073709551614
)
SELECT * FROM `faults` LIMIT 5;

-- Keep the rows that differ from the one before them (only if _vf_batch has rows)
CREATE TEMPORARY TABLE `_vf_changes` AS
WITH `winners` AS (
  SELECT `order_no`, `product_code`, `line_no`, `quantity`, `unit_price`, _vf_hash, _vf_date
  FROM `_vf_batch` AS f
  WHERE NOT EXISTS(
    SELECT 1
    FROM (
      SELECT d.*,
        CRC32(CONCAT_WS('|',
          TRIM(TRAILING '0'
          FROM REPLACE(REPLACE(REPLACE(d._vf_hash, '.', '0'), ':', '0'), ' ', '0')))) AS _vf_probe
      FROM `_vf_duplicated` AS d LIMIT 18446744073709551614
    ) AS d
    WHERE d._vf_probe = CRC32(CONCAT_WS('|',
      TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(f._vf_hash, '.', '0'), ':', '0'), ' ', '0'))))
      AND (d._vf_hash = f._vf_hash) IS TRUE
  )
  UNION ALL
  SELECT `order_no`, `product_code`, `line_no`, `quantity`, `unit_price`, _vf_hash, _vf_date
  FROM `_vf_duplicated` AS f
  WHERE _vf_rank = 1
),
`timeline` AS (
  SELECT `order_line_hk` AS _vf_hash, `load_date` AS _vf_date, `quantity`, `unit_price`,
    `record_source`, 0 AS _vf_origin,
    ROW_NUMBER() OVER (
      PARTITION BY `order_line_hk`, `load_date`
      ORDER BY `quantity` IS NULL, `quantity`, `unit_price` IS NULL, `unit_price`) AS _vf_place
  FROM `_vf_stored`
  UNION ALL
  SELECT f._vf_hash, f._vf_date, f.`quantity`,
    CAST(f.`unit_price` AS DECIMAL(11,2)) AS `unit_price`,
    CAST('shop.order_lines' AS CHAR) AS `record_source`, 2 AS _vf_origin, 1 AS _vf_place
  FROM `winners` AS f
),
`compared` AS (
  SELECT e.*, e._vf_for_stored_up_to_0 AS _vf_stored_up_to,
    e._vf_for_stored_up_to_1 AS _vf_previous_date,
    NOT e._vf_for_stored_up_to_2 <=> e._vf_for_stored_up_to_3
      OR NOT e._vf_for_stored_up_to_4 <=> e._vf_for_stored_up_to_5 AS _vf_differs
  FROM (
    SELECT e.*,
      FIRST_VALUE(CASE WHEN _vf_origin = 0 THEN _vf_date END) OVER (
        PARTITION BY _vf_hash
        ORDER BY CASE WHEN _vf_origin = 0 THEN _vf_date END DESC) AS _vf_for_stored_up_to_0,
      LAG(_vf_date) OVER w1 AS _vf_for_stored_up_to_1, `quantity` AS _vf_for_stored_up_to_2,
      LAG(`quantity`) OVER w1 AS _vf_for_stored_up_to_3, `unit_price` AS _vf_for_stored_up_to_4,
      LAG(`unit_price`) OVER w1 AS _vf_for_stored_up_to_5
    FROM `timeline` AS e
    WINDOW w1 AS (
      PARTITION BY _vf_hash
      ORDER BY _vf_date IS NULL, _vf_date, _vf_origin IS NULL, _vf_origin, _vf_place IS NULL,
        _vf_place)
  ) AS e
)
SELECT * FROM `compared` AS e
WHERE _vf_origin = 2 AND (_vf_previous_date IS NULL OR _vf_differs);

-- Refuse late rows; a row here fails the load (this and the next 1 only if _vf_changes has rows)
WITH `faults` AS (
  SELECT c._vf_hash AS `order_line_hk`, c._vf_date AS `dated`, c._vf_stored_up_to AS `stored up to`
  FROM `_vf_changes` AS c
  WHERE c._vf_date <= c._vf_stored_up_to
    AND NOT EXISTS(
      SELECT 1
      FROM (
        SELECT s.*,
          CRC32(CONCAT_WS('|',
            TRIM(TRAILING '0'
            FROM REPLACE(REPLACE(REPLACE(s.`order_line_hk`, '.', '0'), ':', '0'), ' ', '0')),
            TRIM(TRAILING '0'
            FROM REPLACE(REPLACE(REPLACE(s.`load_date`, '.', '0'), ':', '0'), ' ', '0')),
            TRIM(TRAILING '0'
            FROM REPLACE(REPLACE(REPLACE(s.`quantity`, '.', '0'), ':', '0'), ' ', '0')),
            TRIM(TRAILING '0'
            FROM REPLACE(
              REPLACE(REPLACE(s.`unit_price`, '.', '0'), ':', '0'), ' ', '0')))) AS _vf_probe
        FROM `_vf_stored` AS s LIMIT 18446744073709551614
      ) AS s
      WHERE s._vf_probe = CRC32(CONCAT_WS('|',
        TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(c._vf_hash, '.', '0'), ':', '0'), ' ', '0')),
        TRIM(TRAILING '0'
        FROM REPLACE(REPLACE(REPLACE(c._vf_stored_up_to, '.', '0'), ':', '0'), ' ', '0')),
        TRIM(
          TRAILING '0' FROM REPLACE(REPLACE(REPLACE(c.`quantity`, '.', '0'), ':', '0'), ' ', '0')),
        TRIM(TRAILING '0'
        FROM REPLACE(REPLACE(REPLACE(c.`unit_price`, '.', '0'), ':', '0'), ' ', '0'))))
        AND (s.`order_line_hk` = c._vf_hash AND s.`load_date` = c._vf_stored_up_to
          AND s.`quantity` <=> c.`quantity` AND s.`unit_price` <=> c.`unit_price`) IS TRUE
    )
  LIMIT 18446744073709551614
)
SELECT * FROM `faults` LIMIT 5;

-- Add the changed rows
INSERT INTO `main`.`sat_order_line` (
  `order_line_hk`, `load_date`, `quantity`, `unit_price`, `record_source`)
SELECT c._vf_hash AS `order_line_hk`, c._vf_date AS `load_date`, c.`quantity`, c.`unit_price`,
  c.`record_source`
FROM `_vf_changes` AS c
WHERE _vf_stored_up_to IS NULL OR _vf_date > _vf_stored_up_to;

-- Count the rows read
SELECT COUNT(*) FROM `main`.`feed_order_lines` AS f;
COMMIT;

-- satellite sat_product, declared at shop/models/shop.hdv:264
BEGIN;

-- Hash the rows of feed 'products' that differ from their key's current row
CREATE TEMPORARY TABLE `_vf_differing` AS
WITH `last_changes` AS (
  SELECT `product_hk` AS _vf_hash, MAX(`load_date`) AS _vf_date FROM `main`.`sat_product`
  WHERE `load_date` > (SELECT MIN(`load_date`) FROM `main`.`sat_product`)
  GROUP BY `product_hk`
),
`current_rows` AS (
  SELECT s.`product_hk` AS _vf_hash, s.`product_name`, s.`category`, s.`list_price`
  FROM `main`.`sat_product` AS s
  LEFT JOIN (
    SELECT n.*,
      CRC32(CONCAT_WS('|',
        TRIM(TRAILING '0'
        FROM REPLACE(REPLACE(REPLACE(n._vf_hash, '.', '0'), ':', '0'), ' ', '0')))) AS _vf_probe
    FROM `last_changes` AS n LIMIT 18446744073709551614
  ) AS n
    ON n._vf_probe = CRC32(CONCAT_WS('|',
      TRIM(
        TRAILING '0' FROM REPLACE(REPLACE(REPLACE(s.`product_hk`, '.', '0'), ':', '0'), ' ', '0'))))
      AND (s.`product_hk` = n._vf_hash) IS TRUE
  WHERE s.`load_date` >= COALESCE(n._vf_date, s.`load_date`)
),
`current_by_key` AS (
  SELECT p.`product_code` AS _vf_key_1, c.`product_name`, c.`category`, c.`list_price`
  FROM `main`.`hub_product` AS p
  STRAIGHT_JOIN (
    SELECT c.*,
      CRC32(CONCAT_WS('|',
        TRIM(TRAILING '0'
        FROM REPLACE(REPLACE(REPLACE(c._vf_hash, '.', '0'), ':', '0'), ' ', '0')))) AS _vf_probe
    FROM `current_rows` AS c LIMIT 18446744073709551614
  ) AS c
    ON c._vf_probe = CRC32(CONCAT_WS('|',
      TRIM(
        TRAILING '0' FROM REPLACE(REPLACE(REPLACE(p.`product_hk`, '.', '0'), ':', '0'), ' ', '0'))))
      AND (p.`product_hk` = c._vf_hash) IS TRUE
  WHERE p.`product_hk` NOT IN (CAST('00000000000000000000000000000000' AS CHAR))
)
SELECT f.`product_code`, f.`product_name`, f.`category`, f.`list_price`, f._vf_file_order,
  CAST('2025-02-28 23:00:00' AS DATETIME(6)) AS _vf_date,
  MD5(CASE
    WHEN OCTET_LENGTH(f.`product_code`) = CHAR_LENGTH(f.`product_code`)
      AND ASCII(f.`product_code`) > 32 AND ASCII(RIGHT(f.`product_code`, 1)) > 32
      THEN UPPER(f.`product_code`)
    WHEN f.`product_code` <> ''
      THEN NULLIF(CAST(UPPER(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(
        REGEXP_REPLACE(f.`product_code`, '^[\\x00-\\x20]+|[\\x00-\\x20]+\\z', ''), 'ß', 'SS'),
        'ŉ', 'ʼN'),
        'ǰ', 'J̌'),
        'ΐ', 'Ϊ́'),
        'ΰ', 'Ϋ́'),
        'և', 'ԵՒ'),
        'ẖ', 'H̱'),
        'ẗ', 'T̈'),
        'ẘ', 'W̊'),
        'ẙ', 'Y̊'),
        'ẚ', 'Aʾ'),
        'ὐ', 'Υ̓'),
        'ὒ', 'Υ̓̀'),
        'ὔ', 'Υ̓́'),
        'ὖ', 'Υ̓͂'),
        'ᾀ', 'ἈΙ'),
        'ᾁ', 'ἉΙ'),
        'ᾂ', 'ἊΙ'),
        'ᾃ', 'ἋΙ'),
        'ᾄ', 'ἌΙ'),
        'ᾅ', 'ἍΙ'),
        'ᾆ', 'ἎΙ'),
        'ᾇ', 'ἏΙ'),
        'ᾈ', 'ἈΙ'),
        'ᾉ', 'ἉΙ'),
        'ᾊ', 'ἊΙ'),
        'ᾋ', 'ἋΙ'),
        'ᾌ', 'ἌΙ'),
        'ᾍ', 'ἍΙ'),
        'ᾎ', 'ἎΙ'),
        'ᾏ', 'ἏΙ'),
        'ᾐ', 'ἨΙ'),
        'ᾑ', 'ἩΙ'),
        'ᾒ', 'ἪΙ'),
        'ᾓ', 'ἫΙ'),
        'ᾔ', 'ἬΙ'),
        'ᾕ', 'ἭΙ'),
        'ᾖ', 'ἮΙ'),
        'ᾗ', 'ἯΙ'),
        'ᾘ', 'ἨΙ'),
        'ᾙ', 'ἩΙ'),
        'ᾚ', 'ἪΙ'),
        'ᾛ', 'ἫΙ'),
        'ᾜ', 'ἬΙ'),
        'ᾝ', 'ἭΙ'),
        'ᾞ', 'ἮΙ'),
        'ᾟ', 'ἯΙ'),
        'ᾠ', 'ὨΙ'),
        'ᾡ', 'ὩΙ'),
        'ᾢ', 'ὪΙ'),
        'ᾣ', 'ὫΙ'),
        'ᾤ', 'ὬΙ'),
        'ᾥ', 'ὭΙ'),
        'ᾦ', 'ὮΙ'),
        'ᾧ', 'ὯΙ'),
        'ᾨ', 'ὨΙ'),
        'ᾩ', 'ὩΙ'),
        'ᾪ', 'ὪΙ'),
        'ᾫ', 'ὫΙ'),
        'ᾬ', 'ὬΙ'),
        'ᾭ', 'ὭΙ'),
        'ᾮ', 'ὮΙ'),
        'ᾯ', 'ὯΙ'),
        'ᾲ', 'ᾺΙ'),
        'ᾳ', 'ΑΙ'),
        'ᾴ', 'ΆΙ'),
        'ᾶ', 'Α͂'),
        'ᾷ', 'Α͂Ι'),
        'ᾼ', 'ΑΙ'),
        'ῂ', 'ῊΙ'),
        'ῃ', 'ΗΙ'),
        'ῄ', 'ΉΙ'),
        'ῆ', 'Η͂'),
        'ῇ', 'Η͂Ι'),
        'ῌ', 'ΗΙ'),
        'ῒ', 'Ϊ̀'),
        'ΐ', 'Ϊ́'),
        'ῖ', 'Ι͂'),
        'ῗ', 'Ϊ͂'),
        'ῢ', 'Ϋ̀'),
        'ΰ', 'Ϋ́'),
        'ῤ', 'Ρ̓'),
        'ῦ', 'Υ͂'),
        'ῧ', 'Ϋ͂'),
        'ῲ', 'ῺΙ'),
        'ῳ', 'ΩΙ'),
        'ῴ', 'ΏΙ'),
        'ῶ', 'Ω͂'),
        'ῷ', 'Ω͂Ι'),
        'ῼ', 'ΩΙ'),
        'ﬀ', 'FF'),
        'ﬁ', 'FI'),
        'ﬂ', 'FL'),
        'ﬃ', 'FFI'),
        'ﬄ', 'FFL'),
        'ﬅ', 'ST'),
        'ﬆ', 'ST'),
        'ﬓ', 'ՄՆ'),
        'ﬔ', 'ՄԵ'),
        'ﬕ', 'ՄԻ'),
        'ﬖ', 'ՎՆ'),
        'ﬗ', 'ՄԽ') COLLATE utf8mb4_uca1400_as_cs) AS CHAR),
        '')
  END) AS _vf_hash
FROM `main`.`feed_products` AS f
WHERE NOT EXISTS(
  SELECT 1
  FROM (
    SELECT k.*,
      CRC32(CONCAT_WS('|',
        TRIM(
          TRAILING '0' FROM REPLACE(REPLACE(REPLACE(k._vf_key_1, '.', '0'), ':', '0'), ' ', '0')),
        TRIM(TRAILING '0'
        FROM REPLACE(REPLACE(REPLACE(k.`product_name`, '.', '0'), ':', '0'), ' ', '0')),
        TRIM(
          TRAILING '0' FROM REPLACE(REPLACE(REPLACE(k.`category`, '.', '0'), ':', '0'), ' ', '0')),
        TRIM(TRAILING '0'
        FROM REPLACE(REPLACE(REPLACE(k.`list_price`, '.', '0'), ':', '0'), ' ', '0')))) AS _vf_probe
    FROM `current_by_key` AS k LIMIT 18446744073709551614
  ) AS k
  WHERE k._vf_probe = CRC32(CONCAT_WS('|',
    TRIM(
      TRAILING '0' FROM REPLACE(REPLACE(REPLACE(f.`product_code`, '.', '0'), ':', '0'), ' ', '0')),
    TRIM(
      TRAILING '0' FROM REPLACE(REPLACE(REPLACE(f.`product_name`, '.', '0'), ':', '0'), ' ', '0')),
    TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(f.`category`, '.', '0'), ':', '0'), ' ', '0')),
    TRIM(TRAILING '0'
    FROM REPLACE(REPLACE(REPLACE(CASE
      WHEN NOT (CAST(f.`list_price` AS DECIMAL(11,2)) = f.`list_price`)
        THEN CAST(EXP(1000
          + CHAR_LENGTH((@vaultflow_failure := CONCAT(CONCAT('<vaultflow>',
            (CONCAT(CONCAT('field ''list_price'' of feed ''products'' holds ''',
              LEFT(CAST(f.`list_price` AS CHAR), 200)),
              ''', which does not fit the type decimal(11,2)\nCorrect the value, or give the model a type that holds it.'))),
            '<vaultflow>')))) AS DECIMAL(11,2))
      ELSE CAST(f.`list_price` AS DECIMAL(11,2))
    END,
      '.', '0'),
      ':', '0'),
      ' ', '0'))))
    AND (f.`product_code` = k._vf_key_1 AND f.`product_name` <=> k.`product_name`
      AND f.`category` <=> k.`category`
      AND CASE
        WHEN NOT (CAST(f.`list_price` AS DECIMAL(11,2)) = f.`list_price`)
          THEN CAST(EXP(1000
            + CHAR_LENGTH((@vaultflow_failure := CONCAT(CONCAT('<vaultflow>',
              (CONCAT(CONCAT('field ''list_price'' of feed ''products'' holds ''',
                LEFT(CAST(f.`list_price` AS CHAR), 200)),
                ''', which does not fit the type decimal(11,2)\nCorrect the value, or give the model a type that holds it.'))),
              '<vaultflow>')))) AS DECIMAL(11,2))
        ELSE CAST(f.`list_price` AS DECIMAL(11,2))
      END <=> k.`list_price`) IS TRUE
);

-- Fetch the stored rows of those keys (this and the next 1 only if _vf_differing has rows)
CREATE TEMPORARY TABLE `_vf_stored` AS
SELECT `product_hk`, `load_date`, `product_name`, `category`, `list_price`, `record_source`
FROM `main`.`sat_product` AS s
WHERE s.`product_hk` IN (SELECT _vf_hash FROM `_vf_differing`);

-- Add those keys' unchanged rows, which compete with the changed ones
CREATE TEMPORARY TABLE `_vf_batch` AS
WITH `last_changes` AS (
  SELECT `product_hk` AS _vf_hash, MAX(`load_date`) AS _vf_date FROM `_vf_stored`
  WHERE `load_date` > (SELECT MIN(`load_date`) FROM `_vf_stored`)
  GROUP BY `product_hk`
),
`current_rows` AS (
  SELECT s.`product_hk` AS _vf_hash, s.`product_name`, s.`category`, s.`list_price`
  FROM `_vf_stored` AS s
  LEFT JOIN (
    SELECT n.*,
      CRC32(CONCAT_WS('|',
        TRIM(TRAILING '0'
        FROM REPLACE(REPLACE(REPLACE(n._vf_hash, '.', '0'), ':', '0'), ' ', '0')))) AS _vf_probe
    FROM `last_changes` AS n LIMIT 18446744073709551614
  ) AS n
    ON n._vf_probe = CRC32(CONCAT_WS('|',
      TRIM(
        TRAILING '0' FROM REPLACE(REPLACE(REPLACE(s.`product_hk`, '.', '0'), ':', '0'), ' ', '0'))))
      AND (s.`product_hk` = n._vf_hash) IS TRUE
  WHERE s.`load_date` >= COALESCE(n._vf_date, s.`load_date`)
),
`current_by_key` AS (
  SELECT DISTINCT p.`product_code` AS _vf_key_1, c._vf_hash, c.`product_name`, c.`category`,
    c.`list_price`
  FROM `main`.`hub_product` AS p
  STRAIGHT_JOIN (
    SELECT c.*,
      CRC32(CONCAT_WS('|',
        TRIM(TRAILING '0'
        FROM REPLACE(REPLACE(REPLACE(c._vf_hash, '.', '0'), ':', '0'), ' ', '0')))) AS _vf_probe
    FROM `current_rows` AS c LIMIT 18446744073709551614
  ) AS c
    ON c._vf_probe = CRC32(CONCAT_WS('|',
      TRIM(
        TRAILING '0' FROM REPLACE(REPLACE(REPLACE(p.`product_hk`, '.', '0'), ':', '0'), ' ', '0'))))
      AND (p.`product_hk` = c._vf_hash) IS TRUE
  WHERE p.`product_hk` NOT IN (CAST('00000000000000000000000000000000' AS CHAR))
)
SELECT `product_code`, `product_name`, `category`, `list_price`, _vf_file_order, _vf_date, _vf_hash
FROM `_vf_differing`
UNION ALL
SELECT f.`product_code`, f.`product_name`, f.`category`, f.`list_price`, f._vf_file_order,
  CAST('2025-02-28 23:00:00' AS DATETIME(6)) AS _vf_date, k._vf_hash
FROM `main`.`feed_products` AS f
STRAIGHT_JOIN (
  SELECT k.*,
    CRC32(CONCAT_WS('|',
      TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(k._vf_key_1, '.', '0'), ':', '0'), ' ', '0')),
      TRIM(TRAILING '0'
      FROM REPLACE(REPLACE(REPLACE(k.`product_name`, '.', '0'), ':', '0'), ' ', '0')),
      TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(k.`category`, '.', '0'), ':', '0'), ' ', '0')),
      TRIM(TRAILING '0'
      FROM REPLACE(REPLACE(REPLACE(k.`list_price`, '.', '0'), ':', '0'), ' ', '0')))) AS _vf_probe
  FROM `current_by_key` AS k LIMIT 18446744073709551614
) AS k
  ON k._vf_probe = CRC32(CONCAT_WS('|',
    TRIM(
      TRAILING '0' FROM REPLACE(REPLACE(REPLACE(f.`product_code`, '.', '0'), ':', '0'), ' ', '0')),
    TRIM(
      TRAILING '0' FROM REPLACE(REPLACE(REPLACE(f.`product_name`, '.', '0'), ':', '0'), ' ', '0')),
    TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(f.`category`, '.', '0'), ':', '0'), ' ', '0')),
    TRIM(TRAILING '0'
    FROM REPLACE(REPLACE(REPLACE(CASE
      WHEN NOT (CAST(f.`list_price` AS DECIMAL(11,2)) = f.`list_price`)
        THEN CAST(EXP(1000
          + CHAR_LENGTH((@vaultflow_failure := CONCAT(CONCAT('<vaultflow>',
            (CONCAT(CONCAT('field ''list_price'' of feed ''products'' holds ''',
              LEFT(CAST(f.`list_price` AS CHAR), 200)),
              ''', which does not fit the type decimal(11,2)\nCorrect the value, or give the model a type that holds it.'))),
            '<vaultflow>')))) AS DECIMAL(11,2))
      ELSE CAST(f.`list_price` AS DECIMAL(11,2))
    END,
      '.', '0'),
      ':', '0'),
      ' ', '0'))))
    AND (f.`product_code` = k._vf_key_1 AND f.`product_name` <=> k.`product_name`
      AND f.`category` <=> k.`category`
      AND CASE
        WHEN NOT (CAST(f.`list_price` AS DECIMAL(11,2)) = f.`list_price`)
          THEN CAST(EXP(1000
            + CHAR_LENGTH((@vaultflow_failure := CONCAT(CONCAT('<vaultflow>',
              (CONCAT(CONCAT('field ''list_price'' of feed ''products'' holds ''',
                LEFT(CAST(f.`list_price` AS CHAR), 200)),
                ''', which does not fit the type decimal(11,2)\nCorrect the value, or give the model a type that holds it.'))),
              '<vaultflow>')))) AS DECIMAL(11,2))
        ELSE CAST(f.`list_price` AS DECIMAL(11,2))
      END <=> k.`list_price`) IS TRUE;

-- Rank the rows of the keys that have several (this and the next 1 only if _vf_batch has rows)
CREATE TEMPORARY TABLE `_vf_duplicated` AS
WITH `compared` AS (SELECT f._vf_hash AS _vf_fingerprint FROM `_vf_batch` AS f),
`duplicated_keys` AS (
  SELECT _vf_fingerprint FROM `compared` AS v GROUP BY _vf_fingerprint HAVING COUNT(*) > 1
),
`ranked_rows` AS (
  SELECT f.*, f._vf_for_rank_0 AS _vf_rank, f._vf_for_rank_1 = 1 AS _vf_is_newest
  FROM (
    SELECT f.*,
      ROW_NUMBER() OVER (
        PARTITION BY f._vf_hash
        ORDER BY f._vf_file_order DESC, f.`product_name` DESC, f.`category` DESC,
          f.`list_price` DESC, f.`product_code` DESC) AS _vf_for_rank_0,
      RANK() OVER (PARTITION BY f._vf_hash ORDER BY f._vf_file_order DESC) AS _vf_for_rank_1
    FROM `_vf_batch` AS f
    WHERE f._vf_hash IS NOT NULL
      AND f._vf_hash IN (SELECT _vf_fingerprint FROM `duplicated_keys` AS d)
  ) AS f
),
`beside_winner` AS (
  SELECT f.*,
    NOT f._vf_for_differs_from_winner_0 <=> f._vf_for_differs_from_winner_1
      OR NOT f._vf_for_differs_from_winner_2 <=> f._vf_for_differs_from_winner_3
      OR NOT f._vf_for_differs_from_winner_4 <=> f._vf_for_differs_from_winner_5 AS _vf_differs_from_winner
  FROM (
    SELECT f.*, f.`product_name` AS _vf_for_differs_from_winner_0,
      FIRST_VALUE(f.`product_name`) OVER w1 AS _vf_for_differs_from_winner_1,
      f.`category` AS _vf_for_differs_from_winner_2,
      FIRST_VALUE(f.`category`) OVER w1 AS _vf_for_differs_from_winner_3,
      f.`list_price` AS _vf_for_differs_from_winner_4,
      FIRST_VALUE(f.`list_price`) OVER w1 AS _vf_for_differs_from_winner_5
    FROM `ranked_rows` AS f
    WINDOW w1 AS (PARTITION BY f._vf_hash ORDER BY _vf_rank IS NULL, _vf_rank)
  ) AS f
)
SELECT f.*,
  FIRST_VALUE(CASE WHEN _vf_is_newest AND _vf_differs_from_winner THEN 1 ELSE 0 END) OVER (
    PARTITION BY f._vf_hash
    ORDER BY CASE
      WHEN _vf_is_newest AND _vf_differs_from_winner THEN 1
      ELSE 0
    END DESC) AS _vf_undecided
FROM `beside_winner` AS f;

-- Collect the rejected rows: NULL key, conflicting duplicate
CREATE TEMPORARY TABLE `_vf_rejected` AS
WITH `rejected_rows` AS (
  SELECT f.`product_code`, f.`product_name`, f.`category`, f.`list_price`,
    CAST('NULL key' AS CHAR) AS _vf_reason, CAST('rejected' AS CHAR) AS _vf_counter
  FROM `_vf_batch` AS f
  WHERE f._vf_hash IS NULL
  UNION ALL
  SELECT f.`product_code`, f.`product_name`, f.`category`, f.`list_price`,
    CAST('conflicting duplicate' AS CHAR) AS _vf_reason,
    CAST('expected rejects' AS CHAR) AS _vf_counter
  FROM `_vf_duplicated` AS f
  WHERE _vf_differs_from_winner
)
SELECT _vf_reason AS `reason`,
  CAST(JSON_OBJECT('product_code', CAST(r.`product_code` AS CHAR), 'product_name',
    CAST(r.`product_name` AS CHAR), 'category', CAST(r.`category` AS CHAR), 'list_price',
    r.`list_price`) AS CHAR) AS `content`,
  _vf_counter AS `counter`
FROM `rejected_rows` AS r;

-- Count the expected rejects (this and the next 1 only if _vf_rejected has rows)
CREATE TEMPORARY TABLE `_vf_rejected_1` AS
SELECT 1 AS _vf_one FROM `_vf_rejected` WHERE `counter` = 'expected rejects';

-- Store the rejects that are not stored yet
INSERT INTO `main`.`vaultflow_rejects` (
  `table_name`, `reason`, `content`, `content_hash`, `load_date`)
SELECT DISTINCT 'sat_product' AS `table_name`, r.`reason`, r.`content`,
  MD5(r.`content`) AS `content_hash`, CAST('2025-02-28 23:00:00' AS DATETIME(6)) AS `load_date`
FROM `_vf_rejected` AS r
WHERE NOT EXISTS(
  SELECT 1
  FROM (
    SELECT `kept`.`table_name`, `kept`.`reason`, `kept`.`content_hash`,
      CRC32(CONCAT_WS('|',
        TRIM(TRAILING '0'
        FROM REPLACE(REPLACE(REPLACE(`kept`.`reason`, '.', '0'), ':', '0'), ' ', '0')),
        TRIM(TRAILING '0'
        FROM REPLACE(
          REPLACE(REPLACE(`kept`.`content_hash`, '.', '0'), ':', '0'), ' ', '0')))) AS _vf_probe
    FROM `main`.`vaultflow_rejects` AS `kept` LIMIT 18446744073709551614
  ) AS `kept`
  WHERE `kept`._vf_probe = CRC32(CONCAT_WS('|',
    TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(r.`reason`, '.', '0'), ':', '0'), ' ', '0')),
    TRIM(
      TRAILING '0' FROM REPLACE(REPLACE(REPLACE(MD5(r.`content`), '.', '0'), ':', '0'), ' ', '0'))))
    AND (`kept`.`table_name` = 'sat_product' AND `kept`.`reason` = r.`reason`
      AND `kept`.`content_hash` = MD5(r.`content`)) IS TRUE
);

-- Keep the rows that differ from the one before them (only if _vf_batch has rows)
CREATE TEMPORARY TABLE `_vf_changes` AS
WITH `winners` AS (
  SELECT `product_code`, `product_name`, `category`, `list_price`, _vf_hash, _vf_date
  FROM `_vf_batch` AS f
  WHERE f._vf_hash IS NOT NULL
    AND NOT EXISTS(
      SELECT 1
      FROM (
        SELECT d.*,
          CRC32(CONCAT_WS('|',
            TRIM(TRAILING '0'
            FROM REPLACE(REPLACE(REPLACE(d._vf_hash, '.', '0'), ':', '0'), ' ', '0')))) AS _vf_probe
        FROM `_vf_duplicated` AS d LIMIT 18446744073709551614
      ) AS d
      WHERE d._vf_probe = CRC32(CONCAT_WS('|',
        TRIM(
          TRAILING '0' FROM REPLACE(REPLACE(REPLACE(f._vf_hash, '.', '0'), ':', '0'), ' ', '0'))))
        AND (d._vf_hash = f._vf_hash) IS TRUE
    )
  UNION ALL
  SELECT `product_code`, `product_name`, `category`, `list_price`, _vf_hash, _vf_date
  FROM `_vf_duplicated` AS f
  WHERE _vf_rank = 1
),
`timeline` AS (
  SELECT `product_hk` AS _vf_hash, `load_date` AS _vf_date, `product_name`, `category`,
    `list_price`, `record_source`, 0 AS _vf_origin,
    ROW_NUMBER() OVER (
      PARTITION BY `product_hk`, `load_date`
      ORDER BY `product_name` IS NULL, `product_name`, `category` IS NULL, `category`,
        `list_price` IS NULL, `list_price`) AS _vf_place
  FROM `_vf_stored`
  UNION ALL
  SELECT f._vf_hash, f._vf_date, f.`product_name`, f.`category`,
    CASE
      WHEN NOT (CAST(f.`list_price` AS DECIMAL(11,2)) = f.`list_price`)
        THEN CAST(EXP(1000
          + CHAR_LENGTH((@vaultflow_failure := CONCAT(CONCAT('<vaultflow>',
            (CONCAT(CONCAT('field ''list_price'' of feed ''products'' holds ''',
              LEFT(CAST(f.`list_price` AS CHAR), 200)),
              ''', which does not fit the type decimal(11,2)\nCorrect the value, or give the model a type that holds it.'))),
            '<vaultflow>')))) AS DECIMAL(11,2))
      ELSE CAST(f.`list_price` AS DECIMAL(11,2))
    END AS `list_price`,
    CAST('products.csv' AS CHAR) AS `record_source`, 2 AS _vf_origin, 1 AS _vf_place
  FROM `winners` AS f
),
`compared` AS (
  SELECT e.*, e._vf_for_stored_up_to_0 AS _vf_stored_up_to,
    e._vf_for_stored_up_to_1 AS _vf_previous_date,
    NOT e._vf_for_stored_up_to_2 <=> e._vf_for_stored_up_to_3
      OR NOT e._vf_for_stored_up_to_4 <=> e._vf_for_stored_up_to_5
      OR NOT e._vf_for_stored_up_to_6 <=> e._vf_for_stored_up_to_7 AS _vf_differs
  FROM (
    SELECT e.*,
      FIRST_VALUE(CASE WHEN _vf_origin = 0 THEN _vf_date END) OVER (
        PARTITION BY _vf_hash
        ORDER BY CASE WHEN _vf_origin = 0 THEN _vf_date END DESC) AS _vf_for_stored_up_to_0,
      LAG(_vf_date) OVER w1 AS _vf_for_stored_up_to_1, `product_name` AS _vf_for_stored_up_to_2,
      LAG(`product_name`) OVER w1 AS _vf_for_stored_up_to_3, `category` AS _vf_for_stored_up_to_4,
      LAG(`category`) OVER w1 AS _vf_for_stored_up_to_5, `list_price` AS _vf_for_stored_up_to_6,
      LAG(`list_price`) OVER w1 AS _vf_for_stored_up_to_7
    FROM `timeline` AS e
    WINDOW w1 AS (
      PARTITION BY _vf_hash
      ORDER BY _vf_date IS NULL, _vf_date, _vf_origin IS NULL, _vf_origin, _vf_place IS NULL,
        _vf_place)
  ) AS e
)
SELECT * FROM `compared` AS e
WHERE _vf_origin = 2 AND (_vf_previous_date IS NULL OR _vf_differs);

-- Refuse late rows; a row here fails the load (this and the next 1 only if _vf_changes has rows)
WITH `faults` AS (
  SELECT c._vf_hash AS `product_hk`, c._vf_date AS `dated`, c._vf_stored_up_to AS `stored up to`
  FROM `_vf_changes` AS c
  WHERE c._vf_date <= c._vf_stored_up_to
    AND NOT EXISTS(
      SELECT 1
      FROM (
        SELECT s.*,
          CRC32(CONCAT_WS('|',
            TRIM(TRAILING '0'
            FROM REPLACE(REPLACE(REPLACE(s.`product_hk`, '.', '0'), ':', '0'), ' ', '0')),
            TRIM(TRAILING '0'
            FROM REPLACE(REPLACE(REPLACE(s.`load_date`, '.', '0'), ':', '0'), ' ', '0')),
            TRIM(TRAILING '0'
            FROM REPLACE(REPLACE(REPLACE(s.`product_name`, '.', '0'), ':', '0'), ' ', '0')),
            TRIM(TRAILING '0'
            FROM REPLACE(REPLACE(REPLACE(s.`category`, '.', '0'), ':', '0'), ' ', '0')),
            TRIM(TRAILING '0'
            FROM REPLACE(
              REPLACE(REPLACE(s.`list_price`, '.', '0'), ':', '0'), ' ', '0')))) AS _vf_probe
        FROM `_vf_stored` AS s LIMIT 18446744073709551614
      ) AS s
      WHERE s._vf_probe = CRC32(CONCAT_WS('|',
        TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(c._vf_hash, '.', '0'), ':', '0'), ' ', '0')),
        TRIM(TRAILING '0'
        FROM REPLACE(REPLACE(REPLACE(c._vf_stored_up_to, '.', '0'), ':', '0'), ' ', '0')),
        TRIM(TRAILING '0'
        FROM REPLACE(REPLACE(REPLACE(c.`product_name`, '.', '0'), ':', '0'), ' ', '0')),
        TRIM(
          TRAILING '0' FROM REPLACE(REPLACE(REPLACE(c.`category`, '.', '0'), ':', '0'), ' ', '0')),
        TRIM(TRAILING '0'
        FROM REPLACE(REPLACE(REPLACE(c.`list_price`, '.', '0'), ':', '0'), ' ', '0'))))
        AND (s.`product_hk` = c._vf_hash AND s.`load_date` = c._vf_stored_up_to
          AND s.`product_name` <=> c.`product_name` AND s.`category` <=> c.`category`
          AND s.`list_price` <=> c.`list_price`) IS TRUE
    )
  LIMIT 18446744073709551614
)
SELECT * FROM `faults` LIMIT 5;

-- Add the changed rows
INSERT INTO `main`.`sat_product` (
  `product_hk`, `load_date`, `product_name`, `category`, `list_price`, `record_source`)
SELECT c._vf_hash AS `product_hk`, c._vf_date AS `load_date`, c.`product_name`, c.`category`,
  c.`list_price`, c.`record_source`
FROM `_vf_changes` AS c
WHERE _vf_stored_up_to IS NULL OR _vf_date > _vf_stored_up_to;

-- Count the rows read
SELECT COUNT(*) FROM `main`.`feed_products` AS f;
COMMIT;

-- SCD2 table customer_history, declared at shop/models/shop.hbv:8
BEGIN;

-- Count and checksum the inputs
CREATE TEMPORARY TABLE `_vf_input_totals` AS
SELECT CAST('input 1' AS CHAR) AS `marker`,
  CAST(i.`load_date` AS DATETIME(6)) IS NOT NULL
    AND CAST(i.`load_date` AS DATETIME(6)) > CAST('2025-01-31 23:00:00' AS DATETIME(6)) AS `is_new`,
  MAX(CAST(i.`load_date` AS DATETIME(6))) AS `newest`, CAST(COUNT(*) AS DECIMAL(38,0)) AS `rows`,
  CAST(COALESCE(SUM((CAST(CONV(LEFT(MD5(CONCAT(QUOTE(i.`customer_hk`),
    QUOTE(CAST(i.`changed_at` AS DATETIME(6))), QUOTE(CAST(i.`load_date` AS DATETIME(6))),
    QUOTE(i.`customer_name`), QUOTE(i.`segment`))),
    15),
    16, 10) AS DECIMAL(19,0)) DIV 1)),
    0) AS DECIMAL(38,0)) AS `checksum`
FROM `main`.`sat_customer` AS i
GROUP BY CAST(i.`load_date` AS DATETIME(6)) IS NOT NULL
  AND CAST(i.`load_date` AS DATETIME(6)) > CAST('2025-01-31 23:00:00' AS DATETIME(6))
UNION ALL
SELECT CAST('input 2' AS CHAR) AS `marker`,
  CAST(i.`load_date` AS DATETIME(6)) IS NOT NULL
    AND CAST(i.`load_date` AS DATETIME(6)) > CAST('2025-01-31 23:00:00' AS DATETIME(6)) AS `is_new`,
  MAX(CAST(i.`load_date` AS DATETIME(6))) AS `newest`, CAST(COUNT(*) AS DECIMAL(38,0)) AS `rows`,
  CAST(COALESCE(SUM((CAST(CONV(LEFT(MD5(CONCAT(QUOTE(i.`customer_hk`),
    QUOTE(CAST(i.`changed_at` AS DATETIME(6))), QUOTE(CAST(i.`load_date` AS DATETIME(6))),
    QUOTE(i.`city`), QUOTE(i.`country`))),
    15),
    16, 10) AS DECIMAL(19,0)) DIV 1)),
    0) AS DECIMAL(38,0)) AS `checksum`
FROM `main`.`sat_address` AS i
GROUP BY CAST(i.`load_date` AS DATETIME(6)) IS NOT NULL
  AND CAST(i.`load_date` AS DATETIME(6)) > CAST('2025-01-31 23:00:00' AS DATETIME(6))
UNION ALL
SELECT CAST('input 3' AS CHAR) AS `marker`,
  CAST(i.`load_date` AS DATETIME(6)) IS NOT NULL
    AND CAST(i.`load_date` AS DATETIME(6)) > CAST('2025-01-31 23:00:00' AS DATETIME(6)) AS `is_new`,
  MAX(CAST(i.`load_date` AS DATETIME(6))) AS `newest`, CAST(COUNT(*) AS DECIMAL(38,0)) AS `rows`,
  CAST(COALESCE(SUM((CAST(CONV(LEFT(MD5(CONCAT(
    QUOTE(i.`customer_hk`), QUOTE(CAST(i.`load_date` AS DATETIME(6))), QUOTE(i.`customer_no`))),
    15),
    16, 10) AS DECIMAL(19,0)) DIV 1)),
    0) AS DECIMAL(38,0)) AS `checksum`
FROM `main`.`hub_customer` AS i
GROUP BY CAST(i.`load_date` AS DATETIME(6)) IS NOT NULL
  AND CAST(i.`load_date` AS DATETIME(6)) > CAST('2025-01-31 23:00:00' AS DATETIME(6));

-- Count and checksum the stored rows
CREATE TEMPORARY TABLE `_vf_stored_totals` AS
SELECT CAST('target' AS CHAR) AS `marker`, CAST(NULL AS DATETIME(6)) AS `newest`,
  CAST(COUNT(*) AS DECIMAL(38,0)) AS `rows`,
  CAST(COALESCE(SUM((CAST(CONV(LEFT(MD5(CONCAT(QUOTE(`customer_hk`), QUOTE(`customer_no`),
    QUOTE(`customer_name`), QUOTE(`segment`), QUOTE(`city`), QUOTE(`country`),
    QUOTE(`record_source`), QUOTE(CAST(`changed_at` AS DATETIME(6))),
    QUOTE(CAST(`valid_from` AS DATETIME(6))), QUOTE(CAST(`valid_to` AS DATETIME(6))))),
    15),
    16, 10) AS DECIMAL(19,0)) DIV 1)),
    0) AS DECIMAL(38,0)) AS `checksum`
FROM `main`.`customer_history`;

-- Find the markers that the older rows no longer add up to
CREATE TEMPORARY TABLE `_vf_stale_markers` AS
WITH `found_less_saved` AS (
  SELECT `marker`, `rows`, `checksum` FROM `_vf_input_totals`
  WHERE NOT `is_new`
  UNION ALL
  SELECT `marker`, `rows`, `checksum` FROM `_vf_stored_totals`
  UNION ALL
  SELECT 'input 1', CAST('-50' AS DECIMAL(38,0)), CAST('-1' AS DECIMAL(38,0))
  UNION ALL
  SELECT 'input 2', CAST('-50' AS DECIMAL(38,0)), CAST('-1' AS DECIMAL(38,0))
  UNION ALL
  SELECT 'input 3', CAST('-51' AS DECIMAL(38,0)), CAST('-1' AS DECIMAL(38,0))
  UNION ALL
  SELECT 'target', CAST('-50' AS DECIMAL(38,0)), CAST('-1' AS DECIMAL(38,0))
)
SELECT `marker` FROM `found_less_saved` AS m
GROUP BY `marker` HAVING SUM(`rows`) <> 0 OR SUM(`checksum`) <> 0;

-- Find the keys with new rows (this and the next 2 only if _vf_stale_markers is empty)
CREATE TEMPORARY TABLE `_vf_changed_keys` AS
WITH `keys_of_new_rows` AS (
  SELECT CASE
    WHEN i.`customer_hk` IS NULL
      THEN CAST(EXP(1000
        + CHAR_LENGTH((@vaultflow_failure := CONCAT(CONCAT('<vaultflow>',
          (CONCAT(CONCAT('satellite ''sat_customer'' has a NULL hash key at the time ',
            COALESCE(CAST(CAST(i.`changed_at` AS DATETIME(6)) AS CHAR), 'NULL')),
            '\nCorrect the row, or leave it out.'))),
          '<vaultflow>')))) AS CHAR)
    ELSE i.`customer_hk`
  END AS _vf_key
  FROM `main`.`sat_customer` AS i
  WHERE CAST(i.`load_date` AS DATETIME(6)) IS NOT NULL
    AND CAST(i.`load_date` AS DATETIME(6)) > CAST('2025-01-31 23:00:00' AS DATETIME(6))
  UNION ALL
  SELECT CASE
    WHEN i.`customer_hk` IS NULL
      THEN CAST(EXP(1000
        + CHAR_LENGTH((@vaultflow_failure := CONCAT(CONCAT('<vaultflow>',
          (CONCAT(CONCAT('satellite ''sat_address'' has a NULL hash key at the time ',
            COALESCE(CAST(CAST(i.`changed_at` AS DATETIME(6)) AS CHAR), 'NULL')),
            '\nCorrect the row, or leave it out.'))),
          '<vaultflow>')))) AS CHAR)
    ELSE i.`customer_hk`
  END AS _vf_key
  FROM `main`.`sat_address` AS i
  WHERE CAST(i.`load_date` AS DATETIME(6)) IS NOT NULL
    AND CAST(i.`load_date` AS DATETIME(6)) > CAST('2025-01-31 23:00:00' AS DATETIME(6))
  UNION ALL
  SELECT i.`customer_hk` AS _vf_key FROM `main`.`hub_customer` AS i
  WHERE CAST(i.`load_date` AS DATETIME(6)) IS NOT NULL
    AND CAST(i.`load_date` AS DATETIME(6)) > CAST('2025-01-31 23:00:00' AS DATETIME(6))
)
SELECT DISTINCT _vf_key FROM `keys_of_new_rows` AS k;

-- Find the keys that satellite 'sat_customer' has twice at one time
CREATE TEMPORARY TABLE `_vf_tied_keys_1` AS
WITH `compared` AS (
  SELECT i.`customer_hk` AS _vf_key, CAST(i.`changed_at` AS DATETIME(6)) AS _vf_at,
    CAST(i.`load_date` AS DATETIME(6)) AS _vf_load_date
  FROM `main`.`sat_customer` AS i
  WHERE i.`customer_hk` IN (SELECT _vf_key FROM `_vf_changed_keys`)
)
SELECT _vf_key FROM `compared` AS v
GROUP BY _vf_key, _vf_at, _vf_load_date HAVING COUNT(*) > 1;

-- Find the keys that satellite 'sat_address' has twice at one time
CREATE TEMPORARY TABLE `_vf_tied_keys_2` AS
WITH `compared` AS (
  SELECT i.`customer_hk` AS _vf_key, CAST(i.`changed_at` AS DATETIME(6)) AS _vf_at,
    CAST(i.`load_date` AS DATETIME(6)) AS _vf_load_date
  FROM `main`.`sat_address` AS i
  WHERE i.`customer_hk` IN (SELECT _vf_key FROM `_vf_changed_keys`)
)
SELECT _vf_key FROM `compared` AS v
GROUP BY _vf_key, _vf_at, _vf_load_date HAVING COUNT(*) > 1;

-- Find the keys that satellite 'sat_customer' has twice at one time (this and the next 1 only if
-- _vf_stale_markers has rows)
CREATE TEMPORARY TABLE `_vf_tied_keys_1` AS
WITH `compared` AS (
  SELECT i.`customer_hk` AS _vf_key, CAST(i.`changed_at` AS DATETIME(6)) AS _vf_at,
    CAST(i.`load_date` AS DATETIME(6)) AS _vf_load_date
  FROM `main`.`sat_customer` AS i
)
SELECT _vf_key FROM `compared` AS v
GROUP BY _vf_key, _vf_at, _vf_load_date HAVING COUNT(*) > 1;

-- Find the keys that satellite 'sat_address' has twice at one time
CREATE TEMPORARY TABLE `_vf_tied_keys_2` AS
WITH `compared` AS (
  SELECT i.`customer_hk` AS _vf_key, CAST(i.`changed_at` AS DATETIME(6)) AS _vf_at,
    CAST(i.`load_date` AS DATETIME(6)) AS _vf_load_date
  FROM `main`.`sat_address` AS i
)
SELECT _vf_key FROM `compared` AS v
GROUP BY _vf_key, _vf_at, _vf_load_date HAVING COUNT(*) > 1;

-- Check that those rows of satellite 'sat_customer' agree; a row here fails the load (only if
-- _vf_tied_keys_1 has rows)
WITH `input_rows` AS (
  SELECT i.`customer_hk` AS _vf_key, CAST(i.`changed_at` AS DATETIME(6)) AS _vf_at,
    CAST(i.`load_date` AS DATETIME(6)) AS _vf_load_date, i.`customer_name` AS _vf_1_customer_name,
    i.`segment` AS _vf_2_segment
  FROM `main`.`sat_customer` AS i
  WHERE i.`customer_hk` IN (SELECT _vf_key FROM `_vf_tied_keys_1`)
),
`ranked_rows` AS (
  SELECT e.*, e._vf_for_rank_0 AS _vf_rank, e._vf_for_rank_1 = 1 AS _vf_is_newest
  FROM (
    SELECT e.*,
      ROW_NUMBER() OVER (
        PARTITION BY _vf_key, _vf_at
        ORDER BY _vf_load_date DESC, _vf_1_customer_name DESC,
          _vf_2_segment DESC) AS _vf_for_rank_0,
      RANK() OVER (PARTITION BY _vf_key, _vf_at ORDER BY _vf_load_date DESC) AS _vf_for_rank_1
    FROM `input_rows` AS e
    WHERE _vf_at IS NOT NULL
  ) AS e
),
`beside_winner` AS (
  SELECT e.*,
    NOT e._vf_for_differs_from_winner_0 <=> e._vf_for_differs_from_winner_1
      OR NOT e._vf_for_differs_from_winner_2 <=> e._vf_for_differs_from_winner_3 AS _vf_differs_from_winner
  FROM (
    SELECT e.*, _vf_1_customer_name AS _vf_for_differs_from_winner_0,
      FIRST_VALUE(_vf_1_customer_name) OVER w1 AS _vf_for_differs_from_winner_1,
      _vf_2_segment AS _vf_for_differs_from_winner_2,
      FIRST_VALUE(_vf_2_segment) OVER w1 AS _vf_for_differs_from_winner_3
    FROM `ranked_rows` AS e
    WINDOW w1 AS (PARTITION BY _vf_key, _vf_at ORDER BY _vf_rank IS NULL, _vf_rank)
  ) AS e
),
`compared` AS (
  SELECT e.*,
    FIRST_VALUE(CASE WHEN _vf_is_newest AND _vf_differs_from_winner THEN 1 ELSE 0 END) OVER (
      PARTITION BY _vf_key, _vf_at
      ORDER BY CASE
        WHEN _vf_is_newest AND _vf_differs_from_winner THEN 1
        ELSE 0
      END DESC) AS _vf_undecided
  FROM `beside_winner` AS e
),
`faults` AS (
  SELECT _vf_key AS `customer_hk`, _vf_at AS `changed_at`, _vf_1_customer_name AS `customer_name`,
    _vf_2_segment AS `segment`
  FROM `compared` AS e
  WHERE _vf_undecided = 1 AND _vf_is_newest LIMIT 18446744073709551614
)
SELECT * FROM `faults` LIMIT 5;

-- Check that those rows of satellite 'sat_address' agree; a row here fails the load (only if
-- _vf_tied_keys_2 has rows)
WITH `input_rows` AS (
  SELECT i.`customer_hk` AS _vf_key, CAST(i.`changed_at` AS DATETIME(6)) AS _vf_at,
    CAST(i.`load_date` AS DATETIME(6)) AS _vf_load_date, i.`city` AS _vf_3_city,
    i.`country` AS _vf_4_country
  FROM `main`.`sat_address` AS i
  WHERE i.`customer_hk` IN (SELECT _vf_key FROM `_vf_tied_keys_2`)
),
`ranked_rows` AS (
  SELECT e.*, e._vf_for_rank_0 AS _vf_rank, e._vf_for_rank_1 = 1 AS _vf_is_newest
  FROM (
    SELECT e.*,
      ROW_NUMBER() OVER (
        PARTITION BY _vf_key, _vf_at
        ORDER BY _vf_load_date DESC, _vf_3_city DESC, _vf_4_country DESC) AS _vf_for_rank_0,
      RANK() OVER (PARTITION BY _vf_key, _vf_at ORDER BY _vf_load_date DESC) AS _vf_for_rank_1
    FROM `input_rows` AS e
    WHERE _vf_at IS NOT NULL
  ) AS e
),
`beside_winner` AS (
  SELECT e.*,
    NOT e._vf_for_differs_from_winner_0 <=> e._vf_for_differs_from_winner_1
      OR NOT e._vf_for_differs_from_winner_2 <=> e._vf_for_differs_from_winner_3 AS _vf_differs_from_winner
  FROM (
    SELECT e.*, _vf_3_city AS _vf_for_differs_from_winner_0,
      FIRST_VALUE(_vf_3_city) OVER w1 AS _vf_for_differs_from_winner_1,
      _vf_4_country AS _vf_for_differs_from_winner_2,
      FIRST_VALUE(_vf_4_country) OVER w1 AS _vf_for_differs_from_winner_3
    FROM `ranked_rows` AS e
    WINDOW w1 AS (PARTITION BY _vf_key, _vf_at ORDER BY _vf_rank IS NULL, _vf_rank)
  ) AS e
),
`compared` AS (
  SELECT e.*,
    FIRST_VALUE(CASE WHEN _vf_is_newest AND _vf_differs_from_winner THEN 1 ELSE 0 END) OVER (
      PARTITION BY _vf_key, _vf_at
      ORDER BY CASE
        WHEN _vf_is_newest AND _vf_differs_from_winner THEN 1
        ELSE 0
      END DESC) AS _vf_undecided
  FROM `beside_winner` AS e
),
`faults` AS (
  SELECT _vf_key AS `customer_hk`, _vf_at AS `changed_at`, _vf_3_city AS `city`,
    _vf_4_country AS `country`
  FROM `compared` AS e
  WHERE _vf_undecided = 1 AND _vf_is_newest LIMIT 18446744073709551614
)
SELECT * FROM `faults` LIMIT 5;

-- Read satellite 'sat_customer' as events, one for each key and time (this and the next 1 only if
-- _vf_stale_markers has rows)
CREATE TEMPORARY TABLE `_vf_events_1` AS
WITH `input_rows` AS (
  SELECT CASE
    WHEN i.`customer_hk` IS NULL
      THEN CAST(EXP(1000
        + CHAR_LENGTH((@vaultflow_failure := CONCAT(CONCAT('<vaultflow>',
          (CONCAT(CONCAT('satellite ''sat_customer'' has a NULL hash key at the time ',
            COALESCE(CAST(CAST(i.`changed_at` AS DATETIME(6)) AS CHAR), 'NULL')),
            '\nCorrect the row, or leave it out.'))),
          '<vaultflow>')))) AS CHAR)
    ELSE i.`customer_hk`
  END AS _vf_key,
    CASE
      WHEN CAST(i.`changed_at` AS DATETIME(6)) IS NULL
        THEN CAST(EXP(1000
          + CHAR_LENGTH((@vaultflow_failure := CONCAT(CONCAT('<vaultflow>',
            (CONCAT(CONCAT('satellite ''sat_customer'' has a NULL in its timestamp ''changed_at'' for the key ',
              COALESCE(i.`customer_hk`, 'NULL')),
              '\nCorrect the row, or leave it out.'))),
            '<vaultflow>')))) AS DATETIME(6))
      ELSE CAST(i.`changed_at` AS DATETIME(6))
    END AS _vf_at,
    CAST(i.`load_date` AS DATETIME(6)) AS _vf_load_date, i.`customer_name` AS _vf_1_customer_name,
    i.`segment` AS _vf_2_segment
  FROM `main`.`sat_customer` AS i
),
`in_order` AS (
  SELECT e.*,
    LEAD(_vf_at) OVER (
      PARTITION BY _vf_key
      ORDER BY _vf_at IS NULL, _vf_at, _vf_load_date, _vf_1_customer_name,
        _vf_2_segment) AS _vf_neighbour_at
  FROM `input_rows` AS e
)
SELECT _vf_windows._vf_window_0 AS _vf_key, _vf_windows._vf_window_1 AS _vf_at,
  _vf_windows._vf_window_2 AS _vf_1_customer_name, _vf_windows._vf_window_3 AS _vf_2_segment,
  CASE
    WHEN NOT _vf_windows._vf_window_2 <=> _vf_windows._vf_window_4
      OR NOT _vf_windows._vf_window_3 <=> _vf_windows._vf_window_5
      THEN 1
    ELSE 0
  END AS _vf_opens
FROM (
  SELECT _vf_key AS _vf_window_0, _vf_at AS _vf_window_1, _vf_1_customer_name AS _vf_window_2,
    _vf_2_segment AS _vf_window_3, LAG(_vf_1_customer_name) OVER w1 AS _vf_window_4,
    LAG(_vf_2_segment) OVER w1 AS _vf_window_5
  FROM `in_order` AS e
  WHERE NOT _vf_neighbour_at <=> _vf_at
  WINDOW w1 AS (PARTITION BY _vf_key ORDER BY _vf_at IS NULL, _vf_at)
) AS _vf_windows;

-- Read satellite 'sat_address' as events, one for each key and time
CREATE TEMPORARY TABLE `_vf_events_2` AS
WITH `input_rows` AS (
  SELECT CASE
    WHEN i.`customer_hk` IS NULL
      THEN CAST(EXP(1000
        + CHAR_LENGTH((@vaultflow_failure := CONCAT(CONCAT('<vaultflow>',
          (CONCAT(CONCAT('satellite ''sat_address'' has a NULL hash key at the time ',
            COALESCE(CAST(CAST(i.`changed_at` AS DATETIME(6)) AS CHAR), 'NULL')),
            '\nCorrect the row, or leave it out.'))),
          '<vaultflow>')))) AS CHAR)
    ELSE i.`customer_hk`
  END AS _vf_key,
    CASE
      WHEN CAST(i.`changed_at` AS DATETIME(6)) IS NULL
        THEN CAST(EXP(1000
          + CHAR_LENGTH((@vaultflow_failure := CONCAT(CONCAT('<vaultflow>',
            (CONCAT(CONCAT('satellite ''sat_address'' has a NULL in its timestamp ''changed_at'' for the key ',
              COALESCE(i.`customer_hk`, 'NULL')),
              '\nCorrect the row, or leave it out.'))),
            '<vaultflow>')))) AS DATETIME(6))
      ELSE CAST(i.`changed_at` AS DATETIME(6))
    END AS _vf_at,
    CAST(i.`load_date` AS DATETIME(6)) AS _vf_load_date, i.`city` AS _vf_3_city,
    i.`country` AS _vf_4_country
  FROM `main`.`sat_address` AS i
),
`in_order` AS (
  SELECT e.*,
    LEAD(_vf_at) OVER (
      PARTITION BY _vf_key
      ORDER BY _vf_at IS NULL, _vf_at, _vf_load_date, _vf_3_city, _vf_4_country) AS _vf_neighbour_at
  FROM `input_rows` AS e
)
SELECT _vf_windows._vf_window_0 AS _vf_key, _vf_windows._vf_window_1 AS _vf_at,
  _vf_windows._vf_window_2 AS _vf_3_city, _vf_windows._vf_window_3 AS _vf_4_country,
  CASE
    WHEN NOT _vf_windows._vf_window_2 <=> _vf_windows._vf_window_4
      OR NOT _vf_windows._vf_window_3 <=> _vf_windows._vf_window_5
      THEN 1
    ELSE 0
  END AS _vf_opens
FROM (
  SELECT _vf_key AS _vf_window_0, _vf_at AS _vf_window_1, _vf_3_city AS _vf_window_2,
    _vf_4_country AS _vf_window_3, LAG(_vf_3_city) OVER w1 AS _vf_window_4,
    LAG(_vf_4_country) OVER w1 AS _vf_window_5
  FROM `in_order` AS e
  WHERE NOT _vf_neighbour_at <=> _vf_at
  WINDOW w1 AS (PARTITION BY _vf_key ORDER BY _vf_at IS NULL, _vf_at)
) AS _vf_windows;

-- Read satellite 'sat_customer' as events, one for each key and time (this and the next 1 only if
-- _vf_stale_markers is empty)
CREATE TEMPORARY TABLE `_vf_events_1` AS
WITH `input_rows` AS (
  SELECT CASE
    WHEN i.`customer_hk` IS NULL
      THEN CAST(EXP(1000
        + CHAR_LENGTH((@vaultflow_failure := CONCAT(CONCAT('<vaultflow>',
          (CONCAT(CONCAT('satellite ''sat_customer'' has a NULL hash key at the time ',
            COALESCE(CAST(CAST(i.`changed_at` AS DATETIME(6)) AS CHAR), 'NULL')),
            '\nCorrect the row, or leave it out.'))),
          '<vaultflow>')))) AS CHAR)
    ELSE i.`customer_hk`
  END AS _vf_key,
    CASE
      WHEN CAST(i.`changed_at` AS DATETIME(6)) IS NULL
        THEN CAST(EXP(1000
          + CHAR_LENGTH((@vaultflow_failure := CONCAT(CONCAT('<vaultflow>',
            (CONCAT(CONCAT('satellite ''sat_customer'' has a NULL in its timestamp ''changed_at'' for the key ',
              COALESCE(i.`customer_hk`, 'NULL')),
              '\nCorrect the row, or leave it out.'))),
            '<vaultflow>')))) AS DATETIME(6))
      ELSE CAST(i.`changed_at` AS DATETIME(6))
    END AS _vf_at,
    CAST(i.`load_date` AS DATETIME(6)) AS _vf_load_date, i.`customer_name` AS _vf_1_customer_name,
    i.`segment` AS _vf_2_segment
  FROM `main`.`sat_customer` AS i
  WHERE i.`customer_hk` IN (SELECT _vf_key FROM `_vf_changed_keys`)
),
`in_order` AS (
  SELECT e.*,
    LEAD(_vf_at) OVER (
      PARTITION BY _vf_key
      ORDER BY _vf_at IS NULL, _vf_at, _vf_load_date, _vf_1_customer_name,
        _vf_2_segment) AS _vf_neighbour_at
  FROM `input_rows` AS e
)
SELECT _vf_windows._vf_window_0 AS _vf_key, _vf_windows._vf_window_1 AS _vf_at,
  _vf_windows._vf_window_2 AS _vf_1_customer_name, _vf_windows._vf_window_3 AS _vf_2_segment,
  CASE
    WHEN NOT _vf_windows._vf_window_2 <=> _vf_windows._vf_window_4
      OR NOT _vf_windows._vf_window_3 <=> _vf_windows._vf_window_5
      THEN 1
    ELSE 0
  END AS _vf_opens
FROM (
  SELECT _vf_key AS _vf_window_0, _vf_at AS _vf_window_1, _vf_1_customer_name AS _vf_window_2,
    _vf_2_segment AS _vf_window_3, LAG(_vf_1_customer_name) OVER w1 AS _vf_window_4,
    LAG(_vf_2_segment) OVER w1 AS _vf_window_5
  FROM `in_order` AS e
  WHERE NOT _vf_neighbour_at <=> _vf_at
  WINDOW w1 AS (PARTITION BY _vf_key ORDER BY _vf_at IS NULL, _vf_at)
) AS _vf_windows;

-- Read satellite 'sat_address' as events, one for each key and time
CREATE TEMPORARY TABLE `_vf_events_2` AS
WITH `input_rows` AS (
  SELECT CASE
    WHEN i.`customer_hk` IS NULL
      THEN CAST(EXP(1000
        + CHAR_LENGTH((@vaultflow_failure := CONCAT(CONCAT('<vaultflow>',
          (CONCAT(CONCAT('satellite ''sat_address'' has a NULL hash key at the time ',
            COALESCE(CAST(CAST(i.`changed_at` AS DATETIME(6)) AS CHAR), 'NULL')),
            '\nCorrect the row, or leave it out.'))),
          '<vaultflow>')))) AS CHAR)
    ELSE i.`customer_hk`
  END AS _vf_key,
    CASE
      WHEN CAST(i.`changed_at` AS DATETIME(6)) IS NULL
        THEN CAST(EXP(1000
          + CHAR_LENGTH((@vaultflow_failure := CONCAT(CONCAT('<vaultflow>',
            (CONCAT(CONCAT('satellite ''sat_address'' has a NULL in its timestamp ''changed_at'' for the key ',
              COALESCE(i.`customer_hk`, 'NULL')),
              '\nCorrect the row, or leave it out.'))),
            '<vaultflow>')))) AS DATETIME(6))
      ELSE CAST(i.`changed_at` AS DATETIME(6))
    END AS _vf_at,
    CAST(i.`load_date` AS DATETIME(6)) AS _vf_load_date, i.`city` AS _vf_3_city,
    i.`country` AS _vf_4_country
  FROM `main`.`sat_address` AS i
  WHERE i.`customer_hk` IN (SELECT _vf_key FROM `_vf_changed_keys`)
),
`in_order` AS (
  SELECT e.*,
    LEAD(_vf_at) OVER (
      PARTITION BY _vf_key
      ORDER BY _vf_at IS NULL, _vf_at, _vf_load_date, _vf_3_city, _vf_4_country) AS _vf_neighbour_at
  FROM `input_rows` AS e
)
SELECT _vf_windows._vf_window_0 AS _vf_key, _vf_windows._vf_window_1 AS _vf_at,
  _vf_windows._vf_window_2 AS _vf_3_city, _vf_windows._vf_window_3 AS _vf_4_country,
  CASE
    WHEN NOT _vf_windows._vf_window_2 <=> _vf_windows._vf_window_4
      OR NOT _vf_windows._vf_window_3 <=> _vf_windows._vf_window_5
      THEN 1
    ELSE 0
  END AS _vf_opens
FROM (
  SELECT _vf_key AS _vf_window_0, _vf_at AS _vf_window_1, _vf_3_city AS _vf_window_2,
    _vf_4_country AS _vf_window_3, LAG(_vf_3_city) OVER w1 AS _vf_window_4,
    LAG(_vf_4_country) OVER w1 AS _vf_window_5
  FROM `in_order` AS e
  WHERE NOT _vf_neighbour_at <=> _vf_at
  WINDOW w1 AS (PARTITION BY _vf_key ORDER BY _vf_at IS NULL, _vf_at)
) AS _vf_windows;

-- Merge the events into versions
CREATE TEMPORARY TABLE `_vf_new` AS
WITH `all_events` AS (
  SELECT _vf_key, _vf_at, _vf_opens, 0 AS _vf_input FROM `_vf_events_1`
  UNION ALL
  SELECT _vf_key, _vf_at, _vf_opens, 1 AS _vf_input FROM `_vf_events_2`
),
`timeline` AS (
  SELECT _vf_windows._vf_window_0 AS _vf_key, _vf_windows._vf_window_1 AS _vf_pointer_0,
    _vf_windows._vf_window_2 AS _vf_pointer_1,
    COALESCE(_vf_windows._vf_window_3, _vf_windows._vf_window_4) AS _vf_first,
    _vf_windows._vf_window_4 AS _vf_earliest, _vf_windows._vf_window_5 AS _vf_last,
    _vf_windows._vf_window_6 AS _vf_valid_to, _vf_windows._vf_window_7 AS _vf_next_opens
  FROM (
    SELECT _vf_key AS _vf_window_0,
      MAX(CASE WHEN _vf_input = 0 THEN _vf_at END) OVER w1 AS _vf_window_1,
      MAX(CASE WHEN _vf_input = 1 THEN _vf_at END) OVER w1 AS _vf_window_2,
      MAX(CASE WHEN _vf_opens = 1 THEN _vf_at END) OVER w1 AS _vf_window_3,
      FIRST_VALUE(_vf_at) OVER w1 AS _vf_window_4, _vf_at AS _vf_window_5,
      LEAD(_vf_at) OVER w1 AS _vf_window_6, LEAD(_vf_opens) OVER w1 AS _vf_window_7
    FROM `all_events` AS e
    WINDOW w1 AS (PARTITION BY _vf_key ORDER BY _vf_at IS NULL, _vf_at, _vf_opens DESC)
  ) AS _vf_windows
),
`spans` AS (
  SELECT _vf_key, _vf_pointer_0, _vf_pointer_1, _vf_first, _vf_earliest, _vf_last, _vf_valid_to
  FROM `timeline` AS e
  WHERE _vf_valid_to IS NULL OR (_vf_valid_to > _vf_last AND _vf_next_opens = 1)
),
`versions` AS (
  SELECT s._vf_key, s._vf_first, s._vf_last, e1._vf_1_customer_name, e1._vf_2_segment,
    e2._vf_3_city, e2._vf_4_country,
    CASE
      WHEN s._vf_first = s._vf_earliest THEN CAST('1900-01-01 00:00:00' AS DATETIME(6))
      WHEN s._vf_first <= CAST('1900-01-01 00:00:00' AS DATETIME(6))
        OR s._vf_first >= CAST('9999-12-31 23:59:59' AS DATETIME(6))
        THEN CAST(EXP(1000
          + CHAR_LENGTH((@vaultflow_failure := CONCAT(CONCAT('<vaultflow>',
            (CONCAT(CONCAT(CONCAT(CONCAT(CONCAT('the key ', s._vf_key), ' changes at '),
              CASE
                WHEN INSTR(CAST(CAST(s._vf_first AS DATETIME(6)) AS CHAR), '.') > 0
                  THEN TRIM(TRAILING '.'
                  FROM TRIM(TRAILING '0' FROM CAST(CAST(s._vf_first AS DATETIME(6)) AS CHAR)))
                ELSE CAST(CAST(s._vf_first AS DATETIME(6)) AS CHAR)
              END),
              ', which is not between the open start and the open end\n'),
              'Correct the row, or the sentinels.'))),
            '<vaultflow>')))) AS DATETIME(6))
      ELSE s._vf_first
    END AS _vf_valid_from,
    COALESCE(s._vf_valid_to, CAST('9999-12-31 23:59:59' AS DATETIME(6))) AS _vf_valid_to,
    CONCAT_WS(', ', CASE WHEN s._vf_pointer_1 >= s._vf_first THEN 'sat_address' END,
      CASE WHEN s._vf_pointer_0 >= s._vf_first THEN 'sat_customer' END) AS _vf_source
  FROM `spans` AS s
  LEFT JOIN (
    SELECT e1.*,
      CRC32(CONCAT_WS('|',
        TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(e1._vf_key, '.', '0'), ':', '0'), ' ', '0')),
        TRIM(TRAILING '0'
        FROM REPLACE(REPLACE(REPLACE(e1._vf_at, '.', '0'), ':', '0'), ' ', '0')))) AS _vf_probe
    FROM `_vf_events_1` AS e1 LIMIT 18446744073709551614
  ) AS e1
    ON e1._vf_probe = CRC32(CONCAT_WS('|',
      TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(s._vf_key, '.', '0'), ':', '0'), ' ', '0')),
      TRIM(TRAILING '0'
      FROM REPLACE(REPLACE(REPLACE(s._vf_pointer_0, '.', '0'), ':', '0'), ' ', '0'))))
      AND (e1._vf_key = s._vf_key AND e1._vf_at = s._vf_pointer_0) IS TRUE
  LEFT JOIN (
    SELECT e2.*,
      CRC32(CONCAT_WS('|',
        TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(e2._vf_key, '.', '0'), ':', '0'), ' ', '0')),
        TRIM(TRAILING '0'
        FROM REPLACE(REPLACE(REPLACE(e2._vf_at, '.', '0'), ':', '0'), ' ', '0')))) AS _vf_probe
    FROM `_vf_events_2` AS e2 LIMIT 18446744073709551614
  ) AS e2
    ON e2._vf_probe = CRC32(CONCAT_WS('|',
      TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(s._vf_key, '.', '0'), ':', '0'), ' ', '0')),
      TRIM(TRAILING '0'
      FROM REPLACE(REPLACE(REPLACE(s._vf_pointer_1, '.', '0'), ':', '0'), ' ', '0'))))
      AND (e2._vf_key = s._vf_key AND e2._vf_at = s._vf_pointer_1) IS TRUE
)
SELECT v._vf_key AS `customer_hk`, h.`customer_no`, v._vf_1_customer_name AS `customer_name`,
  v._vf_2_segment AS `segment`, v._vf_3_city AS `city`, v._vf_4_country AS `country`,
  LEFT(v._vf_source, 100) AS `record_source`, CAST(v._vf_last AS DATETIME(6)) AS `changed_at`,
  CAST(v._vf_valid_from AS DATETIME(6)) AS `valid_from`,
  CAST(v._vf_valid_to AS DATETIME(6)) AS `valid_to`
FROM `versions` AS v
LEFT JOIN (
  SELECT h.`customer_hk`, h.`customer_no`,
    CRC32(CONCAT_WS('|',
      TRIM(TRAILING '0'
      FROM REPLACE(REPLACE(REPLACE(h.`customer_hk`, '.', '0'), ':', '0'), ' ', '0')))) AS _vf_probe
  FROM `main`.`hub_customer` AS h LIMIT 18446744073709551614
) AS h
  ON h._vf_probe = CRC32(CONCAT_WS('|',
    TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(v._vf_key, '.', '0'), ':', '0'), ' ', '0'))))
    AND (h.`customer_hk` = v._vf_key) IS TRUE;

-- Compare the versions of all keys with the stored ones (only if _vf_stale_markers has rows)
CREATE TEMPORARY TABLE `_vf_different` AS
WITH `new_and_stored` AS (
  SELECT `customer_hk`, `customer_no`, `customer_name`, `segment`, `city`, `country`,
    `record_source`, `changed_at`, `valid_from`, `valid_to`, 1 AS _vf_weight
  FROM `_vf_new`
  UNION ALL
  SELECT `customer_hk`, `customer_no`, `customer_name`, `segment`, `city`, `country`,
    `record_source`, `changed_at`, `valid_from`, `valid_to`, -1 AS _vf_weight
  FROM `main`.`customer_history` AS t
)
SELECT `customer_hk`, `customer_no`, `customer_name`, `segment`, `city`, `country`, `record_source`,
  `changed_at`, `valid_from`, `valid_to`,
  (CAST(SUM(_vf_weight) AS DECIMAL(19,0)) DIV 1) AS _vf_weight
FROM `new_and_stored` AS b
GROUP BY `customer_hk`, `customer_no`, `customer_name`, `segment`, `city`, `country`,
  `record_source`, `changed_at`, `valid_from`, `valid_to`
HAVING SUM(_vf_weight) <> 0;

-- Compare the versions of the changed keys with the stored ones (only if _vf_stale_markers is
-- empty)
CREATE TEMPORARY TABLE `_vf_different` AS
WITH `new_and_stored` AS (
  SELECT `customer_hk`, `customer_no`, `customer_name`, `segment`, `city`, `country`,
    `record_source`, `changed_at`, `valid_from`, `valid_to`, 1 AS _vf_weight
  FROM `_vf_new`
  UNION ALL
  SELECT `customer_hk`, `customer_no`, `customer_name`, `segment`, `city`, `country`,
    `record_source`, `changed_at`, `valid_from`, `valid_to`, -1 AS _vf_weight
  FROM `main`.`customer_history` AS t
  WHERE t.`customer_hk` IN (SELECT _vf_key FROM `_vf_changed_keys`)
)
SELECT `customer_hk`, `customer_no`, `customer_name`, `segment`, `city`, `country`, `record_source`,
  `changed_at`, `valid_from`, `valid_to`,
  (CAST(SUM(_vf_weight) AS DECIMAL(19,0)) DIV 1) AS _vf_weight
FROM `new_and_stored` AS b
GROUP BY `customer_hk`, `customer_no`, `customer_name`, `segment`, `city`, `country`,
  `record_source`, `changed_at`, `valid_from`, `valid_to`
HAVING SUM(_vf_weight) <> 0;

-- Test 1: ask whether later steps are needed
SELECT 0 - SUM(_vf_weight) FROM `_vf_different` HAVING (0 - SUM(_vf_weight)) >= 20;

-- Refuse to delete much of the table; a row here fails the load (only if test 1 returned a row)
WITH `counts` AS (
  SELECT 0 - SUM(_vf_weight) AS `rows to delete`,
    (SELECT COUNT(*) FROM `main`.`customer_history`) AS `of`
  FROM `_vf_different`
),
`faults` AS (
  SELECT n.`rows to delete`, n.`of` FROM `counts` AS n
  WHERE n.`rows to delete` >= 20 AND n.`rows to delete` > (n.`of` * 0.5) LIMIT 18446744073709551614
)
SELECT * FROM `faults` LIMIT 5;

-- Test 2: ask whether later steps are needed
SELECT 1 WHERE EXISTS(SELECT 1 FROM `_vf_different` WHERE _vf_weight < 0);

-- Delete the stored rows that are outdated (only if test 2 returned a row)
DELETE `t` FROM `main`.`customer_history` AS t
WHERE t.`customer_hk` IN (SELECT d.`customer_hk` FROM `_vf_different` AS d)
  AND EXISTS(
    SELECT 1
    FROM (
      SELECT s.*,
        CRC32(CONCAT_WS('|',
          TRIM(TRAILING '0'
          FROM REPLACE(
            REPLACE(REPLACE(s.`customer_hk`, '.', '0'), ':', '0'), ' ', '0')))) AS _vf_probe
      FROM (
        SELECT `customer_hk`, MIN(`valid_from`) AS _vf_since FROM `_vf_different`
        GROUP BY `customer_hk`
      ) AS s
      LIMIT 18446744073709551614
    ) AS s
    WHERE s._vf_probe = CRC32(CONCAT_WS('|',
      TRIM(TRAILING '0'
      FROM REPLACE(REPLACE(REPLACE(t.`customer_hk`, '.', '0'), ':', '0'), ' ', '0'))))
      AND (t.`customer_hk` = s.`customer_hk`
        AND (t.`valid_from` >= s._vf_since OR t.`valid_from` IS NULL)) IS TRUE
  );

-- Test 3: ask whether later steps are needed
SELECT 1 FROM `_vf_different` WHERE `customer_hk` IS NULL LIMIT 1;

-- Delete the rows that an edit has left without a key (only if test 3 returned a row)
DELETE `t` FROM `main`.`customer_history` AS t
WHERE t.`customer_hk` IS NULL;

-- Insert the new rows (only if test 2 returned a row)
INSERT INTO `main`.`customer_history` (`customer_hk`, `customer_no`, `customer_name`, `segment`,
  `city`, `country`, `record_source`, `changed_at`, `valid_from`, `valid_to`)
WITH `different_keys` AS (
  SELECT `customer_hk`, MIN(`valid_from`) AS _vf_since FROM `_vf_different` GROUP BY `customer_hk`
)
SELECT `customer_hk`, `customer_no`, `customer_name`, `segment`, `city`, `country`, `record_source`,
  `changed_at`, `valid_from`, `valid_to`
FROM `_vf_new` AS t
WHERE EXISTS(
  SELECT 1
  FROM (
    SELECT s.*,
      CRC32(CONCAT_WS('|',
        TRIM(TRAILING '0'
        FROM REPLACE(
          REPLACE(REPLACE(s.`customer_hk`, '.', '0'), ':', '0'), ' ', '0')))) AS _vf_probe
    FROM `different_keys` AS s LIMIT 18446744073709551614
  ) AS s
  WHERE s._vf_probe = CRC32(CONCAT_WS('|',
    TRIM(
      TRAILING '0' FROM REPLACE(REPLACE(REPLACE(t.`customer_hk`, '.', '0'), ':', '0'), ' ', '0'))))
    AND (t.`customer_hk` = s.`customer_hk`
      AND (t.`valid_from` >= s._vf_since OR t.`valid_from` IS NULL)) IS TRUE
);

-- Test 4: ask whether later steps are needed
SELECT 1 WHERE NOT EXISTS(SELECT 1 FROM `_vf_different` WHERE _vf_weight < 0);

-- Insert the rows that are missing (only if test 4 returned a row)
INSERT INTO `main`.`customer_history` (`customer_hk`, `customer_no`, `customer_name`, `segment`,
  `city`, `country`, `record_source`, `changed_at`, `valid_from`, `valid_to`)
SELECT `customer_hk`, `customer_no`, `customer_name`, `segment`, `city`, `country`, `record_source`,
  `changed_at`, `valid_from`, `valid_to`
FROM `_vf_different` AS t;

-- Note the next build's markers
WITH `totals` AS (
  SELECT `marker`, `newest`, `rows`, `checksum` FROM `_vf_input_totals`
  UNION ALL
  SELECT * FROM `_vf_stored_totals`
  UNION ALL
  SELECT CAST('target' AS CHAR) AS `marker`, CAST(NULL AS DATETIME(6)) AS `newest`,
    CAST(COALESCE(SUM(_vf_weight), 0) AS DECIMAL(38,0)) AS `rows`,
    CAST(COALESCE(SUM(CAST((CAST(CONV(LEFT(MD5(CONCAT(QUOTE(`customer_hk`), QUOTE(`customer_no`),
      QUOTE(`customer_name`), QUOTE(`segment`), QUOTE(`city`), QUOTE(`country`),
      QUOTE(`record_source`), QUOTE(CAST(`changed_at` AS DATETIME(6))),
      QUOTE(CAST(`valid_from` AS DATETIME(6))), QUOTE(CAST(`valid_to` AS DATETIME(6))))),
      15),
      16, 10) AS DECIMAL(19,0)) DIV 1) AS DECIMAL(20,0)) * _vf_weight),
      0) AS DECIMAL(38,0)) AS `checksum`
  FROM `_vf_different`
  UNION ALL
  SELECT CAST('input 1' AS CHAR), CAST(NULL AS DATETIME(6)), 0, 0
  UNION ALL
  SELECT CAST('input 2' AS CHAR), CAST(NULL AS DATETIME(6)), 0, 0
  UNION ALL
  SELECT CAST('input 3' AS CHAR), CAST(NULL AS DATETIME(6)), 0, 0
)
SELECT `marker`,
  CONCAT_WS('|', COALESCE(CAST(MAX(`newest`) AS CHAR), ''), CAST(SUM(`rows`) AS CHAR),
    CAST(SUM(`checksum`) AS CHAR)) AS `value`
FROM `totals` AS t
GROUP BY `marker`
UNION ALL
SELECT CAST('model' AS CHAR),
  CAST('4aac06f236d435cdc282a6e2235385075abb72c79bcc30d18be25f6def70d845' AS CHAR);

-- Count the rows read
SELECT SUM(`rows`) FROM `_vf_input_totals` WHERE `marker` IN ('input 1', 'input 2');
COMMIT;

-- PIT table pit_customer, declared at shop/models/shop.hbv:52
BEGIN;

-- Count and checksum the inputs
CREATE TEMPORARY TABLE `_vf_input_totals` AS
SELECT CAST('input 1' AS CHAR) AS `marker`,
  CAST(i.`load_date` AS DATETIME(6)) IS NOT NULL
    AND CAST(i.`load_date` AS DATETIME(6)) > CAST('2025-01-31 23:00:00' AS DATETIME(6)) AS `is_new`,
  MAX(CAST(i.`load_date` AS DATETIME(6))) AS `newest`, CAST(COUNT(*) AS DECIMAL(38,0)) AS `rows`,
  CAST(COALESCE(SUM((CAST(CONV(LEFT(
    MD5(CONCAT(QUOTE(i.`customer_hk`), QUOTE(CAST(i.`load_date` AS DATETIME(6))))), 15),
    16, 10) AS DECIMAL(19,0)) DIV 1)),
    0) AS DECIMAL(38,0)) AS `checksum`
FROM `main`.`hub_customer` AS i
GROUP BY CAST(i.`load_date` AS DATETIME(6)) IS NOT NULL
  AND CAST(i.`load_date` AS DATETIME(6)) > CAST('2025-01-31 23:00:00' AS DATETIME(6))
UNION ALL
SELECT CAST('input 2' AS CHAR) AS `marker`,
  CAST(i.`load_date` AS DATETIME(6)) IS NOT NULL
    AND CAST(i.`load_date` AS DATETIME(6)) > CAST('2025-01-31 23:00:00' AS DATETIME(6)) AS `is_new`,
  MAX(CAST(i.`load_date` AS DATETIME(6))) AS `newest`, CAST(COUNT(*) AS DECIMAL(38,0)) AS `rows`,
  CAST(COALESCE(SUM((CAST(CONV(LEFT(
    MD5(CONCAT(QUOTE(i.`customer_hk`), QUOTE(CAST(i.`load_date` AS DATETIME(6))))), 15),
    16, 10) AS DECIMAL(19,0)) DIV 1)),
    0) AS DECIMAL(38,0)) AS `checksum`
FROM `main`.`sat_customer` AS i
GROUP BY CAST(i.`load_date` AS DATETIME(6)) IS NOT NULL
  AND CAST(i.`load_date` AS DATETIME(6)) > CAST('2025-01-31 23:00:00' AS DATETIME(6))
UNION ALL
SELECT CAST('input 3' AS CHAR) AS `marker`,
  CAST(i.`load_date` AS DATETIME(6)) IS NOT NULL
    AND CAST(i.`load_date` AS DATETIME(6)) > CAST('2025-01-31 23:00:00' AS DATETIME(6)) AS `is_new`,
  MAX(CAST(i.`load_date` AS DATETIME(6))) AS `newest`, CAST(COUNT(*) AS DECIMAL(38,0)) AS `rows`,
  CAST(COALESCE(SUM((CAST(CONV(LEFT(
    MD5(CONCAT(QUOTE(i.`customer_hk`), QUOTE(CAST(i.`load_date` AS DATETIME(6))))), 15),
    16, 10) AS DECIMAL(19,0)) DIV 1)),
    0) AS DECIMAL(38,0)) AS `checksum`
FROM `main`.`sat_address` AS i
GROUP BY CAST(i.`load_date` AS DATETIME(6)) IS NOT NULL
  AND CAST(i.`load_date` AS DATETIME(6)) > CAST('2025-01-31 23:00:00' AS DATETIME(6));

-- Count and checksum the stored rows
CREATE TEMPORARY TABLE `_vf_stored_totals` AS
SELECT CAST('target' AS CHAR) AS `marker`, CAST(NULL AS DATETIME(6)) AS `newest`,
  CAST(COUNT(*) AS DECIMAL(38,0)) AS `rows`,
  CAST(COALESCE(SUM((CAST(CONV(LEFT(MD5(CONCAT(QUOTE(`customer_hk`),
    QUOTE(CAST(`snapshot_date` AS DATETIME(6))), QUOTE(CAST(`sat_customer_ldts` AS DATETIME(6))),
    QUOTE(CAST(`sat_address_ldts` AS DATETIME(6))))),
    15),
    16, 10) AS DECIMAL(19,0)) DIV 1)),
    0) AS DECIMAL(38,0)) AS `checksum`
FROM `main`.`pit_customer`;

-- Find the markers that the older rows no longer add up to
CREATE TEMPORARY TABLE `_vf_stale_markers` AS
WITH `found_less_saved` AS (
  SELECT `marker`, `rows`, `checksum` FROM `_vf_input_totals`
  WHERE NOT `is_new`
  UNION ALL
  SELECT `marker`, `rows`, `checksum` FROM `_vf_stored_totals`
  UNION ALL
  SELECT 'input 1', CAST('-51' AS DECIMAL(38,0)), CAST('-1' AS DECIMAL(38,0))
  UNION ALL
  SELECT 'input 2', CAST('-50' AS DECIMAL(38,0)), CAST('-1' AS DECIMAL(38,0))
  UNION ALL
  SELECT 'input 3', CAST('-50' AS DECIMAL(38,0)), CAST('-1' AS DECIMAL(38,0))
  UNION ALL
  SELECT 'target', CAST('-102' AS DECIMAL(38,0)), CAST('-1' AS DECIMAL(38,0))
)
SELECT `marker` FROM `found_less_saved` AS m
GROUP BY `marker` HAVING SUM(`rows`) <> 0 OR SUM(`checksum`) <> 0;

-- Work out the first and the last day
CREATE TEMPORARY TABLE `_vf_range` AS
SELECT CAST('2025-01-01 00:00:00' AS DATETIME(6)) AS _vf_start,
  CAST('2025-02-28 00:00:00' AS DATETIME(6)) AS _vf_end;

-- List the snapshots between them
CREATE TEMPORARY TABLE `_vf_snapshots` AS
WITH `period_starts` AS (
  SELECT TIMESTAMPADD(MONTH, n.`seq`, _vf_first) AS _vf_at
  FROM (
    SELECT CAST(SUBDATE(DATE(_vf_start), DAYOFMONTH(_vf_start) - 1) AS DATETIME(6)) AS _vf_first,
      _vf_end AS _vf_last
    FROM `_vf_range`
  ) AS b
  CROSS JOIN `seq_0_to_40000` AS n
  WHERE n.`seq` <= TIMESTAMPDIFF(MONTH, _vf_first, _vf_last)
),
`period_ends` AS (
  SELECT (_vf_at + INTERVAL '1' MONTH) - INTERVAL '1' SECOND AS _vf_at FROM `period_starts` AS p
)
SELECT _vf_at,
  _vf_at >= CAST('2025-01-01 00:00:00' AS DATETIME(6))
    AND _vf_at < (CAST('2025-02-28 00:00:00' AS DATETIME(6)) + INTERVAL '1' DAY)
    AND NOT EXISTS(SELECT 1 FROM `_vf_stale_markers`) AS _vf_is_built
FROM `period_ends` AS p
WHERE _vf_at >= (SELECT _vf_start FROM `_vf_range`)
  AND _vf_at < ((SELECT _vf_end FROM `_vf_range`) + INTERVAL '1' DAY);

-- Check the number of snapshots; a row here fails the load
WITH `faults` AS (
  SELECT COUNT(*) AS `snapshots` FROM `_vf_snapshots` HAVING COUNT(*) > 20000
  LIMIT 18446744073709551614
)
SELECT * FROM `faults` LIMIT 5;

-- Find the keys with new rows
CREATE TEMPORARY TABLE `_vf_changed_keys` AS
WITH `keys_of_new_rows` AS (
  SELECT i.`customer_hk` AS _vf_key FROM `main`.`hub_customer` AS i
  WHERE CAST(i.`load_date` AS DATETIME(6)) IS NOT NULL
    AND CAST(i.`load_date` AS DATETIME(6)) > CAST('2025-01-31 23:00:00' AS DATETIME(6))
  UNION ALL
  SELECT i.`customer_hk` AS _vf_key FROM `main`.`sat_customer` AS i
  WHERE CAST(i.`load_date` AS DATETIME(6)) IS NOT NULL
    AND CAST(i.`load_date` AS DATETIME(6)) > CAST('2025-01-31 23:00:00' AS DATETIME(6))
    AND CAST(i.`load_date` AS DATETIME(6)) <= (
      SELECT MAX(_vf_at) FROM `_vf_snapshots` WHERE _vf_is_built
    )
  UNION ALL
  SELECT i.`customer_hk` AS _vf_key FROM `main`.`sat_address` AS i
  WHERE CAST(i.`load_date` AS DATETIME(6)) IS NOT NULL
    AND CAST(i.`load_date` AS DATETIME(6)) > CAST('2025-01-31 23:00:00' AS DATETIME(6))
    AND CAST(i.`load_date` AS DATETIME(6)) <= (
      SELECT MAX(_vf_at) FROM `_vf_snapshots` WHERE _vf_is_built
    )
)
SELECT DISTINCT _vf_key FROM `keys_of_new_rows` AS k;

-- Work out the new snapshots, and for the changed keys all snapshots
CREATE TEMPORARY TABLE `_vf_new` AS
WITH `unchanged_keys` AS (
  SELECT DISTINCT i.`customer_hk` AS _vf_key FROM `main`.`hub_customer` AS i
  WHERE i.`customer_hk` IS NOT NULL
    AND (SELECT MAX(_vf_at) FROM `_vf_snapshots` WHERE NOT _vf_is_built) IS NOT NULL
    AND NOT EXISTS(
      SELECT 1
      FROM (
        SELECT k.*,
          CRC32(CONCAT_WS('|',
            TRIM(TRAILING '0'
            FROM REPLACE(REPLACE(REPLACE(k._vf_key, '.', '0'), ':', '0'), ' ', '0')))) AS _vf_probe
        FROM `_vf_changed_keys` AS k LIMIT 18446744073709551614
      ) AS k
      WHERE k._vf_probe = CRC32(CONCAT_WS('|',
        TRIM(TRAILING '0'
        FROM REPLACE(REPLACE(REPLACE(i.`customer_hk`, '.', '0'), ':', '0'), ' ', '0'))))
        AND (k._vf_key = i.`customer_hk`) IS TRUE
    )
),
`hub_keys` AS (
  SELECT h._vf_key, p.`sat_customer_ldts` AS _vf_carried_0, p.`sat_address_ldts` AS _vf_carried_1
  FROM `unchanged_keys` AS h
  LEFT JOIN (
    SELECT p.`customer_hk`, p.`snapshot_date`, p.`sat_customer_ldts`, p.`sat_address_ldts`,
      CRC32(CONCAT_WS('|',
        TRIM(TRAILING '0'
        FROM REPLACE(
          REPLACE(REPLACE(p.`customer_hk`, '.', '0'), ':', '0'), ' ', '0')))) AS _vf_probe
    FROM `main`.`pit_customer` AS p LIMIT 18446744073709551614
  ) AS p
    ON p._vf_probe = CRC32(CONCAT_WS('|',
      TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(h._vf_key, '.', '0'), ':', '0'), ' ', '0'))))
      AND (p.`customer_hk` = h._vf_key
        AND p.`snapshot_date` = (
          SELECT MAX(_vf_at) FROM `_vf_snapshots`
          WHERE _vf_at < (SELECT MIN(_vf_at) FROM `_vf_snapshots` WHERE NOT _vf_is_built)
        )) IS TRUE
),
`load_dates_1` AS (
  SELECT i.`customer_hk` AS _vf_key, CAST(i.`load_date` AS DATETIME(6)) AS _vf_at
  FROM `main`.`sat_customer` AS i
  WHERE CAST(i.`load_date` AS DATETIME(6)) <= (
    SELECT MAX(_vf_at) FROM `_vf_snapshots` WHERE NOT _vf_is_built
  )
    AND ((
      SELECT MAX(_vf_at) FROM `_vf_snapshots`
      WHERE _vf_at < (SELECT MIN(_vf_at) FROM `_vf_snapshots` WHERE NOT _vf_is_built)
    ) IS NULL
      OR CAST(i.`load_date` AS DATETIME(6)) > (
        SELECT MAX(_vf_at) FROM `_vf_snapshots`
        WHERE _vf_at < (SELECT MIN(_vf_at) FROM `_vf_snapshots` WHERE NOT _vf_is_built)
      ))
),
`periods_1` AS (
  SELECT _vf_key, _vf_at,
    LEAD(_vf_at) OVER (PARTITION BY _vf_key ORDER BY _vf_at IS NULL, _vf_at) AS _vf_last
  FROM `load_dates_1` AS h
),
`load_dates_2` AS (
  SELECT i.`customer_hk` AS _vf_key, CAST(i.`load_date` AS DATETIME(6)) AS _vf_at
  FROM `main`.`sat_address` AS i
  WHERE CAST(i.`load_date` AS DATETIME(6)) <= (
    SELECT MAX(_vf_at) FROM `_vf_snapshots` WHERE NOT _vf_is_built
  )
    AND ((
      SELECT MAX(_vf_at) FROM `_vf_snapshots`
      WHERE _vf_at < (SELECT MIN(_vf_at) FROM `_vf_snapshots` WHERE NOT _vf_is_built)
    ) IS NULL
      OR CAST(i.`load_date` AS DATETIME(6)) > (
        SELECT MAX(_vf_at) FROM `_vf_snapshots`
        WHERE _vf_at < (SELECT MIN(_vf_at) FROM `_vf_snapshots` WHERE NOT _vf_is_built)
      ))
),
`periods_2` AS (
  SELECT _vf_key, _vf_at,
    LEAD(_vf_at) OVER (PARTITION BY _vf_key ORDER BY _vf_at IS NULL, _vf_at) AS _vf_last
  FROM `load_dates_2` AS h
),
`pointers` AS (
  SELECT k.*, m._vf_at, h0._vf_at AS _vf_pointer_0, h1._vf_at AS _vf_pointer_1 FROM `hub_keys` AS k
  CROSS JOIN (SELECT _vf_at FROM `_vf_snapshots` WHERE NOT _vf_is_built) AS m
  LEFT JOIN (
    SELECT h0.*,
      CRC32(CONCAT_WS('|',
        TRIM(TRAILING '0'
        FROM REPLACE(REPLACE(REPLACE(h0._vf_key, '.', '0'), ':', '0'), ' ', '0')))) AS _vf_probe
    FROM `periods_1` AS h0 LIMIT 18446744073709551614
  ) AS h0
    ON h0._vf_probe = CRC32(CONCAT_WS('|',
      TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(k._vf_key, '.', '0'), ':', '0'), ' ', '0'))))
      AND (h0._vf_key = k._vf_key AND h0._vf_at <= m._vf_at
        AND (h0._vf_last IS NULL OR m._vf_at < h0._vf_last)) IS TRUE
  LEFT JOIN (
    SELECT h1.*,
      CRC32(CONCAT_WS('|',
        TRIM(TRAILING '0'
        FROM REPLACE(REPLACE(REPLACE(h1._vf_key, '.', '0'), ':', '0'), ' ', '0')))) AS _vf_probe
    FROM `periods_2` AS h1 LIMIT 18446744073709551614
  ) AS h1
    ON h1._vf_probe = CRC32(CONCAT_WS('|',
      TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(k._vf_key, '.', '0'), ':', '0'), ' ', '0'))))
      AND (h1._vf_key = k._vf_key AND h1._vf_at <= m._vf_at
        AND (h1._vf_last IS NULL OR m._vf_at < h1._vf_last)) IS TRUE
),
`hub_keys_2` AS (
  SELECT DISTINCT i.`customer_hk` AS _vf_key FROM `main`.`hub_customer` AS i
  WHERE i.`customer_hk` IS NOT NULL AND (SELECT MAX(_vf_at) FROM `_vf_snapshots`) IS NOT NULL
    AND EXISTS(
      SELECT 1
      FROM (
        SELECT k.*,
          CRC32(CONCAT_WS('|',
            TRIM(TRAILING '0'
            FROM REPLACE(REPLACE(REPLACE(k._vf_key, '.', '0'), ':', '0'), ' ', '0')))) AS _vf_probe
        FROM `_vf_changed_keys` AS k LIMIT 18446744073709551614
      ) AS k
      WHERE k._vf_probe = CRC32(CONCAT_WS('|',
        TRIM(TRAILING '0'
        FROM REPLACE(REPLACE(REPLACE(i.`customer_hk`, '.', '0'), ':', '0'), ' ', '0'))))
        AND (k._vf_key = i.`customer_hk`) IS TRUE
    )
),
`load_dates_1_2` AS (
  SELECT i.`customer_hk` AS _vf_key, CAST(i.`load_date` AS DATETIME(6)) AS _vf_at
  FROM `main`.`sat_customer` AS i
  WHERE EXISTS(
    SELECT 1
    FROM (
      SELECT k.*,
        CRC32(CONCAT_WS('|',
          TRIM(TRAILING '0'
          FROM REPLACE(REPLACE(REPLACE(k._vf_key, '.', '0'), ':', '0'), ' ', '0')))) AS _vf_probe
      FROM `_vf_changed_keys` AS k LIMIT 18446744073709551614
    ) AS k
    WHERE k._vf_probe = CRC32(CONCAT_WS('|',
      TRIM(TRAILING '0'
      FROM REPLACE(REPLACE(REPLACE(i.`customer_hk`, '.', '0'), ':', '0'), ' ', '0'))))
      AND (k._vf_key = i.`customer_hk`) IS TRUE
  )
    AND CAST(i.`load_date` AS DATETIME(6)) <= (SELECT MAX(_vf_at) FROM `_vf_snapshots`)
),
`periods_1_2` AS (
  SELECT _vf_key, _vf_at,
    LEAD(_vf_at) OVER (PARTITION BY _vf_key ORDER BY _vf_at IS NULL, _vf_at) AS _vf_last
  FROM `load_dates_1_2` AS h
),
`load_dates_2_2` AS (
  SELECT i.`customer_hk` AS _vf_key, CAST(i.`load_date` AS DATETIME(6)) AS _vf_at
  FROM `main`.`sat_address` AS i
  WHERE EXISTS(
    SELECT 1
    FROM (
      SELECT k.*,
        CRC32(CONCAT_WS('|',
          TRIM(TRAILING '0'
          FROM REPLACE(REPLACE(REPLACE(k._vf_key, '.', '0'), ':', '0'), ' ', '0')))) AS _vf_probe
      FROM `_vf_changed_keys` AS k LIMIT 18446744073709551614
    ) AS k
    WHERE k._vf_probe = CRC32(CONCAT_WS('|',
      TRIM(TRAILING '0'
      FROM REPLACE(REPLACE(REPLACE(i.`customer_hk`, '.', '0'), ':', '0'), ' ', '0'))))
      AND (k._vf_key = i.`customer_hk`) IS TRUE
  )
    AND CAST(i.`load_date` AS DATETIME(6)) <= (SELECT MAX(_vf_at) FROM `_vf_snapshots`)
),
`periods_2_2` AS (
  SELECT _vf_key, _vf_at,
    LEAD(_vf_at) OVER (PARTITION BY _vf_key ORDER BY _vf_at IS NULL, _vf_at) AS _vf_last
  FROM `load_dates_2_2` AS h
),
`pointers_2` AS (
  SELECT k.*, m._vf_at, h0._vf_at AS _vf_pointer_0, h1._vf_at AS _vf_pointer_1
  FROM `hub_keys_2` AS k
  CROSS JOIN (SELECT _vf_at FROM `_vf_snapshots`) AS m
  LEFT JOIN (
    SELECT h0.*,
      CRC32(CONCAT_WS('|',
        TRIM(TRAILING '0'
        FROM REPLACE(REPLACE(REPLACE(h0._vf_key, '.', '0'), ':', '0'), ' ', '0')))) AS _vf_probe
    FROM `periods_1_2` AS h0 LIMIT 18446744073709551614
  ) AS h0
    ON h0._vf_probe = CRC32(CONCAT_WS('|',
      TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(k._vf_key, '.', '0'), ':', '0'), ' ', '0'))))
      AND (h0._vf_key = k._vf_key AND h0._vf_at <= m._vf_at
        AND (h0._vf_last IS NULL OR m._vf_at < h0._vf_last)) IS TRUE
  LEFT JOIN (
    SELECT h1.*,
      CRC32(CONCAT_WS('|',
        TRIM(TRAILING '0'
        FROM REPLACE(REPLACE(REPLACE(h1._vf_key, '.', '0'), ':', '0'), ' ', '0')))) AS _vf_probe
    FROM `periods_2_2` AS h1 LIMIT 18446744073709551614
  ) AS h1
    ON h1._vf_probe = CRC32(CONCAT_WS('|',
      TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(k._vf_key, '.', '0'), ':', '0'), ' ', '0'))))
      AND (h1._vf_key = k._vf_key AND h1._vf_at <= m._vf_at
        AND (h1._vf_last IS NULL OR m._vf_at < h1._vf_last)) IS TRUE
)
SELECT r._vf_key AS `customer_hk`, CAST(r._vf_at AS DATETIME(6)) AS `snapshot_date`,
  CAST(COALESCE(r._vf_pointer_0, r._vf_carried_0) AS DATETIME(6)) AS `sat_customer_ldts`,
  CAST(COALESCE(r._vf_pointer_1, r._vf_carried_1) AS DATETIME(6)) AS `sat_address_ldts`
FROM `pointers` AS r
UNION ALL
SELECT r._vf_key AS `customer_hk`, CAST(r._vf_at AS DATETIME(6)) AS `snapshot_date`,
  CAST(r._vf_pointer_0 AS DATETIME(6)) AS `sat_customer_ldts`,
  CAST(r._vf_pointer_1 AS DATETIME(6)) AS `sat_address_ldts`
FROM `pointers_2` AS r;

-- Compare those rows with the stored ones
CREATE TEMPORARY TABLE `_vf_different` AS
WITH `new_and_stored` AS (
  SELECT `customer_hk`, `snapshot_date`, `sat_customer_ldts`, `sat_address_ldts`, 1 AS _vf_weight
  FROM `_vf_new`
  UNION ALL
  SELECT `customer_hk`, `snapshot_date`, `sat_customer_ldts`, `sat_address_ldts`, -1 AS _vf_weight
  FROM `main`.`pit_customer` AS t
  WHERE t.`snapshot_date` >= (SELECT _vf_start FROM `_vf_range`)
    AND t.`snapshot_date` < ((SELECT _vf_end FROM `_vf_range`) + INTERVAL '1' DAY)
    AND NOT (t.`snapshot_date` >= CAST('2025-01-01 00:00:00' AS DATETIME(6))
      AND t.`snapshot_date` < (CAST('2025-02-28 00:00:00' AS DATETIME(6)) + INTERVAL '1' DAY)
      AND NOT EXISTS(SELECT 1 FROM `_vf_stale_markers`))
  UNION ALL
  SELECT `customer_hk`, `snapshot_date`, `sat_customer_ldts`, `sat_address_ldts`, -1 AS _vf_weight
  FROM `main`.`pit_customer` AS t
  WHERE t.`snapshot_date` >= (SELECT _vf_start FROM `_vf_range`)
    AND t.`snapshot_date` < ((SELECT _vf_end FROM `_vf_range`) + INTERVAL '1' DAY)
    AND t.`snapshot_date` >= CAST('2025-01-01 00:00:00' AS DATETIME(6))
    AND t.`snapshot_date` < (CAST('2025-02-28 00:00:00' AS DATETIME(6)) + INTERVAL '1' DAY)
    AND NOT EXISTS(SELECT 1 FROM `_vf_stale_markers`)
    AND t.`customer_hk` IN (SELECT _vf_key FROM `_vf_changed_keys`)
)
SELECT `customer_hk`, `snapshot_date`, `sat_customer_ldts`, `sat_address_ldts`,
  (CAST(SUM(_vf_weight) AS DECIMAL(19,0)) DIV 1) AS _vf_weight
FROM `new_and_stored` AS b
GROUP BY `customer_hk`, `snapshot_date`, `sat_customer_ldts`, `sat_address_ldts`
HAVING SUM(_vf_weight) <> 0;

-- Test 1: ask whether later steps are needed
SELECT 0 - SUM(_vf_weight) FROM `_vf_different`
WHERE `snapshot_date` IN (SELECT _vf_at FROM `_vf_snapshots`) HAVING (0 - SUM(_vf_weight)) >= 20;

-- Refuse to delete much of the table; a row here fails the load (only if test 1 returned a row)
WITH `counts` AS (
  SELECT 0 - SUM(_vf_weight) AS `rows to delete`,
    (SELECT COUNT(*) FROM `main`.`pit_customer`) AS `of`
  FROM `_vf_different`
  WHERE `snapshot_date` IN (SELECT _vf_at FROM `_vf_snapshots`)
),
`faults` AS (
  SELECT n.`rows to delete`, n.`of` FROM `counts` AS n
  WHERE n.`rows to delete` >= 20 AND n.`rows to delete` > (n.`of` * 0.5) LIMIT 18446744073709551614
)
SELECT * FROM `faults` LIMIT 5;

-- Test 2: ask whether later steps are needed
SELECT 1 WHERE EXISTS(SELECT 1 FROM `_vf_different` WHERE _vf_weight < 0);

-- Delete the stored rows that are outdated (only if test 2 returned a row)
DELETE `t` FROM `main`.`pit_customer` AS t
WHERE EXISTS(
  SELECT 1
  FROM (
    SELECT s.*,
      CRC32(CONCAT_WS('|',
        TRIM(TRAILING '0'
        FROM REPLACE(REPLACE(REPLACE(s.`customer_hk`, '.', '0'), ':', '0'), ' ', '0')),
        TRIM(TRAILING '0'
        FROM REPLACE(
          REPLACE(REPLACE(s.`snapshot_date`, '.', '0'), ':', '0'), ' ', '0')))) AS _vf_probe
    FROM (SELECT `customer_hk`, `snapshot_date` FROM `_vf_different`) AS s
    LIMIT 18446744073709551614
  ) AS s
  WHERE s._vf_probe = CRC32(CONCAT_WS('|',
    TRIM(
      TRAILING '0' FROM REPLACE(REPLACE(REPLACE(t.`customer_hk`, '.', '0'), ':', '0'), ' ', '0')),
    TRIM(TRAILING '0'
    FROM REPLACE(REPLACE(REPLACE(t.`snapshot_date`, '.', '0'), ':', '0'), ' ', '0'))))
    AND (t.`customer_hk` = s.`customer_hk` AND t.`snapshot_date` <=> s.`snapshot_date`) IS TRUE
);

-- Test 3: ask whether later steps are needed
SELECT 1 FROM `_vf_different` WHERE `customer_hk` IS NULL LIMIT 1;

-- Delete the rows that an edit has left without a key (only if test 3 returned a row)
DELETE `t` FROM `main`.`pit_customer` AS t
WHERE t.`customer_hk` IS NULL;

-- Insert the new rows (only if test 2 returned a row)
INSERT INTO `main`.`pit_customer` (
  `customer_hk`, `snapshot_date`, `sat_customer_ldts`, `sat_address_ldts`)
WITH `different_keys` AS (SELECT `customer_hk`, `snapshot_date` FROM `_vf_different`)
SELECT `customer_hk`, `snapshot_date`, `sat_customer_ldts`, `sat_address_ldts` FROM `_vf_new` AS t
WHERE EXISTS(
  SELECT 1
  FROM (
    SELECT s.*,
      CRC32(CONCAT_WS('|',
        TRIM(TRAILING '0'
        FROM REPLACE(REPLACE(REPLACE(s.`customer_hk`, '.', '0'), ':', '0'), ' ', '0')),
        TRIM(TRAILING '0'
        FROM REPLACE(
          REPLACE(REPLACE(s.`snapshot_date`, '.', '0'), ':', '0'), ' ', '0')))) AS _vf_probe
    FROM `different_keys` AS s LIMIT 18446744073709551614
  ) AS s
  WHERE s._vf_probe = CRC32(CONCAT_WS('|',
    TRIM(
      TRAILING '0' FROM REPLACE(REPLACE(REPLACE(t.`customer_hk`, '.', '0'), ':', '0'), ' ', '0')),
    TRIM(TRAILING '0'
    FROM REPLACE(REPLACE(REPLACE(t.`snapshot_date`, '.', '0'), ':', '0'), ' ', '0'))))
    AND (t.`customer_hk` = s.`customer_hk` AND t.`snapshot_date` <=> s.`snapshot_date`) IS TRUE
);

-- Test 4: ask whether later steps are needed
SELECT 1 WHERE NOT EXISTS(SELECT 1 FROM `_vf_different` WHERE _vf_weight < 0);

-- Insert the rows that are missing (only if test 4 returned a row)
INSERT INTO `main`.`pit_customer` (
  `customer_hk`, `snapshot_date`, `sat_customer_ldts`, `sat_address_ldts`)
SELECT `customer_hk`, `snapshot_date`, `sat_customer_ldts`, `sat_address_ldts`
FROM `_vf_different` AS t;

-- Note the next build's markers
WITH `totals` AS (
  SELECT `marker`, `newest`, `rows`, `checksum` FROM `_vf_input_totals`
  UNION ALL
  SELECT * FROM `_vf_stored_totals`
  UNION ALL
  SELECT CAST('target' AS CHAR) AS `marker`, CAST(NULL AS DATETIME(6)) AS `newest`,
    CAST(COALESCE(SUM(_vf_weight), 0) AS DECIMAL(38,0)) AS `rows`,
    CAST(COALESCE(SUM(CAST((CAST(CONV(LEFT(MD5(CONCAT(QUOTE(`customer_hk`),
      QUOTE(CAST(`snapshot_date` AS DATETIME(6))), QUOTE(CAST(`sat_customer_ldts` AS DATETIME(6))),
      QUOTE(CAST(`sat_address_ldts` AS DATETIME(6))))),
      15),
      16, 10) AS DECIMAL(19,0)) DIV 1) AS DECIMAL(20,0)) * _vf_weight),
      0) AS DECIMAL(38,0)) AS `checksum`
  FROM `_vf_different`
  UNION ALL
  SELECT CAST('input 1' AS CHAR), CAST(NULL AS DATETIME(6)), 0, 0
  UNION ALL
  SELECT CAST('input 2' AS CHAR), CAST(NULL AS DATETIME(6)), 0, 0
  UNION ALL
  SELECT CAST('input 3' AS CHAR), CAST(NULL AS DATETIME(6)), 0, 0
)
SELECT `marker`,
  CONCAT_WS('|', COALESCE(CAST(MAX(`newest`) AS CHAR), ''), CAST(SUM(`rows`) AS CHAR),
    CAST(SUM(`checksum`) AS CHAR)) AS `value`
FROM `totals` AS t
GROUP BY `marker`
UNION ALL
SELECT CAST('model' AS CHAR),
  CAST('8f48308d8e6b0f316734a3137b19742d04c3effdef6d9331d9c9c5756fec87ed' AS CHAR)
UNION ALL
SELECT CAST('range' AS CHAR),
  (SELECT CONCAT_WS('|', CAST(_vf_start AS CHAR), CAST(_vf_end AS CHAR)) FROM `_vf_range`);

-- Count the rows read
SELECT SUM(`rows`) FROM `_vf_input_totals` WHERE `marker` IN ('input 1', 'input 2', 'input 3');
COMMIT;

-- SQL table sales_lines, declared at shop/models/shop.hbv:79
BEGIN;

-- Make the view match its query
-- Decided at run time: nothing is run if the view is already so. If its columns cannot be replaced,
-- it is dropped and made again, with what depends on it.
CREATE OR REPLACE VIEW `main`.`sales_lines` AS
WITH orders AS (
  SELECT order_hk, ordered_at, status,
         ROW_NUMBER() OVER (PARTITION BY order_hk ORDER BY load_date DESC) AS age
  FROM `main`.`sat_order`
), order_lines AS (
  SELECT order_line_hk, quantity, unit_price,
         ROW_NUMBER() OVER (PARTITION BY order_line_hk ORDER BY load_date DESC) AS age
  FROM `main`.`sat_order_line`
), buyers AS (
  SELECT order_hk, customer_hk,
         ROW_NUMBER() OVER (PARTITION BY order_hk ORDER BY load_date DESC) AS age
  FROM `main`.`lnk_order_customer`
)
SELECT o.order_no, l.line_no, c.customer_no, p.product_code, so.ordered_at, so.status,
       sl.quantity, CAST(sl.quantity * sl.unit_price AS DECIMAL(14, 2)) AS amount
FROM `main`.`lnk_order_line` l
JOIN order_lines sl ON sl.order_line_hk = l.order_line_hk AND sl.age = 1
JOIN orders so ON so.order_hk = l.order_hk AND so.age = 1
JOIN buyers b ON b.order_hk = l.order_hk AND b.age = 1
JOIN `main`.`hub_order` o ON o.order_hk = l.order_hk
JOIN `main`.`hub_customer` c ON c.customer_hk = b.customer_hk
JOIN `main`.`hub_product` p ON p.product_hk = l.product_hk;
COMMIT;

-- dimension dim_customer, declared at shop/models/sales.hdm:7
BEGIN;

-- Read the source
CREATE TEMPORARY TABLE `_vf_source` AS
SELECT f.`customer_no`, f.`customer_name`, f.`segment`, f.`city`, f.`country`,
  CAST(f.`valid_from` AS DATETIME(6)) AS _vf_at
FROM (
  SELECT `customer_no`, `customer_name`, `segment`, `city`, `country`, `valid_from`
  FROM `main`.`feed_dim_customer`
) AS f;

-- Refuse rows without a valid_from; a row here fails the load
WITH `faults` AS (
  SELECT s._vf_at AS `valid_from`, s.`customer_no`, s.`customer_name`, s.`segment`, s.`city`,
    s.`country`
  FROM `_vf_source` AS s
  WHERE s.`customer_no` IS NOT NULL
    AND (s._vf_at IS NULL OR s._vf_at >= CAST('9999-12-31 23:59:59' AS DATETIME(6)))
  LIMIT 18446744073709551614
)
SELECT * FROM `faults` LIMIT 5;

-- Refuse a valid_from in the future; a row here fails the load
WITH `faults` AS (
  SELECT s._vf_at AS `valid_from`, s.`customer_no`, s.`customer_name`, s.`segment`, s.`city`,
    s.`country`
  FROM `_vf_source` AS s
  WHERE s.`customer_no` IS NOT NULL AND s._vf_at > CAST('2025-03-01 23:00:00' AS DATETIME(6))
  LIMIT 18446744073709551614
)
SELECT * FROM `faults` LIMIT 5;

-- Test 1: ask whether later steps are needed
SELECT 1
WHERE EXISTS(
  SELECT 1 FROM `main`.`dim_customer` AS t
  WHERE NOT t.`is_current` <=> (t.`date_to` = CAST('9999-12-31 23:59:59' AS DATETIME(6)))
    OR (t.`date_to` < CAST('1900-01-01 00:00:00' AS DATETIME(6)) AND t.`date_to` <= t.`date_from`)
    OR t.`date_to` IS NULL
);

-- Give undated rows a range (this and the next 3 only if test 1 returned a row)
UPDATE `main`.`dim_customer` AS t
STRAIGHT_JOIN (
  SELECT 1 AS `version`, CAST('1900-01-01 00:00:00' AS DATETIME(6)) AS `date_from`,
    CAST('9999-12-31 23:59:59' AS DATETIME(6)) AS `date_to`, TRUE AS `is_current`
  LIMIT 18446744073709551614
) AS s
ON t.`date_from` IS NULL AND t.`date_to` IS NULL
SET t.`version` = s.`version`, t.`date_from` = s.`date_from`, t.`date_to` = s.`date_to`, t.`is_current` = s.`is_current`;

-- Open the versions that end before all time
UPDATE `main`.`dim_customer` AS t
STRAIGHT_JOIN (SELECT CAST('9999-12-31 23:59:59' AS DATETIME(6)) AS `date_to` LIMIT 18446744073709551614) AS s
ON t.`date_to` < CAST('1900-01-01 00:00:00' AS DATETIME(6)) AND t.`date_to` <= t.`date_from`
SET t.`date_to` = s.`date_to`;

-- Flag open versions as current
UPDATE `main`.`dim_customer` AS t
STRAIGHT_JOIN (SELECT TRUE AS `is_current` LIMIT 18446744073709551614) AS s
ON NOT t.`is_current` <=> (t.`date_to` = CAST('9999-12-31 23:59:59' AS DATETIME(6)))
  AND t.`date_to` = CAST('9999-12-31 23:59:59' AS DATETIME(6))
SET t.`is_current` = s.`is_current`;

-- Unflag replaced versions
UPDATE `main`.`dim_customer` AS t
STRAIGHT_JOIN (SELECT FALSE AS `is_current` LIMIT 18446744073709551614) AS s
ON NOT t.`is_current` <=> (t.`date_to` = CAST('9999-12-31 23:59:59' AS DATETIME(6)))
  AND EXISTS(
    SELECT 1
    FROM (
      SELECT n.*,
        CRC32(CONCAT_WS('|',
          TRIM(TRAILING '0'
          FROM REPLACE(
            REPLACE(REPLACE(n.`customer_no`, '.', '0'), ':', '0'), ' ', '0')))) AS _vf_probe
      FROM (
        SELECT `customer_key` AS `customer_key`, `customer_no` AS `customer_no`,
          `version` AS `version`, `date_from` AS `date_from`, `date_to` AS `date_to`,
          `is_current` AS `is_current`, `customer_name` AS `customer_name`, `segment` AS `segment`,
          `city` AS `city`, `country` AS `country`, `load_date` AS `load_date`
        FROM `main`.`dim_customer` LIMIT 18446744073709551614
      ) AS n
      LIMIT 18446744073709551614
    ) AS n
    WHERE n._vf_probe = CRC32(CONCAT_WS('|',
      TRIM(TRAILING '0'
      FROM REPLACE(REPLACE(REPLACE(t.`customer_no`, '.', '0'), ':', '0'), ' ', '0'))))
      AND (n.`customer_no` = t.`customer_no` AND n.`date_from` >= t.`date_to`) IS TRUE
  )
SET t.`is_current` = s.`is_current`;

-- Test 2: ask whether later steps are needed
SELECT 1 WHERE EXISTS(SELECT 1 FROM `main`.`dim_customer` AS t WHERE t.`customer_key` IS NULL);

-- Give a key to stored rows that lack one (only if test 2 returned a row)
UPDATE (
  WITH `copied_rows` AS (
    SELECT `customer_key` AS `customer_key`, `customer_no` AS `customer_no`, `version` AS `version`,
      `date_from` AS `date_from`, `date_to` AS `date_to`, `is_current` AS `is_current`,
      `customer_name` AS `customer_name`, `segment` AS `segment`, `city` AS `city`,
      `country` AS `country`, `load_date` AS `load_date`
    FROM `main`.`dim_customer` LIMIT 18446744073709551614
  ),
  `keyless` AS (
    SELECT DISTINCT t.`customer_no`, t.`version` FROM `copied_rows` AS t
    WHERE t.`customer_no` IS NOT NULL AND t.`customer_key` IS NULL
  )
  SELECT k.*,
    (CAST(COALESCE(
      GREATEST(COALESCE(k._vf_for_customer_key_0, 0), 0), COALESCE(k._vf_for_customer_key_0, 0), 0)
      + k._vf_for_customer_key_1 AS DECIMAL(19,0)) DIV 1) AS `customer_key`
  FROM (
    SELECT k.*,
      (SELECT MAX(`customer_key`) FROM `copied_rows` AS `dim_customer`) AS `_vf_for_customer_key_0`,
      ROW_NUMBER() OVER (ORDER BY k.`customer_no` IS NULL, k.`customer_no`, k.`version` IS NULL,
        k.`version`) AS _vf_for_customer_key_1
    FROM `keyless` AS k
  ) AS k
  LIMIT 18446744073709551614
) AS s
STRAIGHT_JOIN `main`.`dim_customer` AS t
ON t.`customer_key` IS NULL AND s.`customer_no` = t.`customer_no` AND s.`version` <=> t.`version`
SET t.`customer_key` = s.`customer_key`;

-- Find the new and changed members
CREATE TEMPORARY TABLE `_vf_members` AS
SELECT DISTINCT s.`customer_no` FROM `_vf_source` AS s
WHERE s.`customer_no` IS NOT NULL
  AND NOT EXISTS(
    SELECT 1 FROM `main`.`dim_customer` AS t
    WHERE s.`customer_no` = t.`customer_no`
      AND t.`date_to` = CAST('9999-12-31 23:59:59' AS DATETIME(6)) AND t.`date_from` <= s._vf_at
      AND s.`customer_name` <=> t.`customer_name` AND s.`segment` <=> t.`segment`
      AND s.`city` <=> t.`city` AND s.`country` <=> t.`country`
  );

-- Read their latest versions
CREATE TEMPORARY TABLE `_vf_latest` AS
WITH `versions` AS (
  SELECT t.*,
    ROW_NUMBER() OVER (
      PARTITION BY t.`customer_no` ORDER BY t.`date_from` DESC, t.`version` DESC) AS _vf_place
  FROM `main`.`dim_customer` AS t
  WHERE EXISTS(
    SELECT 1
    FROM (
      SELECT m.*,
        CRC32(CONCAT_WS('|',
          TRIM(TRAILING '0'
          FROM REPLACE(
            REPLACE(REPLACE(m.`customer_no`, '.', '0'), ':', '0'), ' ', '0')))) AS _vf_probe
      FROM `_vf_members` AS m LIMIT 18446744073709551614
    ) AS m
    WHERE m._vf_probe = CRC32(CONCAT_WS('|',
      TRIM(TRAILING '0'
      FROM REPLACE(REPLACE(REPLACE(t.`customer_no`, '.', '0'), ':', '0'), ' ', '0'))))
      AND (m.`customer_no` = t.`customer_no`) IS TRUE
  )
)
SELECT * FROM `versions` AS t
WHERE _vf_place = 1;

-- Collect their rows, and mark the newest
CREATE TEMPORARY TABLE `_vf_rows` AS
SELECT s.*, s._vf_for_sole_0 = 1 AS _vf_sole,
  COALESCE(s._vf_for_sole_1 < s._vf_for_sole_2
    OR (s._vf_for_sole_1 < s._vf_for_sole_3 AND s._vf_for_sole_4 = 0),
    FALSE) AS _vf_late
FROM (
  SELECT s.*, COUNT(*) OVER (PARTITION BY s.`customer_no`, s._vf_at) AS _vf_for_sole_0,
    s._vf_at AS _vf_for_sole_1, o.`date_from` AS _vf_for_sole_2,
    k.`vaultflow_confirmed` AS _vf_for_sole_3,
    FIRST_VALUE(CASE WHEN s._vf_at = k.`vaultflow_confirmed` THEN 1 ELSE 0 END) OVER (
      PARTITION BY s.`customer_no`
      ORDER BY CASE
        WHEN s._vf_at = k.`vaultflow_confirmed` THEN 1
        ELSE 0
      END DESC) AS _vf_for_sole_4
  FROM `_vf_source` AS s
  LEFT JOIN (
    SELECT o.*,
      CRC32(CONCAT_WS('|',
        TRIM(TRAILING '0'
        FROM REPLACE(
          REPLACE(REPLACE(o.`customer_no`, '.', '0'), ':', '0'), ' ', '0')))) AS _vf_probe
    FROM `_vf_latest` AS o LIMIT 18446744073709551614
  ) AS o
    ON o._vf_probe = CRC32(CONCAT_WS('|',
      TRIM(TRAILING '0'
      FROM REPLACE(REPLACE(REPLACE(s.`customer_no`, '.', '0'), ':', '0'), ' ', '0'))))
      AND (s.`customer_no` = o.`customer_no`) IS TRUE
  LEFT JOIN (
    SELECT k.`customer_no`, k.`vaultflow_confirmed`,
      CRC32(CONCAT_WS('|',
        TRIM(TRAILING '0'
        FROM REPLACE(
          REPLACE(REPLACE(k.`customer_no`, '.', '0'), ':', '0'), ' ', '0')))) AS _vf_probe
    FROM `main`.`vaultflow_seen_dim_customer` AS k LIMIT 18446744073709551614
  ) AS k
    ON k._vf_probe = CRC32(CONCAT_WS('|',
      TRIM(TRAILING '0'
      FROM REPLACE(REPLACE(REPLACE(o.`customer_no`, '.', '0'), ':', '0'), ' ', '0'))))
      AND (k.`customer_no` = o.`customer_no`) IS TRUE
  WHERE s.`customer_no` IS NOT NULL
    AND EXISTS(
      SELECT 1
      FROM (
        SELECT m.*,
          CRC32(CONCAT_WS('|',
            TRIM(TRAILING '0'
            FROM REPLACE(
              REPLACE(REPLACE(m.`customer_no`, '.', '0'), ':', '0'), ' ', '0')))) AS _vf_probe
        FROM `_vf_members` AS m LIMIT 18446744073709551614
      ) AS m
      WHERE m._vf_probe = CRC32(CONCAT_WS('|',
        TRIM(TRAILING '0'
        FROM REPLACE(REPLACE(REPLACE(s.`customer_no`, '.', '0'), ':', '0'), ' ', '0'))))
        AND (m.`customer_no` = s.`customer_no`) IS TRUE
    )
) AS s;

-- Collect the rows that share a key
CREATE TEMPORARY TABLE `_vf_duplicates` AS
SELECT DISTINCT r.`customer_no`, r.`customer_name`, r.`segment`, r.`city`, r.`country`, r._vf_at
FROM `_vf_rows` AS r
WHERE NOT r._vf_sole AND NOT r._vf_late;

-- Refuse different rows for one key, if nothing says which is newer; a row here fails the load
-- (only if _vf_duplicates has rows)
WITH `counted` AS (
  SELECT r.*, COUNT(*) OVER (PARTITION BY r.`customer_no`, r._vf_at) AS _vf_variants
  FROM `_vf_duplicates` AS r
),
`faults` AS (
  SELECT r._vf_at AS `valid_from`, r.`customer_no`, r.`customer_name`, r.`segment`, r.`city`,
    r.`country`
  FROM `counted` AS r
  WHERE _vf_variants > 1
  ORDER BY r.`customer_no` IS NULL, r.`customer_no`, r._vf_at IS NULL, r._vf_at
  LIMIT 18446744073709551614
)
SELECT * FROM `faults` LIMIT 5;

-- Refuse to change a version that starts in the future; a row here fails the load
WITH `faults` AS (
  SELECT `customer_no`, `date_from` FROM `_vf_latest`
  WHERE `date_from` > CAST('2025-03-01 23:00:00' AS DATETIME(6)) LIMIT 18446744073709551614
)
SELECT * FROM `faults` LIMIT 5;

-- Cut each member's timeline into versions
CREATE TEMPORARY TABLE `_vf_versions` AS
WITH `winners` AS (
  SELECT `customer_no`, `customer_name`, `segment`, `city`, `country`, _vf_at FROM `_vf_rows` AS r
  WHERE r._vf_sole AND NOT r._vf_late
  UNION ALL
  SELECT `customer_no`, `customer_name`, `segment`, `city`, `country`, _vf_at FROM `_vf_duplicates`
),
`timeline` AS (
  SELECT o.`customer_no`, o.`customer_name`, o.`segment`, o.`city`, o.`country`, 0 AS _vf_incoming,
    o.`date_from` AS _vf_moment, o.`date_to` AS _vf_until, COALESCE(o.`version`, 1) AS _vf_version
  FROM `_vf_latest` AS o
  UNION ALL
  SELECT w.`customer_no`, w.`customer_name`, w.`segment`, w.`city`, w.`country`, 1 AS _vf_incoming,
    w._vf_at AS _vf_moment, CAST(NULL AS DATETIME(6)) AS _vf_until,
    (CAST(0 AS DECIMAL(19,0)) DIV 1) AS _vf_version
  FROM `winners` AS w
),
`marked` AS (
  SELECT q.*,
    CASE
      WHEN q._vf_for_starts_0 = 1
        AND (q._vf_for_starts_1 IS NULL OR q._vf_for_starts_2 <= q._vf_for_starts_3
          OR (q._vf_for_starts_4 < q._vf_for_starts_3
            AND (NOT q._vf_for_starts_5 <=> q._vf_for_starts_6
              OR NOT q._vf_for_starts_7 <=> q._vf_for_starts_8
              OR NOT q._vf_for_starts_9 <=> q._vf_for_starts_10
              OR NOT q._vf_for_starts_11 <=> q._vf_for_starts_12)))
        THEN 1
      ELSE 0
    END AS _vf_starts
  FROM (
    SELECT q.*, q._vf_incoming AS _vf_for_starts_0, LAG(q._vf_incoming) OVER w3 AS _vf_for_starts_1,
      LAG(q._vf_until) OVER w3 AS _vf_for_starts_2, q._vf_moment AS _vf_for_starts_3,
      LAG(q._vf_moment) OVER w3 AS _vf_for_starts_4, q.`customer_name` AS _vf_for_starts_5,
      LAG(q.`customer_name`) OVER w3 AS _vf_for_starts_6, q.`segment` AS _vf_for_starts_7,
      LAG(q.`segment`) OVER w3 AS _vf_for_starts_8, q.`city` AS _vf_for_starts_9,
      LAG(q.`city`) OVER w3 AS _vf_for_starts_10, q.`country` AS _vf_for_starts_11,
      LAG(q.`country`) OVER w3 AS _vf_for_starts_12
    FROM `timeline` AS q
    WINDOW w3 AS (
      PARTITION BY q.`customer_no`
      ORDER BY q._vf_incoming IS NULL, q._vf_incoming, q._vf_moment IS NULL, q._vf_moment)
  ) AS q
),
`numbered` AS (
  SELECT q.*, q._vf_for_offset_0 AS _vf_offset, q._vf_for_offset_1 AS _vf_stored_version,
    q._vf_for_offset_2 AS _vf_from, q._vf_for_offset_3 AS _vf_next,
    COALESCE(q._vf_for_offset_4, 1) AS _vf_ends
  FROM (
    SELECT q.*, SUM(q._vf_starts) OVER w1 AS _vf_for_offset_0,
      FIRST_VALUE(q._vf_version) OVER w1 AS _vf_for_offset_1,
      MAX(CASE WHEN q._vf_starts = 1 THEN q._vf_moment END) OVER w1 AS _vf_for_offset_2,
      LEAD(q._vf_moment) OVER w2 AS _vf_for_offset_3,
      LEAD(q._vf_starts, 1) OVER w2 AS _vf_for_offset_4
    FROM `marked` AS q
    WINDOW w1 AS (
      PARTITION BY q.`customer_no`
      ORDER BY q._vf_incoming IS NULL, q._vf_incoming, q._vf_moment IS NULL, q._vf_moment
      ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW),
      w2 AS (
        PARTITION BY q.`customer_no`
        ORDER BY q._vf_incoming IS NULL, q._vf_incoming, q._vf_moment IS NULL, q._vf_moment)
  ) AS q
)
SELECT q.`customer_no`, q.`customer_name`, q.`segment`, q.`city`, q.`country`, q._vf_stored_version,
  q._vf_offset, q._vf_from, q._vf_next
FROM `numbered` AS q
WHERE q._vf_ends = 1;

-- Find the stored versions to correct
CREATE TEMPORARY TABLE `_vf_to_correct` AS
SELECT o.`customer_no`, o.`version`, o.`date_from`, v.`customer_name`, v.`segment`, v.`city`,
  v.`country`, COALESCE(LEAST(o.`date_to`, v._vf_next), o.`date_to`, v._vf_next) AS `date_to`,
  CASE WHEN v._vf_next IS NOT NULL THEN FALSE ELSE o.`is_current` END AS `is_current`,
  CAST('2025-02-28 23:00:00' AS DATETIME(6)) AS `load_date`
FROM `_vf_versions` AS v
STRAIGHT_JOIN (
  SELECT o.*,
    CRC32(CONCAT_WS('|',
      TRIM(TRAILING '0'
      FROM REPLACE(REPLACE(REPLACE(o.`customer_no`, '.', '0'), ':', '0'), ' ', '0')))) AS _vf_probe
  FROM `_vf_latest` AS o LIMIT 18446744073709551614
) AS o
  ON o._vf_probe = CRC32(CONCAT_WS('|',
    TRIM(
      TRAILING '0' FROM REPLACE(REPLACE(REPLACE(v.`customer_no`, '.', '0'), ':', '0'), ' ', '0'))))
    AND (v.`customer_no` = o.`customer_no`) IS TRUE
WHERE v._vf_offset = 0
  AND (NOT v.`customer_name` <=> o.`customer_name` OR NOT v.`segment` <=> o.`segment`
    OR NOT v.`city` <=> o.`city` OR NOT v.`country` <=> o.`country`);

-- Correct them (only if _vf_to_correct has rows)
UPDATE (SELECT * FROM `_vf_to_correct` LIMIT 18446744073709551614) AS s
STRAIGHT_JOIN `main`.`dim_customer` AS t
ON s.`customer_no` = t.`customer_no` AND s.`version` <=> t.`version`
  AND s.`date_from` <=> t.`date_from`
SET t.`customer_name` = s.`customer_name`, t.`segment` = s.`segment`, t.`city` = s.`city`, t.`country` = s.`country`, t.`date_to` = s.`date_to`, t.`is_current` = s.`is_current`, t.`load_date` = s.`load_date`;

-- Find the stored versions to close
CREATE TEMPORARY TABLE `_vf_to_close` AS
SELECT o.`customer_no`, o.`version`, o.`date_from`,
  COALESCE(LEAST(o.`date_to`, v._vf_next), o.`date_to`, v._vf_next) AS `date_to`,
  FALSE AS `is_current`
FROM `_vf_versions` AS v
STRAIGHT_JOIN (
  SELECT o.*,
    CRC32(CONCAT_WS('|',
      TRIM(TRAILING '0'
      FROM REPLACE(REPLACE(REPLACE(o.`customer_no`, '.', '0'), ':', '0'), ' ', '0')))) AS _vf_probe
  FROM `_vf_latest` AS o LIMIT 18446744073709551614
) AS o
  ON o._vf_probe = CRC32(CONCAT_WS('|',
    TRIM(
      TRAILING '0' FROM REPLACE(REPLACE(REPLACE(v.`customer_no`, '.', '0'), ':', '0'), ' ', '0'))))
    AND (v.`customer_no` = o.`customer_no`) IS TRUE
WHERE v._vf_offset = 0 AND v._vf_next IS NOT NULL
  AND NOT (NOT v.`customer_name` <=> o.`customer_name` OR NOT v.`segment` <=> o.`segment`
    OR NOT v.`city` <=> o.`city` OR NOT v.`country` <=> o.`country`);

-- Close them (only if _vf_to_close has rows)
UPDATE (SELECT * FROM `_vf_to_close` LIMIT 18446744073709551614) AS s
STRAIGHT_JOIN `main`.`dim_customer` AS t
ON s.`customer_no` = t.`customer_no` AND s.`version` <=> t.`version`
  AND s.`date_from` <=> t.`date_from`
SET t.`date_to` = s.`date_to`, t.`is_current` = s.`is_current`;

-- Insert the new versions
INSERT INTO `main`.`dim_customer` (`customer_no`, `customer_name`, `segment`, `city`, `country`,
  `version`, `date_from`, `date_to`, `is_current`, `load_date`, `customer_key`)
SELECT _vf_windows._vf_window_0 AS `customer_no`, _vf_windows._vf_window_1 AS `customer_name`,
  _vf_windows._vf_window_2 AS `segment`, _vf_windows._vf_window_3 AS `city`,
  _vf_windows._vf_window_4 AS `country`,
  (CAST(_vf_windows._vf_window_5 + _vf_windows._vf_window_6 AS DECIMAL(19,0)) DIV 1) AS `version`,
  _vf_windows._vf_window_7 AS `date_from`,
  COALESCE(_vf_windows._vf_window_8, CAST('9999-12-31 23:59:59' AS DATETIME(6))) AS `date_to`,
  _vf_windows._vf_window_8 IS NULL AS `is_current`,
  CAST('2025-02-28 23:00:00' AS DATETIME(6)) AS `load_date`,
  (CAST(COALESCE(
    GREATEST(COALESCE(_vf_windows._vf_window_9, 0), 0), COALESCE(_vf_windows._vf_window_9, 0), 0)
    + _vf_windows._vf_window_10 AS DECIMAL(19,0)) DIV 1) AS `customer_key`
FROM (
  SELECT v.`customer_no` AS _vf_window_0, v.`customer_name` AS _vf_window_1,
    v.`segment` AS _vf_window_2, v.`city` AS _vf_window_3, v.`country` AS _vf_window_4,
    v._vf_stored_version AS _vf_window_5, v._vf_offset AS _vf_window_6, v._vf_from AS _vf_window_7,
    v._vf_next AS _vf_window_8,
    (SELECT MAX(`customer_key`) FROM `main`.`dim_customer`) AS `_vf_window_9`,
    ROW_NUMBER() OVER (ORDER BY v.`customer_no` IS NULL, v.`customer_no`, v._vf_offset IS NULL,
      v._vf_offset) AS _vf_window_10
  FROM `_vf_versions` AS v
  WHERE v._vf_offset > 0
) AS _vf_windows;

-- Add the unknown row, if it is missing
INSERT INTO `main`.`dim_customer` (
  `customer_key`, `version`, `date_from`, `date_to`, `is_current`, `load_date`)
SELECT (CAST(0 AS DECIMAL(19,0)) DIV 1) AS `customer_key`, 1 AS `version`,
  CAST('1900-01-01 00:00:00' AS DATETIME(6)) AS `date_from`,
  CAST('9999-12-31 23:59:59' AS DATETIME(6)) AS `date_to`, TRUE AS `is_current`,
  CAST('2025-02-28 23:00:00' AS DATETIME(6)) AS `load_date`
WHERE NOT EXISTS(
  SELECT 1 FROM `main`.`dim_customer` AS t WHERE `customer_key` = (CAST(0 AS DECIMAL(19,0)) DIV 1)
);

-- Collect the rejected rows: NULL key
CREATE TEMPORARY TABLE `_vf_rejected` AS
WITH `rejected_rows` AS (
  SELECT s._vf_at AS `valid_from`, s.`customer_no`, s.`customer_name`, s.`segment`, s.`city`,
    s.`country`, CAST('NULL key' AS CHAR) AS _vf_reason
  FROM `_vf_source` AS s
  WHERE s.`customer_no` IS NULL
)
SELECT _vf_reason AS `reason`,
  CAST(JSON_OBJECT('valid_from',
    CAST(CASE
      WHEN INSTR(CAST(CAST(r.`valid_from` AS DATETIME(6)) AS CHAR), '.') > 0
        THEN TRIM(TRAILING '.'
        FROM TRIM(TRAILING '0' FROM CAST(CAST(r.`valid_from` AS DATETIME(6)) AS CHAR)))
      ELSE CAST(CAST(r.`valid_from` AS DATETIME(6)) AS CHAR)
    END AS CHAR),
    'customer_no', CAST(r.`customer_no` AS CHAR), 'customer_name', CAST(r.`customer_name` AS CHAR),
    'segment', CAST(r.`segment` AS CHAR), 'city', CAST(r.`city` AS CHAR), 'country',
    CAST(r.`country` AS CHAR)) AS CHAR) AS `content`
FROM `rejected_rows` AS r;

-- Store the rejects that are not stored yet (only if _vf_rejected has rows)
INSERT INTO `main`.`vaultflow_rejects` (
  `table_name`, `reason`, `content`, `content_hash`, `load_date`)
SELECT DISTINCT 'dim_customer' AS `table_name`, r.`reason`, r.`content`,
  MD5(r.`content`) AS `content_hash`, CAST('2025-02-28 23:00:00' AS DATETIME(6)) AS `load_date`
FROM `_vf_rejected` AS r
WHERE NOT EXISTS(
  SELECT 1
  FROM (
    SELECT `kept`.`table_name`, `kept`.`reason`, `kept`.`content_hash`,
      CRC32(CONCAT_WS('|',
        TRIM(TRAILING '0'
        FROM REPLACE(REPLACE(REPLACE(`kept`.`reason`, '.', '0'), ':', '0'), ' ', '0')),
        TRIM(TRAILING '0'
        FROM REPLACE(
          REPLACE(REPLACE(`kept`.`content_hash`, '.', '0'), ':', '0'), ' ', '0')))) AS _vf_probe
    FROM `main`.`vaultflow_rejects` AS `kept` LIMIT 18446744073709551614
  ) AS `kept`
  WHERE `kept`._vf_probe = CRC32(CONCAT_WS('|',
    TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(r.`reason`, '.', '0'), ':', '0'), ' ', '0')),
    TRIM(
      TRAILING '0' FROM REPLACE(REPLACE(REPLACE(MD5(r.`content`), '.', '0'), ':', '0'), ' ', '0'))))
    AND (`kept`.`table_name` = 'dim_customer' AND `kept`.`reason` = r.`reason`
      AND `kept`.`content_hash` = MD5(r.`content`)) IS TRUE
);

-- Test 3: ask whether later steps are needed
SELECT 1 WHERE EXISTS(SELECT 1 FROM `_vf_rows` AS r WHERE r._vf_late);

-- Collect the rejected rows: late (only if test 3 returned a row)
CREATE TEMPORARY TABLE `_vf_late_rows` AS
WITH `in_order` AS (
  SELECT t.`customer_no`, t.`customer_name`, t.`segment`, t.`city`, t.`country`,
    t.`date_from` AS _vf_at,
    ROW_NUMBER() OVER (
      PARTITION BY t.`customer_no` ORDER BY t.`date_from`, t.`version`) AS _vf_place
  FROM `main`.`dim_customer` AS t
  WHERE EXISTS(
    SELECT 1
    FROM (
      SELECT m.*,
        CRC32(CONCAT_WS('|',
          TRIM(TRAILING '0'
          FROM REPLACE(
            REPLACE(REPLACE(m.`customer_no`, '.', '0'), ':', '0'), ' ', '0')))) AS _vf_probe
      FROM `_vf_members` AS m LIMIT 18446744073709551614
    ) AS m
    WHERE m._vf_probe = CRC32(CONCAT_WS('|',
      TRIM(TRAILING '0'
      FROM REPLACE(REPLACE(REPLACE(t.`customer_no`, '.', '0'), ':', '0'), ' ', '0'))))
      AND (m.`customer_no` = t.`customer_no`) IS TRUE
  )
),
`timeline` AS (
  SELECT v.`customer_no`, v._vf_at, v._vf_place FROM `in_order` AS v
  UNION ALL
  SELECT r.`customer_no`, r._vf_at, (CAST(NULL AS DECIMAL(19,0)) DIV 1) AS _vf_place
  FROM `_vf_rows` AS r
  WHERE r._vf_late
),
`held` AS (
  SELECT _vf_windows._vf_window_0 AS `customer_no`, _vf_windows._vf_window_1 AS _vf_at,
    COALESCE(_vf_windows._vf_window_2, 1) AS _vf_place
  FROM (
    SELECT q.`customer_no` AS _vf_window_0, q._vf_at AS _vf_window_1,
      MAX(q._vf_place) OVER (
        PARTITION BY q.`customer_no`
        ORDER BY q._vf_at, q._vf_place IS NULL, q._vf_place
        ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) AS _vf_window_2
    FROM `timeline` AS q
  ) AS _vf_windows
),
`their_versions` AS (
  SELECT v.`customer_no`, v.`customer_name`, v.`segment`, v.`city`, v.`country`, h._vf_at
  FROM `held` AS h
  STRAIGHT_JOIN (
    SELECT v.*,
      CRC32(CONCAT_WS('|',
        TRIM(TRAILING '0'
        FROM REPLACE(REPLACE(REPLACE(v.`customer_no`, '.', '0'), ':', '0'), ' ', '0')),
        TRIM(TRAILING '0'
        FROM REPLACE(REPLACE(REPLACE(v._vf_place, '.', '0'), ':', '0'), ' ', '0')))) AS _vf_probe
    FROM `in_order` AS v LIMIT 18446744073709551614
  ) AS v
    ON v._vf_probe = CRC32(CONCAT_WS('|',
      TRIM(
        TRAILING '0' FROM REPLACE(REPLACE(REPLACE(h.`customer_no`, '.', '0'), ':', '0'), ' ', '0')),
      TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(h._vf_place, '.', '0'), ':', '0'), ' ', '0'))))
      AND (h.`customer_no` = v.`customer_no` AND h._vf_place = v._vf_place) IS TRUE
  LIMIT 18446744073709551614
),
`rejected_rows` AS (
  SELECT r._vf_at AS `valid_from`, r.`customer_no`, r.`customer_name`, r.`segment`, r.`city`,
    r.`country`, CAST('late' AS CHAR) AS _vf_reason
  FROM `_vf_rows` AS r
  WHERE r._vf_late
    AND NOT EXISTS(
      SELECT 1
      FROM (
        SELECT t.*,
          CRC32(CONCAT_WS('|',
            TRIM(TRAILING '0'
            FROM REPLACE(REPLACE(REPLACE(t.`customer_no`, '.', '0'), ':', '0'), ' ', '0')),
            TRIM(TRAILING '0'
            FROM REPLACE(REPLACE(REPLACE(t.`customer_name`, '.', '0'), ':', '0'), ' ', '0')),
            TRIM(TRAILING '0'
            FROM REPLACE(REPLACE(REPLACE(t.`segment`, '.', '0'), ':', '0'), ' ', '0')),
            TRIM(
              TRAILING '0' FROM REPLACE(REPLACE(REPLACE(t.`city`, '.', '0'), ':', '0'), ' ', '0')),
            TRIM(TRAILING '0'
            FROM REPLACE(REPLACE(REPLACE(t.`country`, '.', '0'), ':', '0'), ' ', '0')),
            TRIM(TRAILING '0'
            FROM REPLACE(REPLACE(REPLACE(t._vf_at, '.', '0'), ':', '0'), ' ', '0')))) AS _vf_probe
        FROM `their_versions` AS t LIMIT 18446744073709551614
      ) AS t
      WHERE t._vf_probe = CRC32(CONCAT_WS('|',
        TRIM(TRAILING '0'
        FROM REPLACE(REPLACE(REPLACE(r.`customer_no`, '.', '0'), ':', '0'), ' ', '0')),
        TRIM(TRAILING '0'
        FROM REPLACE(REPLACE(REPLACE(r.`customer_name`, '.', '0'), ':', '0'), ' ', '0')),
        TRIM(
          TRAILING '0' FROM REPLACE(REPLACE(REPLACE(r.`segment`, '.', '0'), ':', '0'), ' ', '0')),
        TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(r.`city`, '.', '0'), ':', '0'), ' ', '0')),
        TRIM(
          TRAILING '0' FROM REPLACE(REPLACE(REPLACE(r.`country`, '.', '0'), ':', '0'), ' ', '0')),
        TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(r._vf_at, '.', '0'), ':', '0'), ' ', '0'))))
        AND (r.`customer_no` = t.`customer_no` AND r.`customer_name` <=> t.`customer_name`
          AND r.`segment` <=> t.`segment` AND r.`city` <=> t.`city` AND r.`country` <=> t.`country`
          AND t._vf_at = r._vf_at) IS TRUE
    )
)
SELECT _vf_reason AS `reason`,
  CAST(JSON_OBJECT('valid_from',
    CAST(CASE
      WHEN INSTR(CAST(CAST(r.`valid_from` AS DATETIME(6)) AS CHAR), '.') > 0
        THEN TRIM(TRAILING '.'
        FROM TRIM(TRAILING '0' FROM CAST(CAST(r.`valid_from` AS DATETIME(6)) AS CHAR)))
      ELSE CAST(CAST(r.`valid_from` AS DATETIME(6)) AS CHAR)
    END AS CHAR),
    'customer_no', CAST(r.`customer_no` AS CHAR), 'customer_name', CAST(r.`customer_name` AS CHAR),
    'segment', CAST(r.`segment` AS CHAR), 'city', CAST(r.`city` AS CHAR), 'country',
    CAST(r.`country` AS CHAR)) AS CHAR) AS `content`
FROM `rejected_rows` AS r;

-- Store the rejects that are not stored yet (only if _vf_late_rows has rows)
INSERT INTO `main`.`vaultflow_rejects` (
  `table_name`, `reason`, `content`, `content_hash`, `load_date`)
SELECT DISTINCT 'dim_customer' AS `table_name`, r.`reason`, r.`content`,
  MD5(r.`content`) AS `content_hash`, CAST('2025-02-28 23:00:00' AS DATETIME(6)) AS `load_date`
FROM `_vf_late_rows` AS r
WHERE NOT EXISTS(
  SELECT 1
  FROM (
    SELECT `kept`.`table_name`, `kept`.`reason`, `kept`.`content_hash`,
      CRC32(CONCAT_WS('|',
        TRIM(TRAILING '0'
        FROM REPLACE(REPLACE(REPLACE(`kept`.`reason`, '.', '0'), ':', '0'), ' ', '0')),
        TRIM(TRAILING '0'
        FROM REPLACE(
          REPLACE(REPLACE(`kept`.`content_hash`, '.', '0'), ':', '0'), ' ', '0')))) AS _vf_probe
    FROM `main`.`vaultflow_rejects` AS `kept` LIMIT 18446744073709551614
  ) AS `kept`
  WHERE `kept`._vf_probe = CRC32(CONCAT_WS('|',
    TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(r.`reason`, '.', '0'), ':', '0'), ' ', '0')),
    TRIM(
      TRAILING '0' FROM REPLACE(REPLACE(REPLACE(MD5(r.`content`), '.', '0'), ':', '0'), ' ', '0'))))
    AND (`kept`.`table_name` = 'dim_customer' AND `kept`.`reason` = r.`reason`
      AND `kept`.`content_hash` = MD5(r.`content`)) IS TRUE
);

-- Count the late rows that come with a later one, and so are no accident (only if test 3 returned a
-- row)
CREATE TEMPORARY TABLE `_vf_history` AS
WITH `in_order` AS (
  SELECT t.`customer_no`, t.`customer_name`, t.`segment`, t.`city`, t.`country`,
    t.`date_from` AS _vf_at,
    ROW_NUMBER() OVER (
      PARTITION BY t.`customer_no` ORDER BY t.`date_from`, t.`version`) AS _vf_place
  FROM `main`.`dim_customer` AS t
  WHERE EXISTS(
    SELECT 1
    FROM (
      SELECT m.*,
        CRC32(CONCAT_WS('|',
          TRIM(TRAILING '0'
          FROM REPLACE(
            REPLACE(REPLACE(m.`customer_no`, '.', '0'), ':', '0'), ' ', '0')))) AS _vf_probe
      FROM `_vf_members` AS m LIMIT 18446744073709551614
    ) AS m
    WHERE m._vf_probe = CRC32(CONCAT_WS('|',
      TRIM(TRAILING '0'
      FROM REPLACE(REPLACE(REPLACE(t.`customer_no`, '.', '0'), ':', '0'), ' ', '0'))))
      AND (m.`customer_no` = t.`customer_no`) IS TRUE
  )
),
`timeline` AS (
  SELECT v.`customer_no`, v._vf_at, v._vf_place FROM `in_order` AS v
  UNION ALL
  SELECT r.`customer_no`, r._vf_at, (CAST(NULL AS DECIMAL(19,0)) DIV 1) AS _vf_place
  FROM `_vf_rows` AS r
  WHERE r._vf_late
),
`held` AS (
  SELECT _vf_windows._vf_window_0 AS `customer_no`, _vf_windows._vf_window_1 AS _vf_at,
    COALESCE(_vf_windows._vf_window_2, 1) AS _vf_place
  FROM (
    SELECT q.`customer_no` AS _vf_window_0, q._vf_at AS _vf_window_1,
      MAX(q._vf_place) OVER (
        PARTITION BY q.`customer_no`
        ORDER BY q._vf_at, q._vf_place IS NULL, q._vf_place
        ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) AS _vf_window_2
    FROM `timeline` AS q
  ) AS _vf_windows
),
`their_versions` AS (
  SELECT v.`customer_no`, v.`customer_name`, v.`segment`, v.`city`, v.`country`, h._vf_at
  FROM `held` AS h
  STRAIGHT_JOIN (
    SELECT v.*,
      CRC32(CONCAT_WS('|',
        TRIM(TRAILING '0'
        FROM REPLACE(REPLACE(REPLACE(v.`customer_no`, '.', '0'), ':', '0'), ' ', '0')),
        TRIM(TRAILING '0'
        FROM REPLACE(REPLACE(REPLACE(v._vf_place, '.', '0'), ':', '0'), ' ', '0')))) AS _vf_probe
    FROM `in_order` AS v LIMIT 18446744073709551614
  ) AS v
    ON v._vf_probe = CRC32(CONCAT_WS('|',
      TRIM(
        TRAILING '0' FROM REPLACE(REPLACE(REPLACE(h.`customer_no`, '.', '0'), ':', '0'), ' ', '0')),
      TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(h._vf_place, '.', '0'), ':', '0'), ' ', '0'))))
      AND (h.`customer_no` = v.`customer_no` AND h._vf_place = v._vf_place) IS TRUE
  LIMIT 18446744073709551614
),
`newest_dates` AS (
  SELECT `customer_no`, MAX(_vf_at) AS _vf_at FROM `_vf_rows` GROUP BY `customer_no`
)
SELECT 1 AS _vf_one FROM `_vf_rows` AS r
WHERE r._vf_late
  AND NOT EXISTS(
    SELECT 1
    FROM (
      SELECT t.*,
        CRC32(CONCAT_WS('|',
          TRIM(TRAILING '0'
          FROM REPLACE(REPLACE(REPLACE(t.`customer_no`, '.', '0'), ':', '0'), ' ', '0')),
          TRIM(TRAILING '0'
          FROM REPLACE(REPLACE(REPLACE(t.`customer_name`, '.', '0'), ':', '0'), ' ', '0')),
          TRIM(
            TRAILING '0' FROM REPLACE(REPLACE(REPLACE(t.`segment`, '.', '0'), ':', '0'), ' ', '0')),
          TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(t.`city`, '.', '0'), ':', '0'), ' ', '0')),
          TRIM(
            TRAILING '0' FROM REPLACE(REPLACE(REPLACE(t.`country`, '.', '0'), ':', '0'), ' ', '0')),
          TRIM(TRAILING '0'
          FROM REPLACE(REPLACE(REPLACE(t._vf_at, '.', '0'), ':', '0'), ' ', '0')))) AS _vf_probe
      FROM `their_versions` AS t LIMIT 18446744073709551614
    ) AS t
    WHERE t._vf_probe = CRC32(CONCAT_WS('|',
      TRIM(
        TRAILING '0' FROM REPLACE(REPLACE(REPLACE(r.`customer_no`, '.', '0'), ':', '0'), ' ', '0')),
      TRIM(TRAILING '0'
      FROM REPLACE(REPLACE(REPLACE(r.`customer_name`, '.', '0'), ':', '0'), ' ', '0')),
      TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(r.`segment`, '.', '0'), ':', '0'), ' ', '0')),
      TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(r.`city`, '.', '0'), ':', '0'), ' ', '0')),
      TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(r.`country`, '.', '0'), ':', '0'), ' ', '0')),
      TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(r._vf_at, '.', '0'), ':', '0'), ' ', '0'))))
      AND (r.`customer_no` = t.`customer_no` AND r.`customer_name` <=> t.`customer_name`
        AND r.`segment` <=> t.`segment` AND r.`city` <=> t.`city` AND r.`country` <=> t.`country`
        AND t._vf_at = r._vf_at) IS TRUE
  )
  AND EXISTS(
    SELECT 1
    FROM (
      SELECT n.*,
        CRC32(CONCAT_WS('|',
          TRIM(TRAILING '0'
          FROM REPLACE(
            REPLACE(REPLACE(n.`customer_no`, '.', '0'), ':', '0'), ' ', '0')))) AS _vf_probe
      FROM `newest_dates` AS n LIMIT 18446744073709551614
    ) AS n
    WHERE n._vf_probe = CRC32(CONCAT_WS('|',
      TRIM(TRAILING '0'
      FROM REPLACE(REPLACE(REPLACE(r.`customer_no`, '.', '0'), ':', '0'), ' ', '0'))))
      AND (n.`customer_no` = r.`customer_no` AND n._vf_at > r._vf_at) IS TRUE
  );

-- Find the members whose newest row is not stored
CREATE TEMPORARY TABLE `_vf_confirmed` AS
WITH `newest_dates` AS (
  SELECT s.`customer_no`, MAX(s._vf_at) AS `vaultflow_confirmed` FROM `_vf_source` AS s
  WHERE s.`customer_no` IS NOT NULL AND s._vf_at IS NOT NULL
  GROUP BY s.`customer_no`
)
SELECT n.`customer_no`, n.`vaultflow_confirmed` FROM `newest_dates` AS n
WHERE NOT EXISTS(
  SELECT 1 FROM `main`.`dim_customer` AS t
  WHERE t.`customer_no` = n.`customer_no` AND t.`date_from` >= n.`vaultflow_confirmed`
)
  AND NOT EXISTS(
    SELECT 1
    FROM (
      SELECT t.`customer_no`, t.`vaultflow_confirmed`,
        CRC32(CONCAT_WS('|',
          TRIM(TRAILING '0'
          FROM REPLACE(
            REPLACE(REPLACE(t.`customer_no`, '.', '0'), ':', '0'), ' ', '0')))) AS _vf_probe
      FROM `main`.`vaultflow_seen_dim_customer` AS t LIMIT 18446744073709551614
    ) AS t
    WHERE t._vf_probe = CRC32(CONCAT_WS('|',
      TRIM(TRAILING '0'
      FROM REPLACE(REPLACE(REPLACE(n.`customer_no`, '.', '0'), ':', '0'), ' ', '0'))))
      AND (t.`customer_no` = n.`customer_no`
        AND t.`vaultflow_confirmed` >= n.`vaultflow_confirmed`) IS TRUE
  );

-- Forget their old times (this and the next 1 only if _vf_confirmed has rows)
DELETE `t` FROM `main`.`vaultflow_seen_dim_customer` AS t
STRAIGHT_JOIN (
  SELECT s.*,
    CRC32(CONCAT_WS('|',
      TRIM(TRAILING '0'
      FROM REPLACE(REPLACE(REPLACE(s.`customer_no`, '.', '0'), ':', '0'), ' ', '0')))) AS _vf_probe
  FROM (
    SELECT `customer_no`, `vaultflow_confirmed` FROM `_vf_confirmed` LIMIT 18446744073709551614
  ) AS s
  LIMIT 18446744073709551614
) AS s
ON s._vf_probe = CRC32(CONCAT_WS('|',
  TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(t.`customer_no`, '.', '0'), ':', '0'), ' ', '0'))))
  AND (s.`customer_no` = t.`customer_no`) IS TRUE;

-- Remember the new ones
INSERT INTO `main`.`vaultflow_seen_dim_customer` (`customer_no`, `vaultflow_confirmed`)
SELECT `customer_no`, `vaultflow_confirmed` FROM `_vf_confirmed`;

-- Count the rows late
SELECT COUNT(*) FROM `_vf_rows` AS r WHERE r._vf_late;
COMMIT;

-- dimension dim_product, declared at shop/models/sales.hdm:43
BEGIN;

-- Read the source
CREATE TEMPORARY TABLE `_vf_source` AS
SELECT f.`product_code`, f.`product_name`, f.`category`,
  CAST(f.`list_price` AS DECIMAL(11,2)) AS `list_price`,
  CAST(f.`load_date` AS DATETIME(6)) AS _vf_at
FROM (
  SELECT `product_code`, `product_name`, `category`, `list_price`, `load_date`
  FROM `main`.`feed_dim_product`
) AS f;

-- Refuse a load_date in the future; a row here fails the load
WITH `faults` AS (
  SELECT s.`product_code`, s.`product_name`, s.`category`, s.`list_price`, s._vf_at AS `load_date`
  FROM `_vf_source` AS s
  WHERE s.`product_code` IS NOT NULL AND s._vf_at > CAST('2025-03-01 23:00:00' AS DATETIME(6))
  LIMIT 18446744073709551614
)
SELECT * FROM `faults` LIMIT 5;

-- Test 1: ask whether later steps are needed
SELECT 1 WHERE EXISTS(SELECT 1 FROM `main`.`dim_product` AS t WHERE t.`product_key` IS NULL);

-- Give a key to stored rows that lack one (only if test 1 returned a row)
UPDATE (
  WITH `copied_rows` AS (
    SELECT `product_key` AS `product_key`, `product_code` AS `product_code`,
      `product_name` AS `product_name`, `category` AS `category`, `list_price` AS `list_price`,
      `load_date` AS `load_date`
    FROM `main`.`dim_product` LIMIT 18446744073709551614
  ),
  `keyless` AS (
    SELECT DISTINCT t.`product_code` FROM `copied_rows` AS t
    WHERE t.`product_code` IS NOT NULL AND t.`product_key` IS NULL
  )
  SELECT k.*,
    (CAST(COALESCE(
      GREATEST(COALESCE(k._vf_for_product_key_0, 0), 0), COALESCE(k._vf_for_product_key_0, 0), 0)
      + k._vf_for_product_key_1 AS DECIMAL(19,0)) DIV 1) AS `product_key`
  FROM (
    SELECT k.*,
      (SELECT MAX(`product_key`) FROM `copied_rows` AS `dim_product`) AS `_vf_for_product_key_0`,
      ROW_NUMBER() OVER (
        ORDER BY k.`product_code` IS NULL, k.`product_code`) AS _vf_for_product_key_1
    FROM `keyless` AS k
  ) AS k
  LIMIT 18446744073709551614
) AS s
STRAIGHT_JOIN `main`.`dim_product` AS t
ON t.`product_key` IS NULL AND s.`product_code` = t.`product_code`
SET t.`product_key` = s.`product_key`;

-- Find the new and changed members
CREATE TEMPORARY TABLE `_vf_members` AS
SELECT DISTINCT s.`product_code` FROM `_vf_source` AS s
WHERE s.`product_code` IS NOT NULL
  AND NOT EXISTS(
    SELECT 1 FROM `main`.`dim_product` AS t
    WHERE s.`product_code` = t.`product_code` AND s.`product_name` <=> t.`product_name`
      AND s.`category` <=> t.`category` AND s.`list_price` <=> t.`list_price`
  );

-- Read their latest versions
CREATE TEMPORARY TABLE `_vf_latest` AS
WITH `versions` AS (
  SELECT t.*,
    ROW_NUMBER() OVER (PARTITION BY t.`product_code` ORDER BY t.`load_date` DESC) AS _vf_place
  FROM `main`.`dim_product` AS t
  WHERE EXISTS(
    SELECT 1
    FROM (
      SELECT m.*,
        CRC32(CONCAT_WS('|',
          TRIM(TRAILING '0'
          FROM REPLACE(
            REPLACE(REPLACE(m.`product_code`, '.', '0'), ':', '0'), ' ', '0')))) AS _vf_probe
      FROM `_vf_members` AS m LIMIT 18446744073709551614
    ) AS m
    WHERE m._vf_probe = CRC32(CONCAT_WS('|',
      TRIM(TRAILING '0'
      FROM REPLACE(REPLACE(REPLACE(t.`product_code`, '.', '0'), ':', '0'), ' ', '0'))))
      AND (m.`product_code` = t.`product_code`) IS TRUE
  )
)
SELECT * FROM `versions` AS t
WHERE _vf_place = 1;

-- Collect their rows, and mark the newest
CREATE TEMPORARY TABLE `_vf_rows` AS
SELECT s.*, s._vf_for_sole_0 = 1 AS _vf_sole, s._vf_for_sole_1 = 1 AS _vf_newest,
  COALESCE(s._vf_for_sole_2 < s._vf_for_sole_3
    OR (s._vf_for_sole_2 < s._vf_for_sole_4 AND s._vf_for_sole_5 = 0),
    FALSE) AS _vf_late
FROM (
  SELECT s.*, COUNT(*) OVER w1 AS _vf_for_sole_0, RANK() OVER w1 AS _vf_for_sole_1,
    s._vf_at AS _vf_for_sole_2, o.`load_date` AS _vf_for_sole_3,
    k.`vaultflow_confirmed` AS _vf_for_sole_4,
    FIRST_VALUE(CASE WHEN s._vf_at = k.`vaultflow_confirmed` THEN 1 ELSE 0 END) OVER (
      PARTITION BY s.`product_code`
      ORDER BY CASE
        WHEN s._vf_at = k.`vaultflow_confirmed` THEN 1
        ELSE 0
      END DESC) AS _vf_for_sole_5
  FROM `_vf_source` AS s
  LEFT JOIN (
    SELECT o.*,
      CRC32(CONCAT_WS('|',
        TRIM(TRAILING '0'
        FROM REPLACE(
          REPLACE(REPLACE(o.`product_code`, '.', '0'), ':', '0'), ' ', '0')))) AS _vf_probe
    FROM `_vf_latest` AS o LIMIT 18446744073709551614
  ) AS o
    ON o._vf_probe = CRC32(CONCAT_WS('|',
      TRIM(TRAILING '0'
      FROM REPLACE(REPLACE(REPLACE(s.`product_code`, '.', '0'), ':', '0'), ' ', '0'))))
      AND (s.`product_code` = o.`product_code`) IS TRUE
  LEFT JOIN (
    SELECT k.`product_code`, k.`vaultflow_confirmed`,
      CRC32(CONCAT_WS('|',
        TRIM(TRAILING '0'
        FROM REPLACE(
          REPLACE(REPLACE(k.`product_code`, '.', '0'), ':', '0'), ' ', '0')))) AS _vf_probe
    FROM `main`.`vaultflow_seen_dim_product` AS k LIMIT 18446744073709551614
  ) AS k
    ON k._vf_probe = CRC32(CONCAT_WS('|',
      TRIM(TRAILING '0'
      FROM REPLACE(REPLACE(REPLACE(o.`product_code`, '.', '0'), ':', '0'), ' ', '0'))))
      AND (k.`product_code` = o.`product_code`) IS TRUE
  WHERE s.`product_code` IS NOT NULL
    AND EXISTS(
      SELECT 1
      FROM (
        SELECT m.*,
          CRC32(CONCAT_WS('|',
            TRIM(TRAILING '0'
            FROM REPLACE(
              REPLACE(REPLACE(m.`product_code`, '.', '0'), ':', '0'), ' ', '0')))) AS _vf_probe
        FROM `_vf_members` AS m LIMIT 18446744073709551614
      ) AS m
      WHERE m._vf_probe = CRC32(CONCAT_WS('|',
        TRIM(TRAILING '0'
        FROM REPLACE(REPLACE(REPLACE(s.`product_code`, '.', '0'), ':', '0'), ' ', '0'))))
        AND (m.`product_code` = s.`product_code`) IS TRUE
    )
  WINDOW w1 AS (PARTITION BY s.`product_code` ORDER BY s._vf_at DESC)
) AS s;

-- Collect the rows that share a key
CREATE TEMPORARY TABLE `_vf_duplicates` AS
SELECT DISTINCT r.`product_code`, r.`product_name`, r.`category`, r.`list_price`, r._vf_at
FROM `_vf_rows` AS r
WHERE r._vf_newest AND NOT r._vf_sole AND NOT r._vf_late;

-- Refuse different rows for one key, if nothing says which is newer; a row here fails the load
-- (only if _vf_duplicates has rows)
WITH `counted` AS (
  SELECT r.*, COUNT(*) OVER (PARTITION BY r.`product_code`) AS _vf_variants
  FROM `_vf_duplicates` AS r
),
`faults` AS (
  SELECT r.`product_code`, r.`product_name`, r.`category`, r.`list_price` FROM `counted` AS r
  WHERE _vf_variants > 1
  ORDER BY r.`product_code` IS NULL, r.`product_code` LIMIT 18446744073709551614
)
SELECT * FROM `faults` LIMIT 5;

-- Overwrite the changed members
UPDATE (
  WITH `winners` AS (
    SELECT `product_code`, `product_name`, `category`, `list_price`, _vf_at FROM `_vf_rows` AS r
    WHERE r._vf_sole AND NOT r._vf_late
    UNION ALL
    SELECT `product_code`, `product_name`, `category`, `list_price`, _vf_at FROM `_vf_duplicates`
  )
  SELECT w.`product_code`, w.`product_name`, w.`category`, w.`list_price`, w._vf_at AS `load_date`
  FROM `winners` AS w LIMIT 18446744073709551614
) AS s
STRAIGHT_JOIN `main`.`dim_product` AS t
ON s.`product_code` = t.`product_code`
  AND (NOT s.`product_name` <=> t.`product_name` OR NOT s.`category` <=> t.`category`
    OR NOT s.`list_price` <=> t.`list_price`)
SET t.`product_name` = s.`product_name`, t.`category` = s.`category`, t.`list_price` = s.`list_price`, t.`load_date` = s.`load_date`;

-- Insert the new members
INSERT INTO `main`.`dim_product` (
  `product_code`, `product_name`, `category`, `list_price`, `load_date`, `product_key`)
WITH `winners` AS (
  SELECT `product_code`, `product_name`, `category`, `list_price`, _vf_at FROM `_vf_rows` AS r
  WHERE r._vf_sole AND NOT r._vf_late
  UNION ALL
  SELECT `product_code`, `product_name`, `category`, `list_price`, _vf_at FROM `_vf_duplicates`
)
SELECT _vf_windows._vf_window_0 AS `product_code`, _vf_windows._vf_window_1 AS `product_name`,
  _vf_windows._vf_window_2 AS `category`, _vf_windows._vf_window_3 AS `list_price`,
  _vf_windows._vf_window_4 AS `load_date`,
  (CAST(COALESCE(
    GREATEST(COALESCE(_vf_windows._vf_window_5, 0), 0), COALESCE(_vf_windows._vf_window_5, 0), 0)
    + _vf_windows._vf_window_6 AS DECIMAL(19,0)) DIV 1) AS `product_key`
FROM (
  SELECT w.`product_code` AS _vf_window_0, w.`product_name` AS _vf_window_1,
    w.`category` AS _vf_window_2, w.`list_price` AS _vf_window_3, w._vf_at AS _vf_window_4,
    (SELECT MAX(`product_key`) FROM `main`.`dim_product`) AS `_vf_window_5`,
    ROW_NUMBER() OVER (ORDER BY w.`product_code` IS NULL, w.`product_code`) AS _vf_window_6
  FROM `winners` AS w
  WHERE NOT EXISTS(
    SELECT 1 FROM `main`.`dim_product` AS t WHERE w.`product_code` = t.`product_code`
  )
) AS _vf_windows;

-- Add the unknown row, if it is missing
INSERT INTO `main`.`dim_product` (`product_key`, `load_date`)
SELECT (CAST(0 AS DECIMAL(19,0)) DIV 1) AS `product_key`,
  CAST('2025-02-28 23:00:00' AS DATETIME(6)) AS `load_date`
WHERE NOT EXISTS(
  SELECT 1 FROM `main`.`dim_product` AS t WHERE `product_key` = (CAST(0 AS DECIMAL(19,0)) DIV 1)
);

-- Collect the rejected rows: NULL key
CREATE TEMPORARY TABLE `_vf_rejected` AS
WITH `rejected_rows` AS (
  SELECT s.`product_code`, s.`product_name`, s.`category`, s.`list_price`,
    CAST('NULL key' AS CHAR) AS _vf_reason
  FROM `_vf_source` AS s
  WHERE s.`product_code` IS NULL
)
SELECT _vf_reason AS `reason`,
  CAST(JSON_OBJECT('product_code', CAST(r.`product_code` AS CHAR), 'product_name',
    CAST(r.`product_name` AS CHAR), 'category', CAST(r.`category` AS CHAR), 'list_price',
    r.`list_price`) AS CHAR) AS `content`
FROM `rejected_rows` AS r;

-- Store the rejects that are not stored yet (only if _vf_rejected has rows)
INSERT INTO `main`.`vaultflow_rejects` (
  `table_name`, `reason`, `content`, `content_hash`, `load_date`)
SELECT DISTINCT 'dim_product' AS `table_name`, r.`reason`, r.`content`,
  MD5(r.`content`) AS `content_hash`, CAST('2025-02-28 23:00:00' AS DATETIME(6)) AS `load_date`
FROM `_vf_rejected` AS r
WHERE NOT EXISTS(
  SELECT 1
  FROM (
    SELECT `kept`.`table_name`, `kept`.`reason`, `kept`.`content_hash`,
      CRC32(CONCAT_WS('|',
        TRIM(TRAILING '0'
        FROM REPLACE(REPLACE(REPLACE(`kept`.`reason`, '.', '0'), ':', '0'), ' ', '0')),
        TRIM(TRAILING '0'
        FROM REPLACE(
          REPLACE(REPLACE(`kept`.`content_hash`, '.', '0'), ':', '0'), ' ', '0')))) AS _vf_probe
    FROM `main`.`vaultflow_rejects` AS `kept` LIMIT 18446744073709551614
  ) AS `kept`
  WHERE `kept`._vf_probe = CRC32(CONCAT_WS('|',
    TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(r.`reason`, '.', '0'), ':', '0'), ' ', '0')),
    TRIM(
      TRAILING '0' FROM REPLACE(REPLACE(REPLACE(MD5(r.`content`), '.', '0'), ':', '0'), ' ', '0'))))
    AND (`kept`.`table_name` = 'dim_product' AND `kept`.`reason` = r.`reason`
      AND `kept`.`content_hash` = MD5(r.`content`)) IS TRUE
);

-- Test 2: ask whether later steps are needed
SELECT 1 WHERE EXISTS(SELECT 1 FROM `_vf_rows` AS r WHERE r._vf_late AND r._vf_newest);

-- Collect the rejected rows: late (only if test 2 returned a row)
CREATE TEMPORARY TABLE `_vf_late_rows` AS
WITH `their_versions` AS (
  SELECT t.`product_code`, t.`product_name`, t.`category`, t.`list_price`
  FROM `main`.`dim_product` AS t
  WHERE EXISTS(
    SELECT 1
    FROM (
      SELECT m.*,
        CRC32(CONCAT_WS('|',
          TRIM(TRAILING '0'
          FROM REPLACE(
            REPLACE(REPLACE(m.`product_code`, '.', '0'), ':', '0'), ' ', '0')))) AS _vf_probe
      FROM `_vf_members` AS m LIMIT 18446744073709551614
    ) AS m
    WHERE m._vf_probe = CRC32(CONCAT_WS('|',
      TRIM(TRAILING '0'
      FROM REPLACE(REPLACE(REPLACE(t.`product_code`, '.', '0'), ':', '0'), ' ', '0'))))
      AND (m.`product_code` = t.`product_code`) IS TRUE
  )
  LIMIT 18446744073709551614
),
`rejected_rows` AS (
  SELECT r.`product_code`, r.`product_name`, r.`category`, r.`list_price`,
    CAST('late' AS CHAR) AS _vf_reason
  FROM `_vf_rows` AS r
  WHERE r._vf_late AND r._vf_newest
    AND NOT EXISTS(
      SELECT 1
      FROM (
        SELECT t.*,
          CRC32(CONCAT_WS('|',
            TRIM(TRAILING '0'
            FROM REPLACE(REPLACE(REPLACE(t.`product_code`, '.', '0'), ':', '0'), ' ', '0')),
            TRIM(TRAILING '0'
            FROM REPLACE(REPLACE(REPLACE(t.`product_name`, '.', '0'), ':', '0'), ' ', '0')),
            TRIM(TRAILING '0'
            FROM REPLACE(REPLACE(REPLACE(t.`category`, '.', '0'), ':', '0'), ' ', '0')),
            TRIM(TRAILING '0'
            FROM REPLACE(
              REPLACE(REPLACE(t.`list_price`, '.', '0'), ':', '0'), ' ', '0')))) AS _vf_probe
        FROM `their_versions` AS t LIMIT 18446744073709551614
      ) AS t
      WHERE t._vf_probe = CRC32(CONCAT_WS('|',
        TRIM(TRAILING '0'
        FROM REPLACE(REPLACE(REPLACE(r.`product_code`, '.', '0'), ':', '0'), ' ', '0')),
        TRIM(TRAILING '0'
        FROM REPLACE(REPLACE(REPLACE(r.`product_name`, '.', '0'), ':', '0'), ' ', '0')),
        TRIM(
          TRAILING '0' FROM REPLACE(REPLACE(REPLACE(r.`category`, '.', '0'), ':', '0'), ' ', '0')),
        TRIM(TRAILING '0'
        FROM REPLACE(REPLACE(REPLACE(r.`list_price`, '.', '0'), ':', '0'), ' ', '0'))))
        AND (r.`product_code` = t.`product_code` AND r.`product_name` <=> t.`product_name`
          AND r.`category` <=> t.`category` AND r.`list_price` <=> t.`list_price`) IS TRUE
    )
)
SELECT _vf_reason AS `reason`,
  CAST(JSON_OBJECT('product_code', CAST(r.`product_code` AS CHAR), 'product_name',
    CAST(r.`product_name` AS CHAR), 'category', CAST(r.`category` AS CHAR), 'list_price',
    r.`list_price`) AS CHAR) AS `content`
FROM `rejected_rows` AS r;

-- Store the rejects that are not stored yet (only if _vf_late_rows has rows)
INSERT INTO `main`.`vaultflow_rejects` (
  `table_name`, `reason`, `content`, `content_hash`, `load_date`)
SELECT DISTINCT 'dim_product' AS `table_name`, r.`reason`, r.`content`,
  MD5(r.`content`) AS `content_hash`, CAST('2025-02-28 23:00:00' AS DATETIME(6)) AS `load_date`
FROM `_vf_late_rows` AS r
WHERE NOT EXISTS(
  SELECT 1
  FROM (
    SELECT `kept`.`table_name`, `kept`.`reason`, `kept`.`content_hash`,
      CRC32(CONCAT_WS('|',
        TRIM(TRAILING '0'
        FROM REPLACE(REPLACE(REPLACE(`kept`.`reason`, '.', '0'), ':', '0'), ' ', '0')),
        TRIM(TRAILING '0'
        FROM REPLACE(
          REPLACE(REPLACE(`kept`.`content_hash`, '.', '0'), ':', '0'), ' ', '0')))) AS _vf_probe
    FROM `main`.`vaultflow_rejects` AS `kept` LIMIT 18446744073709551614
  ) AS `kept`
  WHERE `kept`._vf_probe = CRC32(CONCAT_WS('|',
    TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(r.`reason`, '.', '0'), ':', '0'), ' ', '0')),
    TRIM(
      TRAILING '0' FROM REPLACE(REPLACE(REPLACE(MD5(r.`content`), '.', '0'), ':', '0'), ' ', '0'))))
    AND (`kept`.`table_name` = 'dim_product' AND `kept`.`reason` = r.`reason`
      AND `kept`.`content_hash` = MD5(r.`content`)) IS TRUE
);

-- Count the late rows that come with a later one, and so are no accident (only if test 2 returned a
-- row)
CREATE TEMPORARY TABLE `_vf_history` AS
WITH `their_versions` AS (
  SELECT t.`product_code`, t.`product_name`, t.`category`, t.`list_price`
  FROM `main`.`dim_product` AS t
  WHERE EXISTS(
    SELECT 1
    FROM (
      SELECT m.*,
        CRC32(CONCAT_WS('|',
          TRIM(TRAILING '0'
          FROM REPLACE(
            REPLACE(REPLACE(m.`product_code`, '.', '0'), ':', '0'), ' ', '0')))) AS _vf_probe
      FROM `_vf_members` AS m LIMIT 18446744073709551614
    ) AS m
    WHERE m._vf_probe = CRC32(CONCAT_WS('|',
      TRIM(TRAILING '0'
      FROM REPLACE(REPLACE(REPLACE(t.`product_code`, '.', '0'), ':', '0'), ' ', '0'))))
      AND (m.`product_code` = t.`product_code`) IS TRUE
  )
  LIMIT 18446744073709551614
),
`newest_dates` AS (
  SELECT `product_code`, MAX(_vf_at) AS _vf_at FROM `_vf_rows` GROUP BY `product_code`
)
SELECT 1 AS _vf_one FROM `_vf_rows` AS r
WHERE r._vf_late AND r._vf_newest
  AND NOT EXISTS(
    SELECT 1
    FROM (
      SELECT t.*,
        CRC32(CONCAT_WS('|',
          TRIM(TRAILING '0'
          FROM REPLACE(REPLACE(REPLACE(t.`product_code`, '.', '0'), ':', '0'), ' ', '0')),
          TRIM(TRAILING '0'
          FROM REPLACE(REPLACE(REPLACE(t.`product_name`, '.', '0'), ':', '0'), ' ', '0')),
          TRIM(TRAILING '0'
          FROM REPLACE(REPLACE(REPLACE(t.`category`, '.', '0'), ':', '0'), ' ', '0')),
          TRIM(TRAILING '0'
          FROM REPLACE(
            REPLACE(REPLACE(t.`list_price`, '.', '0'), ':', '0'), ' ', '0')))) AS _vf_probe
      FROM `their_versions` AS t LIMIT 18446744073709551614
    ) AS t
    WHERE t._vf_probe = CRC32(CONCAT_WS('|',
      TRIM(TRAILING '0'
      FROM REPLACE(REPLACE(REPLACE(r.`product_code`, '.', '0'), ':', '0'), ' ', '0')),
      TRIM(TRAILING '0'
      FROM REPLACE(REPLACE(REPLACE(r.`product_name`, '.', '0'), ':', '0'), ' ', '0')),
      TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(r.`category`, '.', '0'), ':', '0'), ' ', '0')),
      TRIM(
        TRAILING '0' FROM REPLACE(REPLACE(REPLACE(r.`list_price`, '.', '0'), ':', '0'), ' ', '0'))))
      AND (r.`product_code` = t.`product_code` AND r.`product_name` <=> t.`product_name`
        AND r.`category` <=> t.`category` AND r.`list_price` <=> t.`list_price`) IS TRUE
  )
  AND EXISTS(
    SELECT 1
    FROM (
      SELECT n.*,
        CRC32(CONCAT_WS('|',
          TRIM(TRAILING '0'
          FROM REPLACE(
            REPLACE(REPLACE(n.`product_code`, '.', '0'), ':', '0'), ' ', '0')))) AS _vf_probe
      FROM `newest_dates` AS n LIMIT 18446744073709551614
    ) AS n
    WHERE n._vf_probe = CRC32(CONCAT_WS('|',
      TRIM(TRAILING '0'
      FROM REPLACE(REPLACE(REPLACE(r.`product_code`, '.', '0'), ':', '0'), ' ', '0'))))
      AND (n.`product_code` = r.`product_code` AND n._vf_at > r._vf_at) IS TRUE
  );

-- Find the members whose newest row is not stored
CREATE TEMPORARY TABLE `_vf_confirmed` AS
WITH `newest_dates` AS (
  SELECT s.`product_code`, MAX(s._vf_at) AS `vaultflow_confirmed` FROM `_vf_source` AS s
  WHERE s.`product_code` IS NOT NULL AND s._vf_at IS NOT NULL
  GROUP BY s.`product_code`
)
SELECT n.`product_code`, n.`vaultflow_confirmed` FROM `newest_dates` AS n
WHERE NOT EXISTS(
  SELECT 1 FROM `main`.`dim_product` AS t
  WHERE t.`product_code` = n.`product_code` AND t.`load_date` >= n.`vaultflow_confirmed`
)
  AND NOT EXISTS(
    SELECT 1
    FROM (
      SELECT t.`product_code`, t.`vaultflow_confirmed`,
        CRC32(CONCAT_WS('|',
          TRIM(TRAILING '0'
          FROM REPLACE(
            REPLACE(REPLACE(t.`product_code`, '.', '0'), ':', '0'), ' ', '0')))) AS _vf_probe
      FROM `main`.`vaultflow_seen_dim_product` AS t LIMIT 18446744073709551614
    ) AS t
    WHERE t._vf_probe = CRC32(CONCAT_WS('|',
      TRIM(TRAILING '0'
      FROM REPLACE(REPLACE(REPLACE(n.`product_code`, '.', '0'), ':', '0'), ' ', '0'))))
      AND (t.`product_code` = n.`product_code`
        AND t.`vaultflow_confirmed` >= n.`vaultflow_confirmed`) IS TRUE
  );

-- Forget their old times (this and the next 1 only if _vf_confirmed has rows)
DELETE `t` FROM `main`.`vaultflow_seen_dim_product` AS t
STRAIGHT_JOIN (
  SELECT s.*,
    CRC32(CONCAT_WS('|',
      TRIM(TRAILING '0'
      FROM REPLACE(REPLACE(REPLACE(s.`product_code`, '.', '0'), ':', '0'), ' ', '0')))) AS _vf_probe
  FROM (
    SELECT `product_code`, `vaultflow_confirmed` FROM `_vf_confirmed` LIMIT 18446744073709551614
  ) AS s
  LIMIT 18446744073709551614
) AS s
ON s._vf_probe = CRC32(CONCAT_WS('|',
  TRIM(
    TRAILING '0' FROM REPLACE(REPLACE(REPLACE(t.`product_code`, '.', '0'), ':', '0'), ' ', '0'))))
  AND (s.`product_code` = t.`product_code`) IS TRUE;

-- Remember the new ones
INSERT INTO `main`.`vaultflow_seen_dim_product` (`product_code`, `vaultflow_confirmed`)
SELECT `product_code`, `vaultflow_confirmed` FROM `_vf_confirmed`;

-- Count the rows late
SELECT COUNT(*) FROM `_vf_rows` AS r WHERE r._vf_late AND r._vf_newest;

-- Count the rows superseded
SELECT COUNT(*) FROM `_vf_rows` AS r WHERE NOT r._vf_newest;
COMMIT;

-- dimension dim_date, declared at shop/models/sales.hdm:77
BEGIN;

-- Read the source
CREATE TEMPORARY TABLE `_vf_source` AS
SELECT f.`date_key`, CAST(f.`full_date` AS DATETIME(6)) AS `full_date`, f.`year`, f.`month`,
  f.`month_name`, f.`is_weekend`
FROM (
  SELECT `date_key`, `full_date`, `year`, `month`, `month_name`, `is_weekend`
  FROM `main`.`feed_dim_date`
) AS f;

-- Find the new and changed members
CREATE TEMPORARY TABLE `_vf_members` AS
SELECT DISTINCT s.`date_key` FROM `_vf_source` AS s
WHERE s.`date_key` IS NOT NULL
  AND NOT EXISTS(
    SELECT 1 FROM `main`.`dim_date` AS t
    WHERE s.`date_key` = t.`date_key` AND s.`full_date` <=> t.`full_date` AND s.`year` <=> t.`year`
      AND s.`month` <=> t.`month` AND s.`month_name` <=> t.`month_name`
      AND s.`is_weekend` <=> t.`is_weekend`
  );

-- Collect their rows, and mark the newest
CREATE TEMPORARY TABLE `_vf_rows` AS
SELECT s.*, s._vf_for_sole_0 = 1 AS _vf_sole
FROM (
  SELECT s.*, COUNT(*) OVER (PARTITION BY s.`date_key`) AS _vf_for_sole_0 FROM `_vf_source` AS s
  WHERE s.`date_key` IS NOT NULL
    AND EXISTS(
      SELECT 1
      FROM (
        SELECT m.*,
          CRC32(CONCAT_WS('|',
            TRIM(TRAILING '0'
            FROM REPLACE(
              REPLACE(REPLACE(m.`date_key`, '.', '0'), ':', '0'), ' ', '0')))) AS _vf_probe
        FROM `_vf_members` AS m LIMIT 18446744073709551614
      ) AS m
      WHERE m._vf_probe = CRC32(CONCAT_WS('|',
        TRIM(
          TRAILING '0' FROM REPLACE(REPLACE(REPLACE(s.`date_key`, '.', '0'), ':', '0'), ' ', '0'))))
        AND (m.`date_key` = s.`date_key`) IS TRUE
    )
) AS s;

-- Collect the rows that share a key
CREATE TEMPORARY TABLE `_vf_duplicates` AS
SELECT DISTINCT r.`date_key`, r.`full_date`, r.`year`, r.`month`, r.`month_name`, r.`is_weekend`
FROM `_vf_rows` AS r
WHERE NOT r._vf_sole;

-- Refuse different rows for one key, if nothing says which is newer; a row here fails the load
-- (only if _vf_duplicates has rows)
WITH `counted` AS (
  SELECT r.*, COUNT(*) OVER (PARTITION BY r.`date_key`) AS _vf_variants FROM `_vf_duplicates` AS r
),
`faults` AS (
  SELECT r.`date_key`, r.`full_date`, r.`year`, r.`month`, r.`month_name`, r.`is_weekend`
  FROM `counted` AS r
  WHERE _vf_variants > 1
  ORDER BY r.`date_key` IS NULL, r.`date_key` LIMIT 18446744073709551614
)
SELECT * FROM `faults` LIMIT 5;

-- Overwrite the changed members
UPDATE (
  WITH `winners` AS (
    SELECT `date_key`, `full_date`, `year`, `month`, `month_name`, `is_weekend` FROM `_vf_rows` AS r
    WHERE r._vf_sole
    UNION ALL
    SELECT `date_key`, `full_date`, `year`, `month`, `month_name`, `is_weekend`
    FROM `_vf_duplicates`
  )
  SELECT w.`date_key`, w.`full_date`, w.`year`, w.`month`, w.`month_name`, w.`is_weekend`,
    CAST('2025-02-28 23:00:00' AS DATETIME(6)) AS `load_date`
  FROM `winners` AS w LIMIT 18446744073709551614
) AS s
STRAIGHT_JOIN `main`.`dim_date` AS t
ON s.`date_key` = t.`date_key`
  AND (NOT s.`full_date` <=> t.`full_date` OR NOT s.`year` <=> t.`year`
    OR NOT s.`month` <=> t.`month` OR NOT s.`month_name` <=> t.`month_name`
    OR NOT s.`is_weekend` <=> t.`is_weekend`)
SET t.`full_date` = s.`full_date`, t.`year` = s.`year`, t.`month` = s.`month`, t.`month_name` = s.`month_name`, t.`is_weekend` = s.`is_weekend`, t.`load_date` = s.`load_date`;

-- Insert the new members
INSERT INTO `main`.`dim_date` (
  `date_key`, `full_date`, `year`, `month`, `month_name`, `is_weekend`, `load_date`)
WITH `winners` AS (
  SELECT `date_key`, `full_date`, `year`, `month`, `month_name`, `is_weekend` FROM `_vf_rows` AS r
  WHERE r._vf_sole
  UNION ALL
  SELECT `date_key`, `full_date`, `year`, `month`, `month_name`, `is_weekend` FROM `_vf_duplicates`
)
SELECT w.`date_key`, w.`full_date`, w.`year`, w.`month`, w.`month_name`, w.`is_weekend`,
  CAST('2025-02-28 23:00:00' AS DATETIME(6)) AS `load_date`
FROM `winners` AS w
WHERE NOT EXISTS(SELECT 1 FROM `main`.`dim_date` AS t WHERE w.`date_key` = t.`date_key`);

-- Collect the rejected rows: NULL key
CREATE TEMPORARY TABLE `_vf_rejected` AS
WITH `rejected_rows` AS (
  SELECT s.`date_key`, s.`full_date`, s.`year`, s.`month`, s.`month_name`, s.`is_weekend`,
    CAST('NULL key' AS CHAR) AS _vf_reason
  FROM `_vf_source` AS s
  WHERE s.`date_key` IS NULL
)
SELECT _vf_reason AS `reason`,
  CAST(JSON_OBJECT('date_key', r.`date_key`, 'full_date',
    CAST(CASE
      WHEN INSTR(CAST(CAST(r.`full_date` AS DATETIME(6)) AS CHAR), '.') > 0
        THEN TRIM(TRAILING '.'
        FROM TRIM(TRAILING '0' FROM CAST(CAST(r.`full_date` AS DATETIME(6)) AS CHAR)))
      ELSE CAST(CAST(r.`full_date` AS DATETIME(6)) AS CHAR)
    END AS CHAR),
    'year', r.`year`, 'month', r.`month`, 'month_name', CAST(r.`month_name` AS CHAR), 'is_weekend',
    (r.`is_weekend` <> 0)) AS CHAR) AS `content`
FROM `rejected_rows` AS r;

-- Store the rejects that are not stored yet (only if _vf_rejected has rows)
INSERT INTO `main`.`vaultflow_rejects` (
  `table_name`, `reason`, `content`, `content_hash`, `load_date`)
SELECT DISTINCT 'dim_date' AS `table_name`, r.`reason`, r.`content`,
  MD5(r.`content`) AS `content_hash`, CAST('2025-02-28 23:00:00' AS DATETIME(6)) AS `load_date`
FROM `_vf_rejected` AS r
WHERE NOT EXISTS(
  SELECT 1
  FROM (
    SELECT `kept`.`table_name`, `kept`.`reason`, `kept`.`content_hash`,
      CRC32(CONCAT_WS('|',
        TRIM(TRAILING '0'
        FROM REPLACE(REPLACE(REPLACE(`kept`.`reason`, '.', '0'), ':', '0'), ' ', '0')),
        TRIM(TRAILING '0'
        FROM REPLACE(
          REPLACE(REPLACE(`kept`.`content_hash`, '.', '0'), ':', '0'), ' ', '0')))) AS _vf_probe
    FROM `main`.`vaultflow_rejects` AS `kept` LIMIT 18446744073709551614
  ) AS `kept`
  WHERE `kept`._vf_probe = CRC32(CONCAT_WS('|',
    TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(r.`reason`, '.', '0'), ':', '0'), ' ', '0')),
    TRIM(
      TRAILING '0' FROM REPLACE(REPLACE(REPLACE(MD5(r.`content`), '.', '0'), ':', '0'), ' ', '0'))))
    AND (`kept`.`table_name` = 'dim_date' AND `kept`.`reason` = r.`reason`
      AND `kept`.`content_hash` = MD5(r.`content`)) IS TRUE
);
COMMIT;

-- fact fact_sales, declared at shop/models/sales.hdm:153
BEGIN;

-- Read the source
CREATE TEMPORARY TABLE `_vf_source` AS
SELECT f.`order_no`, f.`line_no`, f.`quantity`, f.`amount`, f.`ordered_at`, f.`customer_no`,
  f.`product_code`
FROM (
  SELECT `order_no`, `line_no`, `quantity`, `amount`, `ordered_at`, `customer_no`, `product_code`
  FROM `main`.`feed_fact_sales`
) AS f;

-- Look up the keys of the dimensions
CREATE TEMPORARY TABLE `_vf_batch` AS
WITH `customer_key_many_versions` AS (
  SELECT DISTINCT d.`customer_no`, 1 AS _vf_is_version FROM `main`.`dim_customer` AS d
  WHERE d.`version` > 50
),
`customer_key_timeline` AS (
  SELECT m.`customer_no`, d.`date_from` AS _vf_at, 1 AS _vf_is_version
  FROM `main`.`dim_customer` AS d
  STRAIGHT_JOIN (
    SELECT m.*,
      CRC32(CONCAT_WS('|',
        TRIM(TRAILING '0'
        FROM REPLACE(
          REPLACE(REPLACE(m.`customer_no`, '.', '0'), ':', '0'), ' ', '0')))) AS _vf_probe
    FROM `customer_key_many_versions` AS m LIMIT 18446744073709551614
  ) AS m
    ON m._vf_probe = CRC32(CONCAT_WS('|',
      TRIM(TRAILING '0'
      FROM REPLACE(REPLACE(REPLACE(d.`customer_no`, '.', '0'), ':', '0'), ' ', '0'))))
      AND (d.`customer_no` = m.`customer_no`) IS TRUE
  UNION ALL
  SELECT DISTINCT m.`customer_no`,
    COALESCE(
      CAST(f.`ordered_at` AS DATETIME(6)), CAST('9999-12-31 23:59:59' AS DATETIME(6))) AS _vf_at,
    0 AS _vf_is_version
  FROM `_vf_source` AS f
  STRAIGHT_JOIN (
    SELECT m.*,
      CRC32(CONCAT_WS('|',
        TRIM(TRAILING '0'
        FROM REPLACE(
          REPLACE(REPLACE(m.`customer_no`, '.', '0'), ':', '0'), ' ', '0')))) AS _vf_probe
    FROM `customer_key_many_versions` AS m LIMIT 18446744073709551614
  ) AS m
    ON m._vf_probe = CRC32(CONCAT_WS('|',
      TRIM(TRAILING '0'
      FROM REPLACE(REPLACE(REPLACE(f.`customer_no`, '.', '0'), ':', '0'), ' ', '0'))))
      AND (f.`customer_no` = m.`customer_no`) IS TRUE
),
`customer_key_counted` AS (
  SELECT e.*,
    SUM(_vf_is_version) OVER (
      PARTITION BY `customer_no`
      ORDER BY _vf_at, _vf_is_version DESC
      ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) AS _vf_place
  FROM `customer_key_timeline` AS e
),
`customer_key_places` AS (
  SELECT `customer_no`, _vf_at,
    (CAST(COALESCE(GREATEST(_vf_place, 1), _vf_place, 1) AS DECIMAL(19,0)) DIV 1) AS _vf_place
  FROM `customer_key_counted` AS e
  WHERE _vf_is_version = 0
),
`customer_key_lookup` AS (
  SELECT _vf_windows._vf_window_0 AS `customer_no`, _vf_windows._vf_window_1 AS _vf_key,
    CASE WHEN _vf_windows._vf_window_2 > 1 THEN _vf_windows._vf_window_3 END AS _vf_from,
    CASE
      WHEN _vf_windows._vf_window_4 IS NOT NULL THEN _vf_windows._vf_window_2
      ELSE 0
    END AS _vf_place,
    COALESCE(LEAST(CASE
      WHEN _vf_windows._vf_window_5 <= CAST('2025-02-28 23:00:00' AS DATETIME(6))
        THEN _vf_windows._vf_window_5
    END,
      _vf_windows._vf_window_6),
      CASE
        WHEN _vf_windows._vf_window_5 <= CAST('2025-02-28 23:00:00' AS DATETIME(6))
          THEN _vf_windows._vf_window_5
      END,
      _vf_windows._vf_window_6) AS _vf_to
  FROM (
    SELECT d.`customer_no` AS _vf_window_0, d.`customer_key` AS _vf_window_1,
      ROW_NUMBER() OVER w1 AS _vf_window_2, d.`date_from` AS _vf_window_3,
      m._vf_is_version AS _vf_window_4, d.`date_to` AS _vf_window_5,
      LEAD(d.`date_from`) OVER w1 AS _vf_window_6
    FROM `main`.`dim_customer` AS d
    LEFT JOIN (
      SELECT m.*,
        CRC32(CONCAT_WS('|',
          TRIM(TRAILING '0'
          FROM REPLACE(
            REPLACE(REPLACE(m.`customer_no`, '.', '0'), ':', '0'), ' ', '0')))) AS _vf_probe
      FROM `customer_key_many_versions` AS m LIMIT 18446744073709551614
    ) AS m
      ON m._vf_probe = CRC32(CONCAT_WS('|',
        TRIM(TRAILING '0'
        FROM REPLACE(REPLACE(REPLACE(d.`customer_no`, '.', '0'), ':', '0'), ' ', '0'))))
        AND (d.`customer_no` = m.`customer_no`) IS TRUE
    WHERE d.`customer_no` IS NOT NULL
      AND EXISTS(
        SELECT 1
        FROM (
          SELECT f.*,
            CRC32(CONCAT_WS('|',
              TRIM(TRAILING '0'
              FROM REPLACE(
                REPLACE(REPLACE(f.`customer_no`, '.', '0'), ':', '0'), ' ', '0')))) AS _vf_probe
          FROM `_vf_source` AS f LIMIT 18446744073709551614
        ) AS f
        WHERE f._vf_probe = CRC32(CONCAT_WS('|',
          TRIM(TRAILING '0'
          FROM REPLACE(REPLACE(REPLACE(d.`customer_no`, '.', '0'), ':', '0'), ' ', '0'))))
          AND (f.`customer_no` = d.`customer_no`) IS TRUE
      )
    WINDOW w1 AS (PARTITION BY d.`customer_no` ORDER BY d.`date_from`, d.`version`)
  ) AS _vf_windows
),
`product_key_lookup` AS (
  SELECT d.`product_code`, d.`product_key` AS _vf_key,
    COUNT(*) OVER (PARTITION BY d.`product_code`) AS _vf_copies
  FROM `main`.`dim_product` AS d
  WHERE d.`product_code` IS NOT NULL
    AND EXISTS(
      SELECT 1
      FROM (
        SELECT f.*,
          CRC32(CONCAT_WS('|',
            TRIM(TRAILING '0'
            FROM REPLACE(
              REPLACE(REPLACE(f.`product_code`, '.', '0'), ':', '0'), ' ', '0')))) AS _vf_probe
        FROM `_vf_source` AS f LIMIT 18446744073709551614
      ) AS f
      WHERE f._vf_probe = CRC32(CONCAT_WS('|',
        TRIM(TRAILING '0'
        FROM REPLACE(REPLACE(REPLACE(d.`product_code`, '.', '0'), ':', '0'), ' ', '0'))))
        AND (f.`product_code` = d.`product_code`) IS TRUE
    )
)
SELECT (CAST(((YEAR(CAST(f.`ordered_at` AS DATETIME(6))) * 10000)
  + (MONTH(CAST(f.`ordered_at` AS DATETIME(6))) * 100))
  + DAY(CAST(f.`ordered_at` AS DATETIME(6))) AS DECIMAL(19,0)) DIV 1) AS `date_key`,
  COALESCE(d1._vf_key, (CAST(0 AS DECIMAL(19,0)) DIV 1)) AS `customer_key`,
  COALESCE(CASE
    WHEN d2._vf_copies > 1
      THEN (CAST(EXP(1000
        + CHAR_LENGTH((@vaultflow_failure := CONCAT(CONCAT('<vaultflow>',
          COALESCE(CONCAT(CONCAT(
            'dimension ''dim_product'' holds the member ''', CAST(d2.`product_code` AS CHAR)),
            ''' twice\nDelete one of the two rows.'),
            'a member is there twice')),
          '<vaultflow>')))) AS DECIMAL(19,0)) DIV 1)
    ELSE d2._vf_key
  END,
    (CAST(0 AS DECIMAL(19,0)) DIV 1)) AS `product_key`,
  f.`order_no`, f.`line_no`, f.`quantity`, CAST(f.`amount` AS DECIMAL(14,2)) AS `amount`
FROM `_vf_source` AS f
LEFT JOIN (
  SELECT `d1_place`.*,
    CRC32(CONCAT_WS('|',
      TRIM(TRAILING '0'
      FROM REPLACE(REPLACE(REPLACE(`d1_place`.`customer_no`, '.', '0'), ':', '0'), ' ', '0')),
      TRIM(TRAILING '0'
      FROM REPLACE(
        REPLACE(REPLACE(`d1_place`._vf_at, '.', '0'), ':', '0'), ' ', '0')))) AS _vf_probe
  FROM `customer_key_places` AS `d1_place` LIMIT 18446744073709551614
) AS `d1_place`
  ON `d1_place`._vf_probe = CRC32(CONCAT_WS('|',
    TRIM(
      TRAILING '0' FROM REPLACE(REPLACE(REPLACE(f.`customer_no`, '.', '0'), ':', '0'), ' ', '0')),
    TRIM(TRAILING '0'
    FROM REPLACE(REPLACE(REPLACE(COALESCE(
      CAST(f.`ordered_at` AS DATETIME(6)), CAST('9999-12-31 23:59:59' AS DATETIME(6))),
      '.', '0'),
      ':', '0'),
      ' ', '0'))))
    AND (f.`customer_no` = `d1_place`.`customer_no`
      AND `d1_place`._vf_at = COALESCE(
        CAST(f.`ordered_at` AS DATETIME(6)), CAST('9999-12-31 23:59:59' AS DATETIME(6)))) IS TRUE
LEFT JOIN (
  SELECT d1.*,
    CRC32(CONCAT_WS('|',
      TRIM(TRAILING '0'
      FROM REPLACE(REPLACE(REPLACE(d1.`customer_no`, '.', '0'), ':', '0'), ' ', '0')),
      TRIM(TRAILING '0'
      FROM REPLACE(REPLACE(REPLACE(d1._vf_place, '.', '0'), ':', '0'), ' ', '0')))) AS _vf_probe
  FROM `customer_key_lookup` AS d1 LIMIT 18446744073709551614
) AS d1
  ON d1._vf_probe = CRC32(CONCAT_WS('|',
    TRIM(
      TRAILING '0' FROM REPLACE(REPLACE(REPLACE(f.`customer_no`, '.', '0'), ':', '0'), ' ', '0')),
    TRIM(TRAILING '0'
    FROM REPLACE(
      REPLACE(REPLACE(COALESCE(`d1_place`._vf_place, 0), '.', '0'), ':', '0'), ' ', '0'))))
    AND (f.`customer_no` = d1.`customer_no` AND d1._vf_place = COALESCE(`d1_place`._vf_place, 0)
      AND (d1._vf_from IS NULL
        OR d1._vf_from <= COALESCE(
          CAST(f.`ordered_at` AS DATETIME(6)), CAST('9999-12-31 23:59:59' AS DATETIME(6))))
      AND (d1._vf_to IS NULL
        OR COALESCE(CAST(f.`ordered_at` AS DATETIME(6)),
          CAST('9999-12-31 23:59:59' AS DATETIME(6))) < d1._vf_to)) IS TRUE
LEFT JOIN (
  SELECT d2.*,
    CRC32(CONCAT_WS('|',
      TRIM(TRAILING '0'
      FROM REPLACE(
        REPLACE(REPLACE(d2.`product_code`, '.', '0'), ':', '0'), ' ', '0')))) AS _vf_probe
  FROM `product_key_lookup` AS d2 LIMIT 18446744073709551614
) AS d2
  ON d2._vf_probe = CRC32(CONCAT_WS('|',
    TRIM(
      TRAILING '0' FROM REPLACE(REPLACE(REPLACE(f.`product_code`, '.', '0'), ':', '0'), ' ', '0'))))
    AND (f.`product_code` = d2.`product_code`) IS TRUE;

-- Refuse an empty source; a row here fails the load
WITH `faults` AS (
  SELECT 0 AS `rows` WHERE NOT EXISTS(SELECT 1 FROM `_vf_batch`) LIMIT 18446744073709551614
)
SELECT * FROM `faults` LIMIT 5;

-- Find the rows that are not stored
CREATE TEMPORARY TABLE `_vf_new` AS
SELECT `date_key`, `customer_key`, `product_key`, `order_no`, `line_no`, `quantity`, `amount`
FROM `_vf_batch`
EXCEPT ALL
SELECT t.`date_key`, t.`customer_key`, t.`product_key`, t.`order_no`, t.`line_no`, t.`quantity`,
  t.`amount`
FROM `main`.`fact_sales` AS t;

-- Note whether the batch lacks a stored row
CREATE TEMPORARY TABLE `_vf_differs` AS
WITH `compared_rows` AS (SELECT t.`date_key` FROM `main`.`fact_sales` AS t),
`counts` AS (
  SELECT COUNT(*) - (SELECT COUNT(*) FROM `_vf_batch`) AS _vf_lost FROM `compared_rows` AS u
)
SELECT _vf_lost FROM `counts` AS n
WHERE (_vf_lost + (SELECT COUNT(*) FROM `_vf_new`)) > 0;

-- If it lacks none, insert the new rows (only if _vf_differs is empty)
INSERT INTO `main`.`fact_sales` (
  `date_key`, `customer_key`, `product_key`, `order_no`, `line_no`, `quantity`, `amount`)
SELECT `date_key`, `customer_key`, `product_key`, `order_no`, `line_no`, `quantity`, `amount`
FROM `_vf_new`;

-- Test 1: ask whether later steps are needed
SELECT 1
WHERE EXISTS(SELECT 1 FROM `_vf_batch`) AND (SELECT MAX(_vf_lost) FROM `_vf_differs`) >= 20;

-- Refuse to delete much of the table; a row here fails the load (only if test 1 returned a row)
WITH `counts` AS (
  SELECT (SELECT MAX(_vf_lost) FROM `_vf_differs`) AS `rows to delete`,
    (SELECT COUNT(*) FROM `main`.`fact_sales`) AS `of`
),
`faults` AS (
  SELECT n.`rows to delete`, n.`of` FROM `counts` AS n
  WHERE n.`rows to delete` >= 20 AND n.`rows to delete` > (n.`of` * 0.5) LIMIT 18446744073709551614
)
SELECT * FROM `faults` LIMIT 5;

-- Otherwise delete the rows that the batch replaces (this and the next 1 only if _vf_differs has
-- rows)
DELETE `t` FROM `main`.`fact_sales` AS t
WHERE TRUE;

-- Insert the batch in their place
INSERT INTO `main`.`fact_sales` (
  `date_key`, `customer_key`, `product_key`, `order_no`, `line_no`, `quantity`, `amount`)
SELECT `date_key`, `customer_key`, `product_key`, `order_no`, `line_no`, `quantity`, `amount`
FROM `_vf_batch`;

-- Run the table's tests
-- A test that fails then asks for its sample rows.
WITH `tested_rows` AS (
  SELECT t.`date_key`, t.`customer_key`, t.`product_key`, t.`order_no`, t.`line_no`, t.`quantity`,
    t.`amount`
  FROM `main`.`fact_sales` AS t
)
SELECT COUNT(*) AS _vf_rows FROM `tested_rows` AS f;
WITH _vf_tested_rows AS (
  SELECT t.`date_key`, t.`customer_key`, t.`product_key`, t.`order_no`, t.`line_no`, t.`quantity`,
    t.`amount`
  FROM `main`.`fact_sales` AS t
),
_vf_this AS (
  SELECT f.`date_key`, f.`customer_key`, f.`product_key`, f.`order_no`, f.`line_no`, f.`quantity`,
    f.`amount`
  FROM `_vf_tested_rows` AS f
),
_vf_users_query AS (SELECT * FROM _vf_this WHERE amount < 0)
SELECT q.*, COUNT(*) OVER () AS _vf_total FROM `_vf_users_query` AS q LIMIT 5;

-- Count the rows already stored
SELECT CASE
  WHEN NOT EXISTS(SELECT 1 FROM `_vf_differs`)
    THEN (SELECT COUNT(*) FROM `_vf_batch`) - (SELECT COUNT(*) FROM `_vf_new`)
END;

-- Count the rows unknown
SELECT COUNT(*) FROM `_vf_batch` AS b
WHERE b.`customer_key` IS NULL OR b.`customer_key` = (CAST(0 AS DECIMAL(19,0)) DIV 1)
  OR b.`product_key` IS NULL OR b.`product_key` = (CAST(0 AS DECIMAL(19,0)) DIV 1);

-- Count the rows unmatched, if any are unknown
SELECT (
  SELECT COUNT(CASE
    WHEN b.`customer_key` IS NULL OR b.`customer_key` = (CAST(0 AS DECIMAL(19,0)) DIV 1) THEN 1
  END)
    + COUNT(CASE
      WHEN b.`product_key` IS NULL OR b.`product_key` = (CAST(0 AS DECIMAL(19,0)) DIV 1) THEN 1
    END) AS `total`
  FROM `_vf_batch` AS b
)
  - (
    SELECT COUNT(CASE WHEN f.`customer_no` IS NULL THEN 1 END)
      + COUNT(CASE WHEN f.`product_code` IS NULL THEN 1 END) AS `total`
    FROM `_vf_source` AS f
  ) AS `unmatched`;
COMMIT;
