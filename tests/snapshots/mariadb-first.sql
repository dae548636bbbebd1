-- hub hub_customer, declared at shop/models/shop.hdv:7

BEGIN;

INSERT INTO `main`.`hub_customer` (`customer_hk`, `customer_no`, `record_source`, `load_date`)
SELECT
  CAST('00000000000000000000000000000000' AS CHAR) AS `customer_hk`,
  'UNKNOWN' AS `customer_no`,
  'UNKNOWN' AS `record_source`,
  CAST('2025-02-28 23:00:00' AS DATETIME(6)) AS `load_date`
WHERE
  NOT EXISTS(
    SELECT
      1
    FROM `main`.`hub_customer` AS `t`
    WHERE
      `t`.`customer_hk` = CAST('00000000000000000000000000000000' AS CHAR)
  );

CREATE TEMPORARY TABLE `_vf_new_1` AS
SELECT
  `f`.`customer_no`,
  CASE
    WHEN NOT CASE
      WHEN ASCII(`f`.`customer_no`) > 32
      THEN FALSE
      WHEN REGEXP_REPLACE(`f`.`customer_no`, '^[\\x00-\\x20]+|[\\x00-\\x20]+\\z', '') <> ''
      THEN FALSE
      ELSE TRUE
    END
    THEN MD5(
      CASE
        WHEN OCTET_LENGTH(`f`.`customer_no`) = CHAR_LENGTH(`f`.`customer_no`)
        AND ASCII(`f`.`customer_no`) > 32
        AND ASCII(RIGHT(`f`.`customer_no`, 1)) > 32
        THEN UPPER(`f`.`customer_no`)
        WHEN `f`.`customer_no` <> ''
        THEN NULLIF(
          CAST(
            UPPER(
              REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(
                REGEXP_REPLACE(`f`.`customer_no`, '^[\\x00-\\x20]+|[\\x00-\\x20]+\\z', ''),
                'ß', 'SS'), 'ŉ', 'ʼN'), 'ǰ', 'J̌'), 'ΐ', 'Ϊ́'), 'ΰ', 'Ϋ́'), 'և', 'ԵՒ'), 'ẖ', 'H̱'), 'ẗ', 'T̈'), 'ẘ', 'W̊'), 'ẙ', 'Y̊'), 'ẚ', 'Aʾ'), 'ὐ', 'Υ̓'), 'ὒ', 'Υ̓̀'), 'ὔ', 'Υ̓́'), 'ὖ', 'Υ̓͂'), 'ᾀ', 'ἈΙ'), 'ᾁ', 'ἉΙ'), 'ᾂ', 'ἊΙ'), 'ᾃ', 'ἋΙ'), 'ᾄ', 'ἌΙ'), 'ᾅ', 'ἍΙ'), 'ᾆ', 'ἎΙ'), 'ᾇ', 'ἏΙ'), 'ᾈ', 'ἈΙ'), 'ᾉ', 'ἉΙ'), 'ᾊ', 'ἊΙ'), 'ᾋ', 'ἋΙ'), 'ᾌ', 'ἌΙ'), 'ᾍ', 'ἍΙ'), 'ᾎ', 'ἎΙ'), 'ᾏ', 'ἏΙ'), 'ᾐ', 'ἨΙ'), 'ᾑ', 'ἩΙ'), 'ᾒ', 'ἪΙ'), 'ᾓ', 'ἫΙ'), 'ᾔ', 'ἬΙ'), 'ᾕ', 'ἭΙ'), 'ᾖ', 'ἮΙ'), 'ᾗ', 'ἯΙ'), 'ᾘ', 'ἨΙ'), 'ᾙ', 'ἩΙ'), 'ᾚ', 'ἪΙ'), 'ᾛ', 'ἫΙ'), 'ᾜ', 'ἬΙ'), 'ᾝ', 'ἭΙ'), 'ᾞ', 'ἮΙ'), 'ᾟ', 'ἯΙ'), 'ᾠ', 'ὨΙ'), 'ᾡ', 'ὩΙ'), 'ᾢ', 'ὪΙ'), 'ᾣ', 'ὫΙ'), 'ᾤ', 'ὬΙ'), 'ᾥ', 'ὭΙ'), 'ᾦ', 'ὮΙ'), 'ᾧ', 'ὯΙ'), 'ᾨ', 'ὨΙ'), 'ᾩ', 'ὩΙ'), 'ᾪ', 'ὪΙ'), 'ᾫ', 'ὫΙ'), 'ᾬ', 'ὬΙ'), 'ᾭ', 'ὭΙ'), 'ᾮ', 'ὮΙ'), 'ᾯ', 'ὯΙ'), 'ᾲ', 'ᾺΙ'), 'ᾳ', 'ΑΙ'), 'ᾴ', 'ΆΙ'), 'ᾶ', 'Α͂'), 'ᾷ', 'Α͂Ι'), 'ᾼ', 'ΑΙ'), 'ῂ', 'ῊΙ'), 'ῃ', 'ΗΙ'), 'ῄ', 'ΉΙ'), 'ῆ', 'Η͂'), 'ῇ', 'Η͂Ι'), 'ῌ', 'ΗΙ'), 'ῒ', 'Ϊ̀'), 'ΐ', 'Ϊ́'), 'ῖ', 'Ι͂'), 'ῗ', 'Ϊ͂'), 'ῢ', 'Ϋ̀'), 'ΰ', 'Ϋ́'), 'ῤ', 'Ρ̓'), 'ῦ', 'Υ͂'), 'ῧ', 'Ϋ͂'), 'ῲ', 'ῺΙ'), 'ῳ', 'ΩΙ'), 'ῴ', 'ΏΙ'), 'ῶ', 'Ω͂'), 'ῷ', 'Ω͂Ι'), 'ῼ', 'ΩΙ'), 'ﬀ', 'FF'), 'ﬁ', 'FI'), 'ﬂ', 'FL'), 'ﬃ', 'FFI'), 'ﬄ', 'FFL'), 'ﬅ', 'ST'), 'ﬆ', 'ST'), 'ﬓ', 'ՄՆ'), 'ﬔ', 'ՄԵ'), 'ﬕ', 'ՄԻ'), 'ﬖ', 'ՎՆ'), 'ﬗ', 'ՄԽ'
              ) COLLATE utf8mb4_uca1400_as_cs
            ) AS CHAR
          ),
          ''
        )
        ELSE '^^'
      END
    )
  END AS `_vf_hash`
FROM (
  SELECT
    `customer_no`,
    `customer_name`,
    `segment`,
    `changed_at`
  FROM `main`.`feed_customers`
) AS `f`;

-- Only if this returns a row: SELECT 1 FROM `_vf_new_1` LIMIT 1
CREATE TEMPORARY TABLE `_vf_new_1_rejected` AS
SELECT
  CAST('NULL key' AS CHAR) AS `reason`,
  CAST(JSON_OBJECT('customer_no', `_vf_row`.`customer_no`) AS CHAR) AS `content`
FROM (
  SELECT
    `f`.`customer_no`
  FROM `_vf_new_1` AS `f`
  WHERE
    `f`.`_vf_hash` IS NULL
) AS `_vf_row`;

-- Only if this returns a row: SELECT 1 FROM `_vf_new_1_rejected` LIMIT 1
INSERT INTO `main`.`vaultflow_rejects` (`table_name`, `reason`, `content`, `content_hash`, `load_date`)
SELECT DISTINCT
  'hub_customer' AS `table_name`,
  `r`.`reason`,
  `r`.`content`,
  MD5(`r`.`content`) AS `content_hash`,
  CAST('2025-02-28 23:00:00' AS DATETIME(6)) AS `load_date`
FROM `_vf_new_1_rejected` AS `r`
WHERE
  NOT EXISTS(
    SELECT
      1
    FROM (
      SELECT
        `kept`.`table_name`,
        `kept`.`reason`,
        `kept`.`content_hash`,
        CRC32(
          CONCAT_WS(
            '|',
            TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(`kept`.`reason`, '.', '0'), ':', '0'), ' ', '0')),
            TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(`kept`.`content_hash`, '.', '0'), ':', '0'), ' ', '0'))
          )
        ) AS `_vf_probe`
      FROM `main`.`vaultflow_rejects` AS `kept`
      LIMIT 18446744073709551614
    ) AS `kept`
    WHERE
      `kept`.`_vf_probe` = CRC32(
        CONCAT_WS(
          '|',
          TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(`r`.`reason`, '.', '0'), ':', '0'), ' ', '0')),
          TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(MD5(`r`.`content`), '.', '0'), ':', '0'), ' ', '0'))
        )
      )
      AND (
        `kept`.`table_name` = 'hub_customer'
        AND `kept`.`reason` = `r`.`reason`
        AND `kept`.`content_hash` = MD5(`r`.`content`)
      ) IS TRUE
  );

-- Only if this returns a row: SELECT 1 FROM `_vf_new_1` LIMIT 1
CREATE TEMPORARY TABLE `_vf_new_1_crowded__vf_hash` AS
SELECT
  `_vf_mark`
FROM (
  SELECT
    `f`.`_vf_hash` AS `_vf_mark`
  FROM `_vf_new_1` AS `f`
  WHERE
    NOT (
      `f`.`_vf_hash` IS NULL
    )
) AS `v`
GROUP BY
  `_vf_mark`
HAVING
  COUNT(*) > 1;

-- Only if this returns a row: SELECT 1 FROM `_vf_new_1` LIMIT 1
INSERT INTO `main`.`hub_customer` (`customer_hk`, `customer_no`, `record_source`, `load_date`)
SELECT
  `f`.`_vf_hash` AS `customer_hk`,
  `f`.`customer_no`,
  CAST('shop.customers' AS CHAR) AS `record_source`,
  CAST('2025-02-28 23:00:00' AS DATETIME(6)) AS `load_date`
FROM `_vf_new_1` AS `f`
WHERE
  NOT (
    `f`.`_vf_hash` IS NULL
  )
  AND NOT EXISTS(
    SELECT
      1
    FROM (
      SELECT
        `t`.`customer_hk`,
        CRC32(
          CONCAT_WS(
            '|',
            TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(`t`.`customer_hk`, '.', '0'), ':', '0'), ' ', '0'))
          )
        ) AS `_vf_probe`
      FROM `main`.`hub_customer` AS `t`
      LIMIT 18446744073709551614
    ) AS `t`
    WHERE
      `t`.`_vf_probe` = CRC32(
        CONCAT_WS(
          '|',
          TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(`f`.`_vf_hash`, '.', '0'), ':', '0'), ' ', '0'))
        )
      )
      AND (
        `t`.`customer_hk` = `f`.`_vf_hash`
      ) IS TRUE
  )
  AND NOT EXISTS(
    SELECT
      1
    FROM (
      SELECT
        `c`.*,
        CRC32(
          CONCAT_WS(
            '|',
            TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(`c`.`_vf_mark`, '.', '0'), ':', '0'), ' ', '0'))
          )
        ) AS `_vf_probe`
      FROM `_vf_new_1_crowded__vf_hash` AS `c`
      LIMIT 18446744073709551614
    ) AS `c`
    WHERE
      `c`.`_vf_probe` = CRC32(
        CONCAT_WS(
          '|',
          TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(`f`.`_vf_hash`, '.', '0'), ':', '0'), ' ', '0'))
        )
      )
      AND (
        `c`.`_vf_mark` = `f`.`_vf_hash`
      ) IS TRUE
  );

-- Only if this returns a row: SELECT 1 FROM `_vf_new_1_crowded__vf_hash` LIMIT 1
INSERT INTO `main`.`hub_customer` (`customer_hk`, `customer_no`, `record_source`, `load_date`)
SELECT
  `f`.`_vf_hash` AS `customer_hk`,
  `f`.`customer_no`,
  CAST('shop.customers' AS CHAR) AS `record_source`,
  CAST('2025-02-28 23:00:00' AS DATETIME(6)) AS `load_date`
FROM (
  SELECT
    `f`.*,
    ROW_NUMBER() OVER (PARTITION BY `f`.`_vf_hash` ORDER BY `f`.`customer_no` IS NULL, `f`.`customer_no`) AS `_vf_rank`
  FROM `_vf_new_1` AS `f`
  WHERE
    NOT (
      `f`.`_vf_hash` IS NULL
    )
    AND NOT EXISTS(
      SELECT
        1
      FROM (
        SELECT
          `t`.`customer_hk`,
          CRC32(
            CONCAT_WS(
              '|',
              TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(`t`.`customer_hk`, '.', '0'), ':', '0'), ' ', '0'))
            )
          ) AS `_vf_probe`
        FROM `main`.`hub_customer` AS `t`
        LIMIT 18446744073709551614
      ) AS `t`
      WHERE
        `t`.`_vf_probe` = CRC32(
          CONCAT_WS(
            '|',
            TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(`f`.`_vf_hash`, '.', '0'), ':', '0'), ' ', '0'))
          )
        )
        AND (
          `t`.`customer_hk` = `f`.`_vf_hash`
        ) IS TRUE
    )
    AND EXISTS(
      SELECT
        1
      FROM (
        SELECT
          `c`.*,
          CRC32(
            CONCAT_WS(
              '|',
              TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(`c`.`_vf_mark`, '.', '0'), ':', '0'), ' ', '0'))
            )
          ) AS `_vf_probe`
        FROM `_vf_new_1_crowded__vf_hash` AS `c`
        LIMIT 18446744073709551614
      ) AS `c`
      WHERE
        `c`.`_vf_probe` = CRC32(
          CONCAT_WS(
            '|',
            TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(`f`.`_vf_hash`, '.', '0'), ':', '0'), ' ', '0'))
          )
        )
        AND (
          `c`.`_vf_mark` = `f`.`_vf_hash`
        ) IS TRUE
    )
) AS `f`
WHERE
  `_vf_rank` = 1;

CREATE TEMPORARY TABLE `_vf_new_2` AS
SELECT
  `f`.`customer_no`,
  CASE
    WHEN NOT CASE
      WHEN ASCII(`f`.`customer_no`) > 32
      THEN FALSE
      WHEN REGEXP_REPLACE(`f`.`customer_no`, '^[\\x00-\\x20]+|[\\x00-\\x20]+\\z', '') <> ''
      THEN FALSE
      ELSE TRUE
    END
    THEN MD5(
      CASE
        WHEN OCTET_LENGTH(`f`.`customer_no`) = CHAR_LENGTH(`f`.`customer_no`)
        AND ASCII(`f`.`customer_no`) > 32
        AND ASCII(RIGHT(`f`.`customer_no`, 1)) > 32
        THEN UPPER(`f`.`customer_no`)
        WHEN `f`.`customer_no` <> ''
        THEN NULLIF(
          CAST(
            UPPER(
              REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(
                REGEXP_REPLACE(`f`.`customer_no`, '^[\\x00-\\x20]+|[\\x00-\\x20]+\\z', ''),
                'ß', 'SS'), 'ŉ', 'ʼN'), 'ǰ', 'J̌'), 'ΐ', 'Ϊ́'), 'ΰ', 'Ϋ́'), 'և', 'ԵՒ'), 'ẖ', 'H̱'), 'ẗ', 'T̈'), 'ẘ', 'W̊'), 'ẙ', 'Y̊'), 'ẚ', 'Aʾ'), 'ὐ', 'Υ̓'), 'ὒ', 'Υ̓̀'), 'ὔ', 'Υ̓́'), 'ὖ', 'Υ̓͂'), 'ᾀ', 'ἈΙ'), 'ᾁ', 'ἉΙ'), 'ᾂ', 'ἊΙ'), 'ᾃ', 'ἋΙ'), 'ᾄ', 'ἌΙ'), 'ᾅ', 'ἍΙ'), 'ᾆ', 'ἎΙ'), 'ᾇ', 'ἏΙ'), 'ᾈ', 'ἈΙ'), 'ᾉ', 'ἉΙ'), 'ᾊ', 'ἊΙ'), 'ᾋ', 'ἋΙ'), 'ᾌ', 'ἌΙ'), 'ᾍ', 'ἍΙ'), 'ᾎ', 'ἎΙ'), 'ᾏ', 'ἏΙ'), 'ᾐ', 'ἨΙ'), 'ᾑ', 'ἩΙ'), 'ᾒ', 'ἪΙ'), 'ᾓ', 'ἫΙ'), 'ᾔ', 'ἬΙ'), 'ᾕ', 'ἭΙ'), 'ᾖ', 'ἮΙ'), 'ᾗ', 'ἯΙ'), 'ᾘ', 'ἨΙ'), 'ᾙ', 'ἩΙ'), 'ᾚ', 'ἪΙ'), 'ᾛ', 'ἫΙ'), 'ᾜ', 'ἬΙ'), 'ᾝ', 'ἭΙ'), 'ᾞ', 'ἮΙ'), 'ᾟ', 'ἯΙ'), 'ᾠ', 'ὨΙ'), 'ᾡ', 'ὩΙ'), 'ᾢ', 'ὪΙ'), 'ᾣ', 'ὫΙ'), 'ᾤ', 'ὬΙ'), 'ᾥ', 'ὭΙ'), 'ᾦ', 'ὮΙ'), 'ᾧ', 'ὯΙ'), 'ᾨ', 'ὨΙ'), 'ᾩ', 'ὩΙ'), 'ᾪ', 'ὪΙ'), 'ᾫ', 'ὫΙ'), 'ᾬ', 'ὬΙ'), 'ᾭ', 'ὭΙ'), 'ᾮ', 'ὮΙ'), 'ᾯ', 'ὯΙ'), 'ᾲ', 'ᾺΙ'), 'ᾳ', 'ΑΙ'), 'ᾴ', 'ΆΙ'), 'ᾶ', 'Α͂'), 'ᾷ', 'Α͂Ι'), 'ᾼ', 'ΑΙ'), 'ῂ', 'ῊΙ'), 'ῃ', 'ΗΙ'), 'ῄ', 'ΉΙ'), 'ῆ', 'Η͂'), 'ῇ', 'Η͂Ι'), 'ῌ', 'ΗΙ'), 'ῒ', 'Ϊ̀'), 'ΐ', 'Ϊ́'), 'ῖ', 'Ι͂'), 'ῗ', 'Ϊ͂'), 'ῢ', 'Ϋ̀'), 'ΰ', 'Ϋ́'), 'ῤ', 'Ρ̓'), 'ῦ', 'Υ͂'), 'ῧ', 'Ϋ͂'), 'ῲ', 'ῺΙ'), 'ῳ', 'ΩΙ'), 'ῴ', 'ΏΙ'), 'ῶ', 'Ω͂'), 'ῷ', 'Ω͂Ι'), 'ῼ', 'ΩΙ'), 'ﬀ', 'FF'), 'ﬁ', 'FI'), 'ﬂ', 'FL'), 'ﬃ', 'FFI'), 'ﬄ', 'FFL'), 'ﬅ', 'ST'), 'ﬆ', 'ST'), 'ﬓ', 'ՄՆ'), 'ﬔ', 'ՄԵ'), 'ﬕ', 'ՄԻ'), 'ﬖ', 'ՎՆ'), 'ﬗ', 'ՄԽ'
              ) COLLATE utf8mb4_uca1400_as_cs
            ) AS CHAR
          ),
          ''
        )
        ELSE '^^'
      END
    )
  END AS `_vf_hash`
FROM (
  SELECT
    `customer_no`,
    `city`,
    `country`,
    `changed_at`
  FROM `main`.`feed_addresses`
) AS `f`;

-- Only if this returns a row: SELECT 1 FROM `_vf_new_2` LIMIT 1
CREATE TEMPORARY TABLE `_vf_new_2_rejected` AS
SELECT
  CAST('NULL key' AS CHAR) AS `reason`,
  CAST(JSON_OBJECT('customer_no', `_vf_row`.`customer_no`) AS CHAR) AS `content`
FROM (
  SELECT
    `f`.`customer_no`
  FROM `_vf_new_2` AS `f`
  WHERE
    `f`.`_vf_hash` IS NULL
) AS `_vf_row`;

-- Only if this returns a row: SELECT 1 FROM `_vf_new_2_rejected` LIMIT 1
INSERT INTO `main`.`vaultflow_rejects` (`table_name`, `reason`, `content`, `content_hash`, `load_date`)
SELECT DISTINCT
  'hub_customer' AS `table_name`,
  `r`.`reason`,
  `r`.`content`,
  MD5(`r`.`content`) AS `content_hash`,
  CAST('2025-02-28 23:00:00' AS DATETIME(6)) AS `load_date`
FROM `_vf_new_2_rejected` AS `r`
WHERE
  NOT EXISTS(
    SELECT
      1
    FROM (
      SELECT
        `kept`.`table_name`,
        `kept`.`reason`,
        `kept`.`content_hash`,
        CRC32(
          CONCAT_WS(
            '|',
            TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(`kept`.`reason`, '.', '0'), ':', '0'), ' ', '0')),
            TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(`kept`.`content_hash`, '.', '0'), ':', '0'), ' ', '0'))
          )
        ) AS `_vf_probe`
      FROM `main`.`vaultflow_rejects` AS `kept`
      LIMIT 18446744073709551614
    ) AS `kept`
    WHERE
      `kept`.`_vf_probe` = CRC32(
        CONCAT_WS(
          '|',
          TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(`r`.`reason`, '.', '0'), ':', '0'), ' ', '0')),
          TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(MD5(`r`.`content`), '.', '0'), ':', '0'), ' ', '0'))
        )
      )
      AND (
        `kept`.`table_name` = 'hub_customer'
        AND `kept`.`reason` = `r`.`reason`
        AND `kept`.`content_hash` = MD5(`r`.`content`)
      ) IS TRUE
  );

-- Only if this returns a row: SELECT 1 FROM `_vf_new_2` LIMIT 1
CREATE TEMPORARY TABLE `_vf_new_2_crowded__vf_hash` AS
SELECT
  `_vf_mark`
FROM (
  SELECT
    `f`.`_vf_hash` AS `_vf_mark`
  FROM `_vf_new_2` AS `f`
  WHERE
    NOT (
      `f`.`_vf_hash` IS NULL
    )
) AS `v`
GROUP BY
  `_vf_mark`
HAVING
  COUNT(*) > 1;

-- Only if this returns a row: SELECT 1 FROM `_vf_new_2` LIMIT 1
INSERT INTO `main`.`hub_customer` (`customer_hk`, `customer_no`, `record_source`, `load_date`)
SELECT
  `f`.`_vf_hash` AS `customer_hk`,
  `f`.`customer_no`,
  CAST('shop.addresses' AS CHAR) AS `record_source`,
  CAST('2025-02-28 23:00:00' AS DATETIME(6)) AS `load_date`
FROM `_vf_new_2` AS `f`
WHERE
  NOT (
    `f`.`_vf_hash` IS NULL
  )
  AND NOT EXISTS(
    SELECT
      1
    FROM (
      SELECT
        `t`.`customer_hk`,
        CRC32(
          CONCAT_WS(
            '|',
            TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(`t`.`customer_hk`, '.', '0'), ':', '0'), ' ', '0'))
          )
        ) AS `_vf_probe`
      FROM `main`.`hub_customer` AS `t`
      LIMIT 18446744073709551614
    ) AS `t`
    WHERE
      `t`.`_vf_probe` = CRC32(
        CONCAT_WS(
          '|',
          TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(`f`.`_vf_hash`, '.', '0'), ':', '0'), ' ', '0'))
        )
      )
      AND (
        `t`.`customer_hk` = `f`.`_vf_hash`
      ) IS TRUE
  )
  AND NOT EXISTS(
    SELECT
      1
    FROM (
      SELECT
        `c`.*,
        CRC32(
          CONCAT_WS(
            '|',
            TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(`c`.`_vf_mark`, '.', '0'), ':', '0'), ' ', '0'))
          )
        ) AS `_vf_probe`
      FROM `_vf_new_2_crowded__vf_hash` AS `c`
      LIMIT 18446744073709551614
    ) AS `c`
    WHERE
      `c`.`_vf_probe` = CRC32(
        CONCAT_WS(
          '|',
          TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(`f`.`_vf_hash`, '.', '0'), ':', '0'), ' ', '0'))
        )
      )
      AND (
        `c`.`_vf_mark` = `f`.`_vf_hash`
      ) IS TRUE
  );

-- Only if this returns a row: SELECT 1 FROM `_vf_new_2_crowded__vf_hash` LIMIT 1
INSERT INTO `main`.`hub_customer` (`customer_hk`, `customer_no`, `record_source`, `load_date`)
SELECT
  `f`.`_vf_hash` AS `customer_hk`,
  `f`.`customer_no`,
  CAST('shop.addresses' AS CHAR) AS `record_source`,
  CAST('2025-02-28 23:00:00' AS DATETIME(6)) AS `load_date`
FROM (
  SELECT
    `f`.*,
    ROW_NUMBER() OVER (PARTITION BY `f`.`_vf_hash` ORDER BY `f`.`customer_no` IS NULL, `f`.`customer_no`) AS `_vf_rank`
  FROM `_vf_new_2` AS `f`
  WHERE
    NOT (
      `f`.`_vf_hash` IS NULL
    )
    AND NOT EXISTS(
      SELECT
        1
      FROM (
        SELECT
          `t`.`customer_hk`,
          CRC32(
            CONCAT_WS(
              '|',
              TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(`t`.`customer_hk`, '.', '0'), ':', '0'), ' ', '0'))
            )
          ) AS `_vf_probe`
        FROM `main`.`hub_customer` AS `t`
        LIMIT 18446744073709551614
      ) AS `t`
      WHERE
        `t`.`_vf_probe` = CRC32(
          CONCAT_WS(
            '|',
            TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(`f`.`_vf_hash`, '.', '0'), ':', '0'), ' ', '0'))
          )
        )
        AND (
          `t`.`customer_hk` = `f`.`_vf_hash`
        ) IS TRUE
    )
    AND EXISTS(
      SELECT
        1
      FROM (
        SELECT
          `c`.*,
          CRC32(
            CONCAT_WS(
              '|',
              TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(`c`.`_vf_mark`, '.', '0'), ':', '0'), ' ', '0'))
            )
          ) AS `_vf_probe`
        FROM `_vf_new_2_crowded__vf_hash` AS `c`
        LIMIT 18446744073709551614
      ) AS `c`
      WHERE
        `c`.`_vf_probe` = CRC32(
          CONCAT_WS(
            '|',
            TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(`f`.`_vf_hash`, '.', '0'), ':', '0'), ' ', '0'))
          )
        )
        AND (
          `c`.`_vf_mark` = `f`.`_vf_hash`
        ) IS TRUE
    )
) AS `f`
WHERE
  `_vf_rank` = 1;

-- Rows read
SELECT
  (
    SELECT
      COUNT(*)
    FROM (
      SELECT
        `customer_no`,
        `customer_name`,
        `segment`,
        `changed_at`
      FROM `main`.`feed_customers`
    ) AS `f`
  ) + (
    SELECT
      COUNT(*)
    FROM (
      SELECT
        `customer_no`,
        `city`,
        `country`,
        `changed_at`
      FROM `main`.`feed_addresses`
    ) AS `f`
  );

COMMIT;

-- hub hub_order, declared at shop/models/shop.hdv:33

BEGIN;

INSERT INTO `main`.`hub_order` (`order_hk`, `order_no`, `record_source`, `load_date`)
SELECT
  CAST('00000000000000000000000000000000' AS CHAR) AS `order_hk`,
  'UNKNOWN' AS `order_no`,
  'UNKNOWN' AS `record_source`,
  CAST('2025-02-28 23:00:00' AS DATETIME(6)) AS `load_date`
WHERE
  NOT EXISTS(
    SELECT
      1
    FROM `main`.`hub_order` AS `t`
    WHERE
      `t`.`order_hk` = CAST('00000000000000000000000000000000' AS CHAR)
  );

CREATE TEMPORARY TABLE `_vf_new_1` AS
SELECT
  `f`.`order_no`,
  CASE
    WHEN NOT CASE
      WHEN ASCII(`f`.`order_no`) > 32
      THEN FALSE
      WHEN REGEXP_REPLACE(`f`.`order_no`, '^[\\x00-\\x20]+|[\\x00-\\x20]+\\z', '') <> ''
      THEN FALSE
      ELSE TRUE
    END
    THEN MD5(
      CASE
        WHEN OCTET_LENGTH(`f`.`order_no`) = CHAR_LENGTH(`f`.`order_no`)
        AND ASCII(`f`.`order_no`) > 32
        AND ASCII(RIGHT(`f`.`order_no`, 1)) > 32
        THEN UPPER(`f`.`order_no`)
        WHEN `f`.`order_no` <> ''
        THEN NULLIF(
          CAST(
            UPPER(
              REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(
                REGEXP_REPLACE(`f`.`order_no`, '^[\\x00-\\x20]+|[\\x00-\\x20]+\\z', ''),
                'ß', 'SS'), 'ŉ', 'ʼN'), 'ǰ', 'J̌'), 'ΐ', 'Ϊ́'), 'ΰ', 'Ϋ́'), 'և', 'ԵՒ'), 'ẖ', 'H̱'), 'ẗ', 'T̈'), 'ẘ', 'W̊'), 'ẙ', 'Y̊'), 'ẚ', 'Aʾ'), 'ὐ', 'Υ̓'), 'ὒ', 'Υ̓̀'), 'ὔ', 'Υ̓́'), 'ὖ', 'Υ̓͂'), 'ᾀ', 'ἈΙ'), 'ᾁ', 'ἉΙ'), 'ᾂ', 'ἊΙ'), 'ᾃ', 'ἋΙ'), 'ᾄ', 'ἌΙ'), 'ᾅ', 'ἍΙ'), 'ᾆ', 'ἎΙ'), 'ᾇ', 'ἏΙ'), 'ᾈ', 'ἈΙ'), 'ᾉ', 'ἉΙ'), 'ᾊ', 'ἊΙ'), 'ᾋ', 'ἋΙ'), 'ᾌ', 'ἌΙ'), 'ᾍ', 'ἍΙ'), 'ᾎ', 'ἎΙ'), 'ᾏ', 'ἏΙ'), 'ᾐ', 'ἨΙ'), 'ᾑ', 'ἩΙ'), 'ᾒ', 'ἪΙ'), 'ᾓ', 'ἫΙ'), 'ᾔ', 'ἬΙ'), 'ᾕ', 'ἭΙ'), 'ᾖ', 'ἮΙ'), 'ᾗ', 'ἯΙ'), 'ᾘ', 'ἨΙ'), 'ᾙ', 'ἩΙ'), 'ᾚ', 'ἪΙ'), 'ᾛ', 'ἫΙ'), 'ᾜ', 'ἬΙ'), 'ᾝ', 'ἭΙ'), 'ᾞ', 'ἮΙ'), 'ᾟ', 'ἯΙ'), 'ᾠ', 'ὨΙ'), 'ᾡ', 'ὩΙ'), 'ᾢ', 'ὪΙ'), 'ᾣ', 'ὫΙ'), 'ᾤ', 'ὬΙ'), 'ᾥ', 'ὭΙ'), 'ᾦ', 'ὮΙ'), 'ᾧ', 'ὯΙ'), 'ᾨ', 'ὨΙ'), 'ᾩ', 'ὩΙ'), 'ᾪ', 'ὪΙ'), 'ᾫ', 'ὫΙ'), 'ᾬ', 'ὬΙ'), 'ᾭ', 'ὭΙ'), 'ᾮ', 'ὮΙ'), 'ᾯ', 'ὯΙ'), 'ᾲ', 'ᾺΙ'), 'ᾳ', 'ΑΙ'), 'ᾴ', 'ΆΙ'), 'ᾶ', 'Α͂'), 'ᾷ', 'Α͂Ι'), 'ᾼ', 'ΑΙ'), 'ῂ', 'ῊΙ'), 'ῃ', 'ΗΙ'), 'ῄ', 'ΉΙ'), 'ῆ', 'Η͂'), 'ῇ', 'Η͂Ι'), 'ῌ', 'ΗΙ'), 'ῒ', 'Ϊ̀'), 'ΐ', 'Ϊ́'), 'ῖ', 'Ι͂'), 'ῗ', 'Ϊ͂'), 'ῢ', 'Ϋ̀'), 'ΰ', 'Ϋ́'), 'ῤ', 'Ρ̓'), 'ῦ', 'Υ͂'), 'ῧ', 'Ϋ͂'), 'ῲ', 'ῺΙ'), 'ῳ', 'ΩΙ'), 'ῴ', 'ΏΙ'), 'ῶ', 'Ω͂'), 'ῷ', 'Ω͂Ι'), 'ῼ', 'ΩΙ'), 'ﬀ', 'FF'), 'ﬁ', 'FI'), 'ﬂ', 'FL'), 'ﬃ', 'FFI'), 'ﬄ', 'FFL'), 'ﬅ', 'ST'), 'ﬆ', 'ST'), 'ﬓ', 'ՄՆ'), 'ﬔ', 'ՄԵ'), 'ﬕ', 'ՄԻ'), 'ﬖ', 'ՎՆ'), 'ﬗ', 'ՄԽ'
              ) COLLATE utf8mb4_uca1400_as_cs
            ) AS CHAR
          ),
          ''
        )
        ELSE '^^'
      END
    )
  END AS `_vf_hash`
FROM (
  SELECT
    `order_no`,
    `customer_no`,
    `ordered_at`,
    `status`
  FROM `main`.`feed_orders`
) AS `f`;

-- Only if this returns a row: SELECT 1 FROM `_vf_new_1` LIMIT 1
CREATE TEMPORARY TABLE `_vf_new_1_rejected` AS
SELECT
  CAST('NULL key' AS CHAR) AS `reason`,
  CAST(JSON_OBJECT('order_no', `_vf_row`.`order_no`) AS CHAR) AS `content`
FROM (
  SELECT
    `f`.`order_no`
  FROM `_vf_new_1` AS `f`
  WHERE
    `f`.`_vf_hash` IS NULL
) AS `_vf_row`;

-- Only if this returns a row: SELECT 1 FROM `_vf_new_1_rejected` LIMIT 1
INSERT INTO `main`.`vaultflow_rejects` (`table_name`, `reason`, `content`, `content_hash`, `load_date`)
SELECT DISTINCT
  'hub_order' AS `table_name`,
  `r`.`reason`,
  `r`.`content`,
  MD5(`r`.`content`) AS `content_hash`,
  CAST('2025-02-28 23:00:00' AS DATETIME(6)) AS `load_date`
FROM `_vf_new_1_rejected` AS `r`
WHERE
  NOT EXISTS(
    SELECT
      1
    FROM (
      SELECT
        `kept`.`table_name`,
        `kept`.`reason`,
        `kept`.`content_hash`,
        CRC32(
          CONCAT_WS(
            '|',
            TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(`kept`.`reason`, '.', '0'), ':', '0'), ' ', '0')),
            TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(`kept`.`content_hash`, '.', '0'), ':', '0'), ' ', '0'))
          )
        ) AS `_vf_probe`
      FROM `main`.`vaultflow_rejects` AS `kept`
      LIMIT 18446744073709551614
    ) AS `kept`
    WHERE
      `kept`.`_vf_probe` = CRC32(
        CONCAT_WS(
          '|',
          TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(`r`.`reason`, '.', '0'), ':', '0'), ' ', '0')),
          TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(MD5(`r`.`content`), '.', '0'), ':', '0'), ' ', '0'))
        )
      )
      AND (
        `kept`.`table_name` = 'hub_order'
        AND `kept`.`reason` = `r`.`reason`
        AND `kept`.`content_hash` = MD5(`r`.`content`)
      ) IS TRUE
  );

CREATE TEMPORARY TABLE `_vf_new_1_crowded__vf_hash` AS
SELECT
  `_vf_mark`
FROM (
  SELECT
    `f`.`_vf_hash` AS `_vf_mark`
  FROM `_vf_new_1` AS `f`
  WHERE
    NOT (
      `f`.`_vf_hash` IS NULL
    )
) AS `v`
GROUP BY
  `_vf_mark`
HAVING
  COUNT(*) > 1;

-- Only if this returns a row: SELECT 1 WHERE NOT EXISTS( SELECT 1 FROM `_vf_new_1_crowded__vf_hash` )
INSERT INTO `main`.`hub_order` (`order_hk`, `order_no`, `record_source`, `load_date`)
SELECT
  `f`.`_vf_hash` AS `order_hk`,
  `f`.`order_no`,
  CAST('shop.orders' AS CHAR) AS `record_source`,
  CAST('2025-02-28 23:00:00' AS DATETIME(6)) AS `load_date`
FROM `_vf_new_1` AS `f`
WHERE
  NOT (
    `f`.`_vf_hash` IS NULL
  )
  AND NOT (
    `f`.`_vf_hash` IN (CAST('00000000000000000000000000000000' AS CHAR))
  );

-- Only if this returns a row: SELECT 1 FROM `_vf_new_1_crowded__vf_hash` LIMIT 1
INSERT INTO `main`.`hub_order` (`order_hk`, `order_no`, `record_source`, `load_date`)
SELECT
  `f`.`_vf_hash` AS `order_hk`,
  `f`.`order_no`,
  CAST('shop.orders' AS CHAR) AS `record_source`,
  CAST('2025-02-28 23:00:00' AS DATETIME(6)) AS `load_date`
FROM `_vf_new_1` AS `f`
WHERE
  NOT (
    `f`.`_vf_hash` IS NULL
  )
  AND NOT (
    `f`.`_vf_hash` IN (CAST('00000000000000000000000000000000' AS CHAR))
  )
  AND NOT EXISTS(
    SELECT
      1
    FROM (
      SELECT
        `c`.*,
        CRC32(
          CONCAT_WS(
            '|',
            TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(`c`.`_vf_mark`, '.', '0'), ':', '0'), ' ', '0'))
          )
        ) AS `_vf_probe`
      FROM `_vf_new_1_crowded__vf_hash` AS `c`
      LIMIT 18446744073709551614
    ) AS `c`
    WHERE
      `c`.`_vf_probe` = CRC32(
        CONCAT_WS(
          '|',
          TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(`f`.`_vf_hash`, '.', '0'), ':', '0'), ' ', '0'))
        )
      )
      AND (
        `c`.`_vf_mark` = `f`.`_vf_hash`
      ) IS TRUE
  );

-- Only if this returns a row: SELECT 1 FROM `_vf_new_1_crowded__vf_hash` LIMIT 1
INSERT INTO `main`.`hub_order` (`order_hk`, `order_no`, `record_source`, `load_date`)
SELECT
  `f`.`_vf_hash` AS `order_hk`,
  `f`.`order_no`,
  CAST('shop.orders' AS CHAR) AS `record_source`,
  CAST('2025-02-28 23:00:00' AS DATETIME(6)) AS `load_date`
FROM (
  SELECT
    `f`.*,
    ROW_NUMBER() OVER (PARTITION BY `f`.`_vf_hash` ORDER BY `f`.`order_no` IS NULL, `f`.`order_no`) AS `_vf_rank`
  FROM `_vf_new_1` AS `f`
  WHERE
    NOT (
      `f`.`_vf_hash` IS NULL
    )
    AND NOT (
      `f`.`_vf_hash` IN (CAST('00000000000000000000000000000000' AS CHAR))
    )
    AND EXISTS(
      SELECT
        1
      FROM (
        SELECT
          `c`.*,
          CRC32(
            CONCAT_WS(
              '|',
              TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(`c`.`_vf_mark`, '.', '0'), ':', '0'), ' ', '0'))
            )
          ) AS `_vf_probe`
        FROM `_vf_new_1_crowded__vf_hash` AS `c`
        LIMIT 18446744073709551614
      ) AS `c`
      WHERE
        `c`.`_vf_probe` = CRC32(
          CONCAT_WS(
            '|',
            TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(`f`.`_vf_hash`, '.', '0'), ':', '0'), ' ', '0'))
          )
        )
        AND (
          `c`.`_vf_mark` = `f`.`_vf_hash`
        ) IS TRUE
    )
) AS `f`
WHERE
  `_vf_rank` = 1;

-- Rows read
SELECT
  (
    SELECT
      COUNT(*)
    FROM (
      SELECT
        `order_no`,
        `customer_no`,
        `ordered_at`,
        `status`
      FROM `main`.`feed_orders`
    ) AS `f`
  );

COMMIT;

-- hub hub_product, declared at shop/models/shop.hdv:51

BEGIN;

INSERT INTO `main`.`hub_product` (`product_hk`, `product_code`, `record_source`, `load_date`)
SELECT
  CAST('00000000000000000000000000000000' AS CHAR) AS `product_hk`,
  'UNKNOWN' AS `product_code`,
  'UNKNOWN' AS `record_source`,
  CAST('2025-02-28 23:00:00' AS DATETIME(6)) AS `load_date`
WHERE
  NOT EXISTS(
    SELECT
      1
    FROM `main`.`hub_product` AS `t`
    WHERE
      `t`.`product_hk` = CAST('00000000000000000000000000000000' AS CHAR)
  );

CREATE TEMPORARY TABLE `_vf_new_1` AS
SELECT
  `f`.`product_code`,
  CASE
    WHEN NOT CASE
      WHEN ASCII(`f`.`product_code`) > 32
      THEN FALSE
      WHEN REGEXP_REPLACE(`f`.`product_code`, '^[\\x00-\\x20]+|[\\x00-\\x20]+\\z', '') <> ''
      THEN FALSE
      ELSE TRUE
    END
    THEN MD5(
      CASE
        WHEN OCTET_LENGTH(`f`.`product_code`) = CHAR_LENGTH(`f`.`product_code`)
        AND ASCII(`f`.`product_code`) > 32
        AND ASCII(RIGHT(`f`.`product_code`, 1)) > 32
        THEN UPPER(`f`.`product_code`)
        WHEN `f`.`product_code` <> ''
        THEN NULLIF(
          CAST(
            UPPER(
              REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(
                REGEXP_REPLACE(`f`.`product_code`, '^[\\x00-\\x20]+|[\\x00-\\x20]+\\z', ''),
                'ß', 'SS'), 'ŉ', 'ʼN'), 'ǰ', 'J̌'), 'ΐ', 'Ϊ́'), 'ΰ', 'Ϋ́'), 'և', 'ԵՒ'), 'ẖ', 'H̱'), 'ẗ', 'T̈'), 'ẘ', 'W̊'), 'ẙ', 'Y̊'), 'ẚ', 'Aʾ'), 'ὐ', 'Υ̓'), 'ὒ', 'Υ̓̀'), 'ὔ', 'Υ̓́'), 'ὖ', 'Υ̓͂'), 'ᾀ', 'ἈΙ'), 'ᾁ', 'ἉΙ'), 'ᾂ', 'ἊΙ'), 'ᾃ', 'ἋΙ'), 'ᾄ', 'ἌΙ'), 'ᾅ', 'ἍΙ'), 'ᾆ', 'ἎΙ'), 'ᾇ', 'ἏΙ'), 'ᾈ', 'ἈΙ'), 'ᾉ', 'ἉΙ'), 'ᾊ', 'ἊΙ'), 'ᾋ', 'ἋΙ'), 'ᾌ', 'ἌΙ'), 'ᾍ', 'ἍΙ'), 'ᾎ', 'ἎΙ'), 'ᾏ', 'ἏΙ'), 'ᾐ', 'ἨΙ'), 'ᾑ', 'ἩΙ'), 'ᾒ', 'ἪΙ'), 'ᾓ', 'ἫΙ'), 'ᾔ', 'ἬΙ'), 'ᾕ', 'ἭΙ'), 'ᾖ', 'ἮΙ'), 'ᾗ', 'ἯΙ'), 'ᾘ', 'ἨΙ'), 'ᾙ', 'ἩΙ'), 'ᾚ', 'ἪΙ'), 'ᾛ', 'ἫΙ'), 'ᾜ', 'ἬΙ'), 'ᾝ', 'ἭΙ'), 'ᾞ', 'ἮΙ'), 'ᾟ', 'ἯΙ'), 'ᾠ', 'ὨΙ'), 'ᾡ', 'ὩΙ'), 'ᾢ', 'ὪΙ'), 'ᾣ', 'ὫΙ'), 'ᾤ', 'ὬΙ'), 'ᾥ', 'ὭΙ'), 'ᾦ', 'ὮΙ'), 'ᾧ', 'ὯΙ'), 'ᾨ', 'ὨΙ'), 'ᾩ', 'ὩΙ'), 'ᾪ', 'ὪΙ'), 'ᾫ', 'ὫΙ'), 'ᾬ', 'ὬΙ'), 'ᾭ', 'ὭΙ'), 'ᾮ', 'ὮΙ'), 'ᾯ', 'ὯΙ'), 'ᾲ', 'ᾺΙ'), 'ᾳ', 'ΑΙ'), 'ᾴ', 'ΆΙ'), 'ᾶ', 'Α͂'), 'ᾷ', 'Α͂Ι'), 'ᾼ', 'ΑΙ'), 'ῂ', 'ῊΙ'), 'ῃ', 'ΗΙ'), 'ῄ', 'ΉΙ'), 'ῆ', 'Η͂'), 'ῇ', 'Η͂Ι'), 'ῌ', 'ΗΙ'), 'ῒ', 'Ϊ̀'), 'ΐ', 'Ϊ́'), 'ῖ', 'Ι͂'), 'ῗ', 'Ϊ͂'), 'ῢ', 'Ϋ̀'), 'ΰ', 'Ϋ́'), 'ῤ', 'Ρ̓'), 'ῦ', 'Υ͂'), 'ῧ', 'Ϋ͂'), 'ῲ', 'ῺΙ'), 'ῳ', 'ΩΙ'), 'ῴ', 'ΏΙ'), 'ῶ', 'Ω͂'), 'ῷ', 'Ω͂Ι'), 'ῼ', 'ΩΙ'), 'ﬀ', 'FF'), 'ﬁ', 'FI'), 'ﬂ', 'FL'), 'ﬃ', 'FFI'), 'ﬄ', 'FFL'), 'ﬅ', 'ST'), 'ﬆ', 'ST'), 'ﬓ', 'ՄՆ'), 'ﬔ', 'ՄԵ'), 'ﬕ', 'ՄԻ'), 'ﬖ', 'ՎՆ'), 'ﬗ', 'ՄԽ'
              ) COLLATE utf8mb4_uca1400_as_cs
            ) AS CHAR
          ),
          ''
        )
        ELSE '^^'
      END
    )
  END AS `_vf_hash`
FROM (
  SELECT
    `product_code`,
    `product_name`,
    `category`,
    `list_price`,
    `_vf_file_order`
  FROM `main`.`feed_products`
) AS `f`;

-- Only if this returns a row: SELECT 1 FROM `_vf_new_1` LIMIT 1
CREATE TEMPORARY TABLE `_vf_new_1_rejected` AS
SELECT
  CAST('NULL key' AS CHAR) AS `reason`,
  CAST(JSON_OBJECT('product_code', `_vf_row`.`product_code`) AS CHAR) AS `content`
FROM (
  SELECT
    `f`.`product_code`
  FROM `_vf_new_1` AS `f`
  WHERE
    `f`.`_vf_hash` IS NULL
) AS `_vf_row`;

-- Only if this returns a row: SELECT 1 FROM `_vf_new_1_rejected` LIMIT 1
INSERT INTO `main`.`vaultflow_rejects` (`table_name`, `reason`, `content`, `content_hash`, `load_date`)
SELECT DISTINCT
  'hub_product' AS `table_name`,
  `r`.`reason`,
  `r`.`content`,
  MD5(`r`.`content`) AS `content_hash`,
  CAST('2025-02-28 23:00:00' AS DATETIME(6)) AS `load_date`
FROM `_vf_new_1_rejected` AS `r`
WHERE
  NOT EXISTS(
    SELECT
      1
    FROM (
      SELECT
        `kept`.`table_name`,
        `kept`.`reason`,
        `kept`.`content_hash`,
        CRC32(
          CONCAT_WS(
            '|',
            TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(`kept`.`reason`, '.', '0'), ':', '0'), ' ', '0')),
            TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(`kept`.`content_hash`, '.', '0'), ':', '0'), ' ', '0'))
          )
        ) AS `_vf_probe`
      FROM `main`.`vaultflow_rejects` AS `kept`
      LIMIT 18446744073709551614
    ) AS `kept`
    WHERE
      `kept`.`_vf_probe` = CRC32(
        CONCAT_WS(
          '|',
          TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(`r`.`reason`, '.', '0'), ':', '0'), ' ', '0')),
          TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(MD5(`r`.`content`), '.', '0'), ':', '0'), ' ', '0'))
        )
      )
      AND (
        `kept`.`table_name` = 'hub_product'
        AND `kept`.`reason` = `r`.`reason`
        AND `kept`.`content_hash` = MD5(`r`.`content`)
      ) IS TRUE
  );

CREATE TEMPORARY TABLE `_vf_new_1_crowded__vf_hash` AS
SELECT
  `_vf_mark`
FROM (
  SELECT
    `f`.`_vf_hash` AS `_vf_mark`
  FROM `_vf_new_1` AS `f`
  WHERE
    NOT (
      `f`.`_vf_hash` IS NULL
    )
) AS `v`
GROUP BY
  `_vf_mark`
HAVING
  COUNT(*) > 1;

-- Only if this returns a row: SELECT 1 WHERE NOT EXISTS( SELECT 1 FROM `_vf_new_1_crowded__vf_hash` )
INSERT INTO `main`.`hub_product` (`product_hk`, `product_code`, `record_source`, `load_date`)
SELECT
  `f`.`_vf_hash` AS `product_hk`,
  `f`.`product_code`,
  CAST('products.csv' AS CHAR) AS `record_source`,
  CAST('2025-02-28 23:00:00' AS DATETIME(6)) AS `load_date`
FROM `_vf_new_1` AS `f`
WHERE
  NOT (
    `f`.`_vf_hash` IS NULL
  )
  AND NOT (
    `f`.`_vf_hash` IN (CAST('00000000000000000000000000000000' AS CHAR))
  );

-- Only if this returns a row: SELECT 1 FROM `_vf_new_1_crowded__vf_hash` LIMIT 1
INSERT INTO `main`.`hub_product` (`product_hk`, `product_code`, `record_source`, `load_date`)
SELECT
  `f`.`_vf_hash` AS `product_hk`,
  `f`.`product_code`,
  CAST('products.csv' AS CHAR) AS `record_source`,
  CAST('2025-02-28 23:00:00' AS DATETIME(6)) AS `load_date`
FROM `_vf_new_1` AS `f`
WHERE
  NOT (
    `f`.`_vf_hash` IS NULL
  )
  AND NOT (
    `f`.`_vf_hash` IN (CAST('00000000000000000000000000000000' AS CHAR))
  )
  AND NOT EXISTS(
    SELECT
      1
    FROM (
      SELECT
        `c`.*,
        CRC32(
          CONCAT_WS(
            '|',
            TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(`c`.`_vf_mark`, '.', '0'), ':', '0'), ' ', '0'))
          )
        ) AS `_vf_probe`
      FROM `_vf_new_1_crowded__vf_hash` AS `c`
      LIMIT 18446744073709551614
    ) AS `c`
    WHERE
      `c`.`_vf_probe` = CRC32(
        CONCAT_WS(
          '|',
          TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(`f`.`_vf_hash`, '.', '0'), ':', '0'), ' ', '0'))
        )
      )
      AND (
        `c`.`_vf_mark` = `f`.`_vf_hash`
      ) IS TRUE
  );

-- Only if this returns a row: SELECT 1 FROM `_vf_new_1_crowded__vf_hash` LIMIT 1
INSERT INTO `main`.`hub_product` (`product_hk`, `product_code`, `record_source`, `load_date`)
SELECT
  `f`.`_vf_hash` AS `product_hk`,
  `f`.`product_code`,
  CAST('products.csv' AS CHAR) AS `record_source`,
  CAST('2025-02-28 23:00:00' AS DATETIME(6)) AS `load_date`
FROM (
  SELECT
    `f`.*,
    ROW_NUMBER() OVER (
      PARTITION BY `f`.`_vf_hash`
      ORDER BY `f`.`product_code` IS NULL, `f`.`product_code`
    ) AS `_vf_rank`
  FROM `_vf_new_1` AS `f`
  WHERE
    NOT (
      `f`.`_vf_hash` IS NULL
    )
    AND NOT (
      `f`.`_vf_hash` IN (CAST('00000000000000000000000000000000' AS CHAR))
    )
    AND EXISTS(
      SELECT
        1
      FROM (
        SELECT
          `c`.*,
          CRC32(
            CONCAT_WS(
              '|',
              TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(`c`.`_vf_mark`, '.', '0'), ':', '0'), ' ', '0'))
            )
          ) AS `_vf_probe`
        FROM `_vf_new_1_crowded__vf_hash` AS `c`
        LIMIT 18446744073709551614
      ) AS `c`
      WHERE
        `c`.`_vf_probe` = CRC32(
          CONCAT_WS(
            '|',
            TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(`f`.`_vf_hash`, '.', '0'), ':', '0'), ' ', '0'))
          )
        )
        AND (
          `c`.`_vf_mark` = `f`.`_vf_hash`
        ) IS TRUE
    )
) AS `f`
WHERE
  `_vf_rank` = 1;

-- Rows read
SELECT
  (
    SELECT
      COUNT(*)
    FROM (
      SELECT
        `product_code`,
        `product_name`,
        `category`,
        `list_price`,
        `_vf_file_order`
      FROM `main`.`feed_products`
    ) AS `f`
  );

COMMIT;

-- link lnk_order_customer, declared at shop/models/shop.hdv:69

BEGIN;

INSERT INTO `main`.`lnk_order_customer` (`order_customer_hk`, `order_hk`, `customer_hk`, `record_source`, `load_date`)
SELECT
  CAST('00000000000000000000000000000000' AS CHAR) AS `order_customer_hk`,
  CAST('00000000000000000000000000000000' AS CHAR) AS `order_hk`,
  CAST('00000000000000000000000000000000' AS CHAR) AS `customer_hk`,
  'UNKNOWN' AS `record_source`,
  CAST('2025-02-28 23:00:00' AS DATETIME(6)) AS `load_date`
WHERE
  NOT EXISTS(
    SELECT
      1
    FROM `main`.`lnk_order_customer` AS `t`
    WHERE
      `t`.`order_customer_hk` = CAST('00000000000000000000000000000000' AS CHAR)
  );

CREATE TEMPORARY TABLE `_vf_new_1` AS
SELECT
  `f`.*,
  MD5(
    NULLIF(
      CONCAT_WS('||', COALESCE(UPPER(`f`.`_vf_hub_1`), '^^'), COALESCE(UPPER(`f`.`_vf_hub_2`), '^^')),
      ''
    )
  ) AS `_vf_hash`
FROM (
  SELECT
    `f`.`order_no`,
    `f`.`customer_no`,
    MD5(
      CASE
        WHEN OCTET_LENGTH(`f`.`order_no`) = CHAR_LENGTH(`f`.`order_no`)
        AND ASCII(`f`.`order_no`) > 32
        AND ASCII(RIGHT(`f`.`order_no`, 1)) > 32
        THEN UPPER(`f`.`order_no`)
        WHEN `f`.`order_no` <> ''
        THEN NULLIF(
          CAST(
            UPPER(
              REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(
                REGEXP_REPLACE(`f`.`order_no`, '^[\\x00-\\x20]+|[\\x00-\\x20]+\\z', ''),
                'ß', 'SS'), 'ŉ', 'ʼN'), 'ǰ', 'J̌'), 'ΐ', 'Ϊ́'), 'ΰ', 'Ϋ́'), 'և', 'ԵՒ'), 'ẖ', 'H̱'), 'ẗ', 'T̈'), 'ẘ', 'W̊'), 'ẙ', 'Y̊'), 'ẚ', 'Aʾ'), 'ὐ', 'Υ̓'), 'ὒ', 'Υ̓̀'), 'ὔ', 'Υ̓́'), 'ὖ', 'Υ̓͂'), 'ᾀ', 'ἈΙ'), 'ᾁ', 'ἉΙ'), 'ᾂ', 'ἊΙ'), 'ᾃ', 'ἋΙ'), 'ᾄ', 'ἌΙ'), 'ᾅ', 'ἍΙ'), 'ᾆ', 'ἎΙ'), 'ᾇ', 'ἏΙ'), 'ᾈ', 'ἈΙ'), 'ᾉ', 'ἉΙ'), 'ᾊ', 'ἊΙ'), 'ᾋ', 'ἋΙ'), 'ᾌ', 'ἌΙ'), 'ᾍ', 'ἍΙ'), 'ᾎ', 'ἎΙ'), 'ᾏ', 'ἏΙ'), 'ᾐ', 'ἨΙ'), 'ᾑ', 'ἩΙ'), 'ᾒ', 'ἪΙ'), 'ᾓ', 'ἫΙ'), 'ᾔ', 'ἬΙ'), 'ᾕ', 'ἭΙ'), 'ᾖ', 'ἮΙ'), 'ᾗ', 'ἯΙ'), 'ᾘ', 'ἨΙ'), 'ᾙ', 'ἩΙ'), 'ᾚ', 'ἪΙ'), 'ᾛ', 'ἫΙ'), 'ᾜ', 'ἬΙ'), 'ᾝ', 'ἭΙ'), 'ᾞ', 'ἮΙ'), 'ᾟ', 'ἯΙ'), 'ᾠ', 'ὨΙ'), 'ᾡ', 'ὩΙ'), 'ᾢ', 'ὪΙ'), 'ᾣ', 'ὫΙ'), 'ᾤ', 'ὬΙ'), 'ᾥ', 'ὭΙ'), 'ᾦ', 'ὮΙ'), 'ᾧ', 'ὯΙ'), 'ᾨ', 'ὨΙ'), 'ᾩ', 'ὩΙ'), 'ᾪ', 'ὪΙ'), 'ᾫ', 'ὫΙ'), 'ᾬ', 'ὬΙ'), 'ᾭ', 'ὭΙ'), 'ᾮ', 'ὮΙ'), 'ᾯ', 'ὯΙ'), 'ᾲ', 'ᾺΙ'), 'ᾳ', 'ΑΙ'), 'ᾴ', 'ΆΙ'), 'ᾶ', 'Α͂'), 'ᾷ', 'Α͂Ι'), 'ᾼ', 'ΑΙ'), 'ῂ', 'ῊΙ'), 'ῃ', 'ΗΙ'), 'ῄ', 'ΉΙ'), 'ῆ', 'Η͂'), 'ῇ', 'Η͂Ι'), 'ῌ', 'ΗΙ'), 'ῒ', 'Ϊ̀'), 'ΐ', 'Ϊ́'), 'ῖ', 'Ι͂'), 'ῗ', 'Ϊ͂'), 'ῢ', 'Ϋ̀'), 'ΰ', 'Ϋ́'), 'ῤ', 'Ρ̓'), 'ῦ', 'Υ͂'), 'ῧ', 'Ϋ͂'), 'ῲ', 'ῺΙ'), 'ῳ', 'ΩΙ'), 'ῴ', 'ΏΙ'), 'ῶ', 'Ω͂'), 'ῷ', 'Ω͂Ι'), 'ῼ', 'ΩΙ'), 'ﬀ', 'FF'), 'ﬁ', 'FI'), 'ﬂ', 'FL'), 'ﬃ', 'FFI'), 'ﬄ', 'FFL'), 'ﬅ', 'ST'), 'ﬆ', 'ST'), 'ﬓ', 'ՄՆ'), 'ﬔ', 'ՄԵ'), 'ﬕ', 'ՄԻ'), 'ﬖ', 'ՎՆ'), 'ﬗ', 'ՄԽ'
              ) COLLATE utf8mb4_uca1400_as_cs
            ) AS CHAR
          ),
          ''
        )
        ELSE '^^'
      END
    ) AS `_vf_hub_1`,
    CASE
      WHEN ASCII(`f`.`order_no`) > 32
      THEN FALSE
      WHEN REGEXP_REPLACE(`f`.`order_no`, '^[\\x00-\\x20]+|[\\x00-\\x20]+\\z', '') <> ''
      THEN FALSE
      ELSE TRUE
    END AS `_vf_hub_1_keyless`,
    MD5(
      CASE
        WHEN OCTET_LENGTH(`f`.`customer_no`) = CHAR_LENGTH(`f`.`customer_no`)
        AND ASCII(`f`.`customer_no`) > 32
        AND ASCII(RIGHT(`f`.`customer_no`, 1)) > 32
        THEN UPPER(`f`.`customer_no`)
        WHEN `f`.`customer_no` <> ''
        THEN NULLIF(
          CAST(
            UPPER(
              REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(
                REGEXP_REPLACE(`f`.`customer_no`, '^[\\x00-\\x20]+|[\\x00-\\x20]+\\z', ''),
                'ß', 'SS'), 'ŉ', 'ʼN'), 'ǰ', 'J̌'), 'ΐ', 'Ϊ́'), 'ΰ', 'Ϋ́'), 'և', 'ԵՒ'), 'ẖ', 'H̱'), 'ẗ', 'T̈'), 'ẘ', 'W̊'), 'ẙ', 'Y̊'), 'ẚ', 'Aʾ'), 'ὐ', 'Υ̓'), 'ὒ', 'Υ̓̀'), 'ὔ', 'Υ̓́'), 'ὖ', 'Υ̓͂'), 'ᾀ', 'ἈΙ'), 'ᾁ', 'ἉΙ'), 'ᾂ', 'ἊΙ'), 'ᾃ', 'ἋΙ'), 'ᾄ', 'ἌΙ'), 'ᾅ', 'ἍΙ'), 'ᾆ', 'ἎΙ'), 'ᾇ', 'ἏΙ'), 'ᾈ', 'ἈΙ'), 'ᾉ', 'ἉΙ'), 'ᾊ', 'ἊΙ'), 'ᾋ', 'ἋΙ'), 'ᾌ', 'ἌΙ'), 'ᾍ', 'ἍΙ'), 'ᾎ', 'ἎΙ'), 'ᾏ', 'ἏΙ'), 'ᾐ', 'ἨΙ'), 'ᾑ', 'ἩΙ'), 'ᾒ', 'ἪΙ'), 'ᾓ', 'ἫΙ'), 'ᾔ', 'ἬΙ'), 'ᾕ', 'ἭΙ'), 'ᾖ', 'ἮΙ'), 'ᾗ', 'ἯΙ'), 'ᾘ', 'ἨΙ'), 'ᾙ', 'ἩΙ'), 'ᾚ', 'ἪΙ'), 'ᾛ', 'ἫΙ'), 'ᾜ', 'ἬΙ'), 'ᾝ', 'ἭΙ'), 'ᾞ', 'ἮΙ'), 'ᾟ', 'ἯΙ'), 'ᾠ', 'ὨΙ'), 'ᾡ', 'ὩΙ'), 'ᾢ', 'ὪΙ'), 'ᾣ', 'ὫΙ'), 'ᾤ', 'ὬΙ'), 'ᾥ', 'ὭΙ'), 'ᾦ', 'ὮΙ'), 'ᾧ', 'ὯΙ'), 'ᾨ', 'ὨΙ'), 'ᾩ', 'ὩΙ'), 'ᾪ', 'ὪΙ'), 'ᾫ', 'ὫΙ'), 'ᾬ', 'ὬΙ'), 'ᾭ', 'ὭΙ'), 'ᾮ', 'ὮΙ'), 'ᾯ', 'ὯΙ'), 'ᾲ', 'ᾺΙ'), 'ᾳ', 'ΑΙ'), 'ᾴ', 'ΆΙ'), 'ᾶ', 'Α͂'), 'ᾷ', 'Α͂Ι'), 'ᾼ', 'ΑΙ'), 'ῂ', 'ῊΙ'), 'ῃ', 'ΗΙ'), 'ῄ', 'ΉΙ'), 'ῆ', 'Η͂'), 'ῇ', 'Η͂Ι'), 'ῌ', 'ΗΙ'), 'ῒ', 'Ϊ̀'), 'ΐ', 'Ϊ́'), 'ῖ', 'Ι͂'), 'ῗ', 'Ϊ͂'), 'ῢ', 'Ϋ̀'), 'ΰ', 'Ϋ́'), 'ῤ', 'Ρ̓'), 'ῦ', 'Υ͂'), 'ῧ', 'Ϋ͂'), 'ῲ', 'ῺΙ'), 'ῳ', 'ΩΙ'), 'ῴ', 'ΏΙ'), 'ῶ', 'Ω͂'), 'ῷ', 'Ω͂Ι'), 'ῼ', 'ΩΙ'), 'ﬀ', 'FF'), 'ﬁ', 'FI'), 'ﬂ', 'FL'), 'ﬃ', 'FFI'), 'ﬄ', 'FFL'), 'ﬅ', 'ST'), 'ﬆ', 'ST'), 'ﬓ', 'ՄՆ'), 'ﬔ', 'ՄԵ'), 'ﬕ', 'ՄԻ'), 'ﬖ', 'ՎՆ'), 'ﬗ', 'ՄԽ'
              ) COLLATE utf8mb4_uca1400_as_cs
            ) AS CHAR
          ),
          ''
        )
        ELSE '^^'
      END
    ) AS `_vf_hub_2`,
    CASE
      WHEN ASCII(`f`.`customer_no`) > 32
      THEN FALSE
      WHEN REGEXP_REPLACE(`f`.`customer_no`, '^[\\x00-\\x20]+|[\\x00-\\x20]+\\z', '') <> ''
      THEN FALSE
      ELSE TRUE
    END AS `_vf_hub_2_keyless`
  FROM (
    SELECT
      `order_no`,
      `customer_no`,
      `ordered_at`,
      `status`
    FROM `main`.`feed_orders`
  ) AS `f`
  LIMIT 18446744073709551614
) AS `f`;

-- Only if this returns a row: SELECT 1 FROM `_vf_new_1` LIMIT 1
CREATE TEMPORARY TABLE `_vf_new_1_unknown` AS
SELECT
  1 AS `_vf_one`
FROM `_vf_new_1` AS `f`
WHERE
  NOT FALSE
  AND (
    CASE
      WHEN `f`.`_vf_hub_1` IS NULL OR `f`.`_vf_hub_1_keyless`
      THEN CAST('00000000000000000000000000000000' AS CHAR)
      ELSE `f`.`_vf_hub_1`
    END = CAST('00000000000000000000000000000000' AS CHAR)
    OR CASE
      WHEN `f`.`_vf_hub_2` IS NULL OR `f`.`_vf_hub_2_keyless`
      THEN CAST('00000000000000000000000000000000' AS CHAR)
      ELSE `f`.`_vf_hub_2`
    END = CAST('00000000000000000000000000000000' AS CHAR)
  );

CREATE TEMPORARY TABLE `_vf_new_1_crowded__vf_hash` AS
SELECT
  `_vf_mark`
FROM (
  SELECT
    `f`.`_vf_hash` AS `_vf_mark`
  FROM `_vf_new_1` AS `f`
  WHERE
    NOT (
      FALSE OR (
        NOT FALSE AND `f`.`_vf_hash` IS NULL
      )
    )
) AS `v`
GROUP BY
  `_vf_mark`
HAVING
  COUNT(*) > 1;

-- Only if this returns a row: SELECT 1 WHERE NOT EXISTS( SELECT 1 FROM `_vf_new_1_crowded__vf_hash` )
INSERT INTO `main`.`lnk_order_customer` (`order_customer_hk`, `order_hk`, `customer_hk`, `record_source`, `load_date`)
SELECT
  `f`.`_vf_hash` AS `order_customer_hk`,
  CASE
    WHEN `f`.`_vf_hub_1` IS NULL OR `f`.`_vf_hub_1_keyless`
    THEN CAST('00000000000000000000000000000000' AS CHAR)
    ELSE `f`.`_vf_hub_1`
  END AS `order_hk`,
  CASE
    WHEN `f`.`_vf_hub_2` IS NULL OR `f`.`_vf_hub_2_keyless`
    THEN CAST('00000000000000000000000000000000' AS CHAR)
    ELSE `f`.`_vf_hub_2`
  END AS `customer_hk`,
  CAST('shop.orders' AS CHAR) AS `record_source`,
  CAST('2025-02-28 23:00:00' AS DATETIME(6)) AS `load_date`
FROM `_vf_new_1` AS `f`
WHERE
  NOT (
    FALSE OR (
      NOT FALSE AND `f`.`_vf_hash` IS NULL
    )
  )
  AND NOT (
    `f`.`_vf_hash` IN (CAST('00000000000000000000000000000000' AS CHAR))
  );

-- Only if this returns a row: SELECT 1 FROM `_vf_new_1_crowded__vf_hash` LIMIT 1
INSERT INTO `main`.`lnk_order_customer` (`order_customer_hk`, `order_hk`, `customer_hk`, `record_source`, `load_date`)
SELECT
  `f`.`_vf_hash` AS `order_customer_hk`,
  CASE
    WHEN `f`.`_vf_hub_1` IS NULL OR `f`.`_vf_hub_1_keyless`
    THEN CAST('00000000000000000000000000000000' AS CHAR)
    ELSE `f`.`_vf_hub_1`
  END AS `order_hk`,
  CASE
    WHEN `f`.`_vf_hub_2` IS NULL OR `f`.`_vf_hub_2_keyless`
    THEN CAST('00000000000000000000000000000000' AS CHAR)
    ELSE `f`.`_vf_hub_2`
  END AS `customer_hk`,
  CAST('shop.orders' AS CHAR) AS `record_source`,
  CAST('2025-02-28 23:00:00' AS DATETIME(6)) AS `load_date`
FROM `_vf_new_1` AS `f`
WHERE
  NOT (
    FALSE OR (
      NOT FALSE AND `f`.`_vf_hash` IS NULL
    )
  )
  AND NOT (
    `f`.`_vf_hash` IN (CAST('00000000000000000000000000000000' AS CHAR))
  )
  AND NOT EXISTS(
    SELECT
      1
    FROM (
      SELECT
        `c`.*,
        CRC32(
          CONCAT_WS(
            '|',
            TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(`c`.`_vf_mark`, '.', '0'), ':', '0'), ' ', '0'))
          )
        ) AS `_vf_probe`
      FROM `_vf_new_1_crowded__vf_hash` AS `c`
      LIMIT 18446744073709551614
    ) AS `c`
    WHERE
      `c`.`_vf_probe` = CRC32(
        CONCAT_WS(
          '|',
          TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(`f`.`_vf_hash`, '.', '0'), ':', '0'), ' ', '0'))
        )
      )
      AND (
        `c`.`_vf_mark` = `f`.`_vf_hash`
      ) IS TRUE
  );

-- Only if this returns a row: SELECT 1 FROM `_vf_new_1_crowded__vf_hash` LIMIT 1
INSERT INTO `main`.`lnk_order_customer` (`order_customer_hk`, `order_hk`, `customer_hk`, `record_source`, `load_date`)
SELECT
  `f`.`_vf_hash` AS `order_customer_hk`,
  CASE
    WHEN `f`.`_vf_hub_1` IS NULL OR `f`.`_vf_hub_1_keyless`
    THEN CAST('00000000000000000000000000000000' AS CHAR)
    ELSE `f`.`_vf_hub_1`
  END AS `order_hk`,
  CASE
    WHEN `f`.`_vf_hub_2` IS NULL OR `f`.`_vf_hub_2_keyless`
    THEN CAST('00000000000000000000000000000000' AS CHAR)
    ELSE `f`.`_vf_hub_2`
  END AS `customer_hk`,
  CAST('shop.orders' AS CHAR) AS `record_source`,
  CAST('2025-02-28 23:00:00' AS DATETIME(6)) AS `load_date`
FROM (
  SELECT
    `f`.*,
    ROW_NUMBER() OVER (
      PARTITION BY `f`.`_vf_hash`
      ORDER BY `f`.`order_no` IS NULL, `f`.`order_no`, `f`.`customer_no` IS NULL, `f`.`customer_no`
    ) AS `_vf_rank`
  FROM `_vf_new_1` AS `f`
  WHERE
    NOT (
      FALSE OR (
        NOT FALSE AND `f`.`_vf_hash` IS NULL
      )
    )
    AND NOT (
      `f`.`_vf_hash` IN (CAST('00000000000000000000000000000000' AS CHAR))
    )
    AND EXISTS(
      SELECT
        1
      FROM (
        SELECT
          `c`.*,
          CRC32(
            CONCAT_WS(
              '|',
              TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(`c`.`_vf_mark`, '.', '0'), ':', '0'), ' ', '0'))
            )
          ) AS `_vf_probe`
        FROM `_vf_new_1_crowded__vf_hash` AS `c`
        LIMIT 18446744073709551614
      ) AS `c`
      WHERE
        `c`.`_vf_probe` = CRC32(
          CONCAT_WS(
            '|',
            TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(`f`.`_vf_hash`, '.', '0'), ':', '0'), ' ', '0'))
          )
        )
        AND (
          `c`.`_vf_mark` = `f`.`_vf_hash`
        ) IS TRUE
    )
) AS `f`
WHERE
  `_vf_rank` = 1;

-- Only if this returns a row: SELECT 1 FROM `_vf_new_1` LIMIT 1
CREATE TEMPORARY TABLE `_vf_new_1_rejected` AS
SELECT
  CAST('NULL key' AS CHAR) AS `reason`,
  CAST(
    JSON_OBJECT('order_no', `_vf_row`.`order_no`, 'customer_no', `_vf_row`.`customer_no`) AS CHAR
  ) AS `content`
FROM (
  SELECT
    `f`.`order_no`,
    `f`.`customer_no`
  FROM `_vf_new_1` AS `f`
  WHERE
    FALSE OR (
      NOT FALSE AND `f`.`_vf_hash` IS NULL
    )
) AS `_vf_row`
UNION ALL
SELECT
  CAST('conflicting duplicate' AS CHAR) AS `reason`,
  CAST(
    JSON_OBJECT('order_no', `_vf_row`.`order_no`, 'customer_no', `_vf_row`.`customer_no`) AS CHAR
  ) AS `content`
FROM (
  SELECT
    `f`.`order_no`,
    `f`.`customer_no`
  FROM `_vf_new_1` AS `f`
  WHERE
    NOT (
      FALSE OR (
        NOT FALSE AND `f`.`_vf_hash` IS NULL
      )
    )
    AND NOT FALSE
    AND (
      CASE
        WHEN `f`.`_vf_hub_1` IS NULL OR `f`.`_vf_hub_1_keyless`
        THEN CAST('00000000000000000000000000000000' AS CHAR)
        ELSE `f`.`_vf_hub_1`
      END = CAST('00000000000000000000000000000000' AS CHAR)
      OR CASE
        WHEN `f`.`_vf_hub_2` IS NULL OR `f`.`_vf_hub_2_keyless`
        THEN CAST('00000000000000000000000000000000' AS CHAR)
        ELSE `f`.`_vf_hub_2`
      END = CAST('00000000000000000000000000000000' AS CHAR)
    )
    AND EXISTS(
      SELECT
        1
      FROM (
        SELECT
          `t`.`order_customer_hk`,
          `t`.`order_hk`,
          `t`.`customer_hk`,
          CRC32(
            CONCAT_WS(
              '|',
              TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(`t`.`order_customer_hk`, '.', '0'), ':', '0'), ' ', '0'))
            )
          ) AS `_vf_probe`
        FROM `main`.`lnk_order_customer` AS `t`
        LIMIT 18446744073709551614
      ) AS `t`
      WHERE
        `t`.`_vf_probe` = CRC32(
          CONCAT_WS(
            '|',
            TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(`f`.`_vf_hash`, '.', '0'), ':', '0'), ' ', '0'))
          )
        )
        AND (
          `t`.`order_customer_hk` = `f`.`_vf_hash`
          AND (
            (
              `t`.`order_hk` <> CASE
                WHEN `f`.`_vf_hub_1` IS NULL OR `f`.`_vf_hub_1_keyless`
                THEN CAST('00000000000000000000000000000000' AS CHAR)
                ELSE `f`.`_vf_hub_1`
              END
              AND NOT `t`.`order_hk` <=> `f`.`_vf_hub_1`
            )
            OR (
              `t`.`customer_hk` <> CASE
                WHEN `f`.`_vf_hub_2` IS NULL OR `f`.`_vf_hub_2_keyless`
                THEN CAST('00000000000000000000000000000000' AS CHAR)
                ELSE `f`.`_vf_hub_2`
              END
              AND NOT `t`.`customer_hk` <=> `f`.`_vf_hub_2`
            )
          )
        ) IS TRUE
    )
) AS `_vf_row`;

-- Only if this returns a row: SELECT 1 FROM `_vf_new_1_rejected` LIMIT 1
INSERT INTO `main`.`vaultflow_rejects` (`table_name`, `reason`, `content`, `content_hash`, `load_date`)
SELECT DISTINCT
  'lnk_order_customer' AS `table_name`,
  `r`.`reason`,
  `r`.`content`,
  MD5(`r`.`content`) AS `content_hash`,
  CAST('2025-02-28 23:00:00' AS DATETIME(6)) AS `load_date`
FROM `_vf_new_1_rejected` AS `r`
WHERE
  NOT EXISTS(
    SELECT
      1
    FROM (
      SELECT
        `kept`.`table_name`,
        `kept`.`reason`,
        `kept`.`content_hash`,
        CRC32(
          CONCAT_WS(
            '|',
            TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(`kept`.`reason`, '.', '0'), ':', '0'), ' ', '0')),
            TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(`kept`.`content_hash`, '.', '0'), ':', '0'), ' ', '0'))
          )
        ) AS `_vf_probe`
      FROM `main`.`vaultflow_rejects` AS `kept`
      LIMIT 18446744073709551614
    ) AS `kept`
    WHERE
      `kept`.`_vf_probe` = CRC32(
        CONCAT_WS(
          '|',
          TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(`r`.`reason`, '.', '0'), ':', '0'), ' ', '0')),
          TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(MD5(`r`.`content`), '.', '0'), ':', '0'), ' ', '0'))
        )
      )
      AND (
        `kept`.`table_name` = 'lnk_order_customer'
        AND `kept`.`reason` = `r`.`reason`
        AND `kept`.`content_hash` = MD5(`r`.`content`)
      ) IS TRUE
  );

-- Rows read
SELECT
  (
    SELECT
      COUNT(*)
    FROM (
      SELECT
        `order_no`,
        `customer_no`,
        `ordered_at`,
        `status`
      FROM `main`.`feed_orders`
    ) AS `f`
  );

COMMIT;

-- link lnk_order_line, declared at shop/models/shop.hdv:104

BEGIN;

INSERT INTO `main`.`lnk_order_line` (`order_line_hk`, `order_hk`, `product_hk`, `record_source`, `load_date`)
SELECT
  CAST('00000000000000000000000000000000' AS CHAR) AS `order_line_hk`,
  CAST('00000000000000000000000000000000' AS CHAR) AS `order_hk`,
  CAST('00000000000000000000000000000000' AS CHAR) AS `product_hk`,
  'UNKNOWN' AS `record_source`,
  CAST('2025-02-28 23:00:00' AS DATETIME(6)) AS `load_date`
WHERE
  NOT EXISTS(
    SELECT
      1
    FROM `main`.`lnk_order_line` AS `t`
    WHERE
      `t`.`order_line_hk` = CAST('00000000000000000000000000000000' AS CHAR)
  );

CREATE TEMPORARY TABLE `_vf_new_1` AS
SELECT
  `f`.*,
  MD5(
    NULLIF(
      CONCAT_WS(
        '||',
        COALESCE(UPPER(`f`.`_vf_hub_1`), '^^'),
        COALESCE(UPPER(`f`.`_vf_hub_2`), '^^'),
        COALESCE(CAST(`f`.`line_no` AS CHAR), '^^')
      ),
      ''
    )
  ) AS `_vf_hash`
FROM (
  SELECT
    `f`.`order_no`,
    `f`.`product_code`,
    `f`.`line_no`,
    MD5(
      CASE
        WHEN OCTET_LENGTH(`f`.`order_no`) = CHAR_LENGTH(`f`.`order_no`)
        AND ASCII(`f`.`order_no`) > 32
        AND ASCII(RIGHT(`f`.`order_no`, 1)) > 32
        THEN UPPER(`f`.`order_no`)
        WHEN `f`.`order_no` <> ''
        THEN NULLIF(
          CAST(
            UPPER(
              REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(
                REGEXP_REPLACE(`f`.`order_no`, '^[\\x00-\\x20]+|[\\x00-\\x20]+\\z', ''),
                'ß', 'SS'), 'ŉ', 'ʼN'), 'ǰ', 'J̌'), 'ΐ', 'Ϊ́'), 'ΰ', 'Ϋ́'), 'և', 'ԵՒ'), 'ẖ', 'H̱'), 'ẗ', 'T̈'), 'ẘ', 'W̊'), 'ẙ', 'Y̊'), 'ẚ', 'Aʾ'), 'ὐ', 'Υ̓'), 'ὒ', 'Υ̓̀'), 'ὔ', 'Υ̓́'), 'ὖ', 'Υ̓͂'), 'ᾀ', 'ἈΙ'), 'ᾁ', 'ἉΙ'), 'ᾂ', 'ἊΙ'), 'ᾃ', 'ἋΙ'), 'ᾄ', 'ἌΙ'), 'ᾅ', 'ἍΙ'), 'ᾆ', 'ἎΙ'), 'ᾇ', 'ἏΙ'), 'ᾈ', 'ἈΙ'), 'ᾉ', 'ἉΙ'), 'ᾊ', 'ἊΙ'), 'ᾋ', 'ἋΙ'), 'ᾌ', 'ἌΙ'), 'ᾍ', 'ἍΙ'), 'ᾎ', 'ἎΙ'), 'ᾏ', 'ἏΙ'), 'ᾐ', 'ἨΙ'), 'ᾑ', 'ἩΙ'), 'ᾒ', 'ἪΙ'), 'ᾓ', 'ἫΙ'), 'ᾔ', 'ἬΙ'), 'ᾕ', 'ἭΙ'), 'ᾖ', 'ἮΙ'), 'ᾗ', 'ἯΙ'), 'ᾘ', 'ἨΙ'), 'ᾙ', 'ἩΙ'), 'ᾚ', 'ἪΙ'), 'ᾛ', 'ἫΙ'), 'ᾜ', 'ἬΙ'), 'ᾝ', 'ἭΙ'), 'ᾞ', 'ἮΙ'), 'ᾟ', 'ἯΙ'), 'ᾠ', 'ὨΙ'), 'ᾡ', 'ὩΙ'), 'ᾢ', 'ὪΙ'), 'ᾣ', 'ὫΙ'), 'ᾤ', 'ὬΙ'), 'ᾥ', 'ὭΙ'), 'ᾦ', 'ὮΙ'), 'ᾧ', 'ὯΙ'), 'ᾨ', 'ὨΙ'), 'ᾩ', 'ὩΙ'), 'ᾪ', 'ὪΙ'), 'ᾫ', 'ὫΙ'), 'ᾬ', 'ὬΙ'), 'ᾭ', 'ὭΙ'), 'ᾮ', 'ὮΙ'), 'ᾯ', 'ὯΙ'), 'ᾲ', 'ᾺΙ'), 'ᾳ', 'ΑΙ'), 'ᾴ', 'ΆΙ'), 'ᾶ', 'Α͂'), 'ᾷ', 'Α͂Ι'), 'ᾼ', 'ΑΙ'), 'ῂ', 'ῊΙ'), 'ῃ', 'ΗΙ'), 'ῄ', 'ΉΙ'), 'ῆ', 'Η͂'), 'ῇ', 'Η͂Ι'), 'ῌ', 'ΗΙ'), 'ῒ', 'Ϊ̀'), 'ΐ', 'Ϊ́'), 'ῖ', 'Ι͂'), 'ῗ', 'Ϊ͂'), 'ῢ', 'Ϋ̀'), 'ΰ', 'Ϋ́'), 'ῤ', 'Ρ̓'), 'ῦ', 'Υ͂'), 'ῧ', 'Ϋ͂'), 'ῲ', 'ῺΙ'), 'ῳ', 'ΩΙ'), 'ῴ', 'ΏΙ'), 'ῶ', 'Ω͂'), 'ῷ', 'Ω͂Ι'), 'ῼ', 'ΩΙ'), 'ﬀ', 'FF'), 'ﬁ', 'FI'), 'ﬂ', 'FL'), 'ﬃ', 'FFI'), 'ﬄ', 'FFL'), 'ﬅ', 'ST'), 'ﬆ', 'ST'), 'ﬓ', 'ՄՆ'), 'ﬔ', 'ՄԵ'), 'ﬕ', 'ՄԻ'), 'ﬖ', 'ՎՆ'), 'ﬗ', 'ՄԽ'
              ) COLLATE utf8mb4_uca1400_as_cs
            ) AS CHAR
          ),
          ''
        )
        ELSE '^^'
      END
    ) AS `_vf_hub_1`,
    CASE
      WHEN ASCII(`f`.`order_no`) > 32
      THEN FALSE
      WHEN REGEXP_REPLACE(`f`.`order_no`, '^[\\x00-\\x20]+|[\\x00-\\x20]+\\z', '') <> ''
      THEN FALSE
      ELSE TRUE
    END AS `_vf_hub_1_keyless`,
    MD5(
      CASE
        WHEN OCTET_LENGTH(`f`.`product_code`) = CHAR_LENGTH(`f`.`product_code`)
        AND ASCII(`f`.`product_code`) > 32
        AND ASCII(RIGHT(`f`.`product_code`, 1)) > 32
        THEN UPPER(`f`.`product_code`)
        WHEN `f`.`product_code` <> ''
        THEN NULLIF(
          CAST(
            UPPER(
              REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(
                REGEXP_REPLACE(`f`.`product_code`, '^[\\x00-\\x20]+|[\\x00-\\x20]+\\z', ''),
                'ß', 'SS'), 'ŉ', 'ʼN'), 'ǰ', 'J̌'), 'ΐ', 'Ϊ́'), 'ΰ', 'Ϋ́'), 'և', 'ԵՒ'), 'ẖ', 'H̱'), 'ẗ', 'T̈'), 'ẘ', 'W̊'), 'ẙ', 'Y̊'), 'ẚ', 'Aʾ'), 'ὐ', 'Υ̓'), 'ὒ', 'Υ̓̀'), 'ὔ', 'Υ̓́'), 'ὖ', 'Υ̓͂'), 'ᾀ', 'ἈΙ'), 'ᾁ', 'ἉΙ'), 'ᾂ', 'ἊΙ'), 'ᾃ', 'ἋΙ'), 'ᾄ', 'ἌΙ'), 'ᾅ', 'ἍΙ'), 'ᾆ', 'ἎΙ'), 'ᾇ', 'ἏΙ'), 'ᾈ', 'ἈΙ'), 'ᾉ', 'ἉΙ'), 'ᾊ', 'ἊΙ'), 'ᾋ', 'ἋΙ'), 'ᾌ', 'ἌΙ'), 'ᾍ', 'ἍΙ'), 'ᾎ', 'ἎΙ'), 'ᾏ', 'ἏΙ'), 'ᾐ', 'ἨΙ'), 'ᾑ', 'ἩΙ'), 'ᾒ', 'ἪΙ'), 'ᾓ', 'ἫΙ'), 'ᾔ', 'ἬΙ'), 'ᾕ', 'ἭΙ'), 'ᾖ', 'ἮΙ'), 'ᾗ', 'ἯΙ'), 'ᾘ', 'ἨΙ'), 'ᾙ', 'ἩΙ'), 'ᾚ', 'ἪΙ'), 'ᾛ', 'ἫΙ'), 'ᾜ', 'ἬΙ'), 'ᾝ', 'ἭΙ'), 'ᾞ', 'ἮΙ'), 'ᾟ', 'ἯΙ'), 'ᾠ', 'ὨΙ'), 'ᾡ', 'ὩΙ'), 'ᾢ', 'ὪΙ'), 'ᾣ', 'ὫΙ'), 'ᾤ', 'ὬΙ'), 'ᾥ', 'ὭΙ'), 'ᾦ', 'ὮΙ'), 'ᾧ', 'ὯΙ'), 'ᾨ', 'ὨΙ'), 'ᾩ', 'ὩΙ'), 'ᾪ', 'ὪΙ'), 'ᾫ', 'ὫΙ'), 'ᾬ', 'ὬΙ'), 'ᾭ', 'ὭΙ'), 'ᾮ', 'ὮΙ'), 'ᾯ', 'ὯΙ'), 'ᾲ', 'ᾺΙ'), 'ᾳ', 'ΑΙ'), 'ᾴ', 'ΆΙ'), 'ᾶ', 'Α͂'), 'ᾷ', 'Α͂Ι'), 'ᾼ', 'ΑΙ'), 'ῂ', 'ῊΙ'), 'ῃ', 'ΗΙ'), 'ῄ', 'ΉΙ'), 'ῆ', 'Η͂'), 'ῇ', 'Η͂Ι'), 'ῌ', 'ΗΙ'), 'ῒ', 'Ϊ̀'), 'ΐ', 'Ϊ́'), 'ῖ', 'Ι͂'), 'ῗ', 'Ϊ͂'), 'ῢ', 'Ϋ̀'), 'ΰ', 'Ϋ́'), 'ῤ', 'Ρ̓'), 'ῦ', 'Υ͂'), 'ῧ', 'Ϋ͂'), 'ῲ', 'ῺΙ'), 'ῳ', 'ΩΙ'), 'ῴ', 'ΏΙ'), 'ῶ', 'Ω͂'), 'ῷ', 'Ω͂Ι'), 'ῼ', 'ΩΙ'), 'ﬀ', 'FF'), 'ﬁ', 'FI'), 'ﬂ', 'FL'), 'ﬃ', 'FFI'), 'ﬄ', 'FFL'), 'ﬅ', 'ST'), 'ﬆ', 'ST'), 'ﬓ', 'ՄՆ'), 'ﬔ', 'ՄԵ'), 'ﬕ', 'ՄԻ'), 'ﬖ', 'ՎՆ'), 'ﬗ', 'ՄԽ'
              ) COLLATE utf8mb4_uca1400_as_cs
            ) AS CHAR
          ),
          ''
        )
        ELSE '^^'
      END
    ) AS `_vf_hub_2`,
    CASE
      WHEN ASCII(`f`.`product_code`) > 32
      THEN FALSE
      WHEN REGEXP_REPLACE(`f`.`product_code`, '^[\\x00-\\x20]+|[\\x00-\\x20]+\\z', '') <> ''
      THEN FALSE
      ELSE TRUE
    END AS `_vf_hub_2_keyless`
  FROM (
    SELECT
      `order_no`,
      `product_code`,
      `line_no`,
      `quantity`,
      `unit_price`
    FROM `main`.`feed_order_lines`
  ) AS `f`
  LIMIT 18446744073709551614
) AS `f`;

-- Only if this returns a row: SELECT 1 FROM `_vf_new_1` LIMIT 1
CREATE TEMPORARY TABLE `_vf_new_1_unknown` AS
SELECT
  1 AS `_vf_one`
FROM `_vf_new_1` AS `f`
WHERE
  NOT FALSE
  AND (
    CASE
      WHEN `f`.`_vf_hub_1` IS NULL OR `f`.`_vf_hub_1_keyless`
      THEN CAST('00000000000000000000000000000000' AS CHAR)
      ELSE `f`.`_vf_hub_1`
    END = CAST('00000000000000000000000000000000' AS CHAR)
    OR CASE
      WHEN `f`.`_vf_hub_2` IS NULL OR `f`.`_vf_hub_2_keyless`
      THEN CAST('00000000000000000000000000000000' AS CHAR)
      ELSE `f`.`_vf_hub_2`
    END = CAST('00000000000000000000000000000000' AS CHAR)
  );

CREATE TEMPORARY TABLE `_vf_new_1_crowded__vf_hash` AS
SELECT
  `_vf_mark`
FROM (
  SELECT
    `f`.`_vf_hash` AS `_vf_mark`
  FROM `_vf_new_1` AS `f`
  WHERE
    NOT (
      FALSE OR (
        NOT FALSE AND `f`.`_vf_hash` IS NULL
      )
    )
) AS `v`
GROUP BY
  `_vf_mark`
HAVING
  COUNT(*) > 1;

-- Only if this returns a row: SELECT 1 WHERE NOT EXISTS( SELECT 1 FROM `_vf_new_1_crowded__vf_hash` )
INSERT INTO `main`.`lnk_order_line` (`order_line_hk`, `order_hk`, `product_hk`, `line_no`, `record_source`, `load_date`)
SELECT
  `f`.`_vf_hash` AS `order_line_hk`,
  CASE
    WHEN `f`.`_vf_hub_1` IS NULL OR `f`.`_vf_hub_1_keyless`
    THEN CAST('00000000000000000000000000000000' AS CHAR)
    ELSE `f`.`_vf_hub_1`
  END AS `order_hk`,
  CASE
    WHEN `f`.`_vf_hub_2` IS NULL OR `f`.`_vf_hub_2_keyless`
    THEN CAST('00000000000000000000000000000000' AS CHAR)
    ELSE `f`.`_vf_hub_2`
  END AS `product_hk`,
  `f`.`line_no`,
  CAST('shop.order_lines' AS CHAR) AS `record_source`,
  CAST('2025-02-28 23:00:00' AS DATETIME(6)) AS `load_date`
FROM `_vf_new_1` AS `f`
WHERE
  NOT (
    FALSE OR (
      NOT FALSE AND `f`.`_vf_hash` IS NULL
    )
  )
  AND NOT (
    `f`.`_vf_hash` IN (CAST('00000000000000000000000000000000' AS CHAR))
  );

-- Only if this returns a row: SELECT 1 FROM `_vf_new_1_crowded__vf_hash` LIMIT 1
INSERT INTO `main`.`lnk_order_line` (`order_line_hk`, `order_hk`, `product_hk`, `line_no`, `record_source`, `load_date`)
SELECT
  `f`.`_vf_hash` AS `order_line_hk`,
  CASE
    WHEN `f`.`_vf_hub_1` IS NULL OR `f`.`_vf_hub_1_keyless`
    THEN CAST('00000000000000000000000000000000' AS CHAR)
    ELSE `f`.`_vf_hub_1`
  END AS `order_hk`,
  CASE
    WHEN `f`.`_vf_hub_2` IS NULL OR `f`.`_vf_hub_2_keyless`
    THEN CAST('00000000000000000000000000000000' AS CHAR)
    ELSE `f`.`_vf_hub_2`
  END AS `product_hk`,
  `f`.`line_no`,
  CAST('shop.order_lines' AS CHAR) AS `record_source`,
  CAST('2025-02-28 23:00:00' AS DATETIME(6)) AS `load_date`
FROM `_vf_new_1` AS `f`
WHERE
  NOT (
    FALSE OR (
      NOT FALSE AND `f`.`_vf_hash` IS NULL
    )
  )
  AND NOT (
    `f`.`_vf_hash` IN (CAST('00000000000000000000000000000000' AS CHAR))
  )
  AND NOT EXISTS(
    SELECT
      1
    FROM (
      SELECT
        `c`.*,
        CRC32(
          CONCAT_WS(
            '|',
            TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(`c`.`_vf_mark`, '.', '0'), ':', '0'), ' ', '0'))
          )
        ) AS `_vf_probe`
      FROM `_vf_new_1_crowded__vf_hash` AS `c`
      LIMIT 18446744073709551614
    ) AS `c`
    WHERE
      `c`.`_vf_probe` = CRC32(
        CONCAT_WS(
          '|',
          TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(`f`.`_vf_hash`, '.', '0'), ':', '0'), ' ', '0'))
        )
      )
      AND (
        `c`.`_vf_mark` = `f`.`_vf_hash`
      ) IS TRUE
  );

-- Only if this returns a row: SELECT 1 FROM `_vf_new_1_crowded__vf_hash` LIMIT 1
INSERT INTO `main`.`lnk_order_line` (`order_line_hk`, `order_hk`, `product_hk`, `line_no`, `record_source`, `load_date`)
SELECT
  `f`.`_vf_hash` AS `order_line_hk`,
  CASE
    WHEN `f`.`_vf_hub_1` IS NULL OR `f`.`_vf_hub_1_keyless`
    THEN CAST('00000000000000000000000000000000' AS CHAR)
    ELSE `f`.`_vf_hub_1`
  END AS `order_hk`,
  CASE
    WHEN `f`.`_vf_hub_2` IS NULL OR `f`.`_vf_hub_2_keyless`
    THEN CAST('00000000000000000000000000000000' AS CHAR)
    ELSE `f`.`_vf_hub_2`
  END AS `product_hk`,
  `f`.`line_no`,
  CAST('shop.order_lines' AS CHAR) AS `record_source`,
  CAST('2025-02-28 23:00:00' AS DATETIME(6)) AS `load_date`
FROM (
  SELECT
    `f`.*,
    ROW_NUMBER() OVER (
      PARTITION BY `f`.`_vf_hash`
      ORDER BY `f`.`order_no` IS NULL, `f`.`order_no`, `f`.`product_code` IS NULL, `f`.`product_code`, `f`.`line_no` IS NULL, `f`.`line_no`
    ) AS `_vf_rank`
  FROM `_vf_new_1` AS `f`
  WHERE
    NOT (
      FALSE OR (
        NOT FALSE AND `f`.`_vf_hash` IS NULL
      )
    )
    AND NOT (
      `f`.`_vf_hash` IN (CAST('00000000000000000000000000000000' AS CHAR))
    )
    AND EXISTS(
      SELECT
        1
      FROM (
        SELECT
          `c`.*,
          CRC32(
            CONCAT_WS(
              '|',
              TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(`c`.`_vf_mark`, '.', '0'), ':', '0'), ' ', '0'))
            )
          ) AS `_vf_probe`
        FROM `_vf_new_1_crowded__vf_hash` AS `c`
        LIMIT 18446744073709551614
      ) AS `c`
      WHERE
        `c`.`_vf_probe` = CRC32(
          CONCAT_WS(
            '|',
            TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(`f`.`_vf_hash`, '.', '0'), ':', '0'), ' ', '0'))
          )
        )
        AND (
          `c`.`_vf_mark` = `f`.`_vf_hash`
        ) IS TRUE
    )
) AS `f`
WHERE
  `_vf_rank` = 1;

-- Only if this returns a row: SELECT 1 FROM `_vf_new_1` LIMIT 1
CREATE TEMPORARY TABLE `_vf_new_1_rejected` AS
SELECT
  CAST('NULL key' AS CHAR) AS `reason`,
  CAST(
    JSON_OBJECT(
      'order_no',
      `_vf_row`.`order_no`,
      'product_code',
      `_vf_row`.`product_code`,
      'line_no',
      `_vf_row`.`line_no`
    ) AS CHAR
  ) AS `content`
FROM (
  SELECT
    `f`.`order_no`,
    `f`.`product_code`,
    `f`.`line_no`
  FROM `_vf_new_1` AS `f`
  WHERE
    FALSE OR (
      NOT FALSE AND `f`.`_vf_hash` IS NULL
    )
) AS `_vf_row`
UNION ALL
SELECT
  CAST('conflicting duplicate' AS CHAR) AS `reason`,
  CAST(
    JSON_OBJECT(
      'order_no',
      `_vf_row`.`order_no`,
      'product_code',
      `_vf_row`.`product_code`,
      'line_no',
      `_vf_row`.`line_no`
    ) AS CHAR
  ) AS `content`
FROM (
  SELECT
    `f`.`order_no`,
    `f`.`product_code`,
    `f`.`line_no`
  FROM `_vf_new_1` AS `f`
  WHERE
    NOT (
      FALSE OR (
        NOT FALSE AND `f`.`_vf_hash` IS NULL
      )
    )
    AND NOT FALSE
    AND (
      CASE
        WHEN `f`.`_vf_hub_1` IS NULL OR `f`.`_vf_hub_1_keyless`
        THEN CAST('00000000000000000000000000000000' AS CHAR)
        ELSE `f`.`_vf_hub_1`
      END = CAST('00000000000000000000000000000000' AS CHAR)
      OR CASE
        WHEN `f`.`_vf_hub_2` IS NULL OR `f`.`_vf_hub_2_keyless`
        THEN CAST('00000000000000000000000000000000' AS CHAR)
        ELSE `f`.`_vf_hub_2`
      END = CAST('00000000000000000000000000000000' AS CHAR)
    )
    AND EXISTS(
      SELECT
        1
      FROM (
        SELECT
          `t`.`order_line_hk`,
          `t`.`order_hk`,
          `t`.`product_hk`,
          CRC32(
            CONCAT_WS(
              '|',
              TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(`t`.`order_line_hk`, '.', '0'), ':', '0'), ' ', '0'))
            )
          ) AS `_vf_probe`
        FROM `main`.`lnk_order_line` AS `t`
        LIMIT 18446744073709551614
      ) AS `t`
      WHERE
        `t`.`_vf_probe` = CRC32(
          CONCAT_WS(
            '|',
            TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(`f`.`_vf_hash`, '.', '0'), ':', '0'), ' ', '0'))
          )
        )
        AND (
          `t`.`order_line_hk` = `f`.`_vf_hash`
          AND (
            (
              `t`.`order_hk` <> CASE
                WHEN `f`.`_vf_hub_1` IS NULL OR `f`.`_vf_hub_1_keyless`
                THEN CAST('00000000000000000000000000000000' AS CHAR)
                ELSE `f`.`_vf_hub_1`
              END
              AND NOT `t`.`order_hk` <=> `f`.`_vf_hub_1`
            )
            OR (
              `t`.`product_hk` <> CASE
                WHEN `f`.`_vf_hub_2` IS NULL OR `f`.`_vf_hub_2_keyless`
                THEN CAST('00000000000000000000000000000000' AS CHAR)
                ELSE `f`.`_vf_hub_2`
              END
              AND NOT `t`.`product_hk` <=> `f`.`_vf_hub_2`
            )
          )
        ) IS TRUE
    )
) AS `_vf_row`;

-- Only if this returns a row: SELECT 1 FROM `_vf_new_1_rejected` LIMIT 1
INSERT INTO `main`.`vaultflow_rejects` (`table_name`, `reason`, `content`, `content_hash`, `load_date`)
SELECT DISTINCT
  'lnk_order_line' AS `table_name`,
  `r`.`reason`,
  `r`.`content`,
  MD5(`r`.`content`) AS `content_hash`,
  CAST('2025-02-28 23:00:00' AS DATETIME(6)) AS `load_date`
FROM `_vf_new_1_rejected` AS `r`
WHERE
  NOT EXISTS(
    SELECT
      1
    FROM (
      SELECT
        `kept`.`table_name`,
        `kept`.`reason`,
        `kept`.`content_hash`,
        CRC32(
          CONCAT_WS(
            '|',
            TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(`kept`.`reason`, '.', '0'), ':', '0'), ' ', '0')),
            TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(`kept`.`content_hash`, '.', '0'), ':', '0'), ' ', '0'))
          )
        ) AS `_vf_probe`
      FROM `main`.`vaultflow_rejects` AS `kept`
      LIMIT 18446744073709551614
    ) AS `kept`
    WHERE
      `kept`.`_vf_probe` = CRC32(
        CONCAT_WS(
          '|',
          TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(`r`.`reason`, '.', '0'), ':', '0'), ' ', '0')),
          TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(MD5(`r`.`content`), '.', '0'), ':', '0'), ' ', '0'))
        )
      )
      AND (
        `kept`.`table_name` = 'lnk_order_line'
        AND `kept`.`reason` = `r`.`reason`
        AND `kept`.`content_hash` = MD5(`r`.`content`)
      ) IS TRUE
  );

-- Rows read
SELECT
  (
    SELECT
      COUNT(*)
    FROM (
      SELECT
        `order_no`,
        `product_code`,
        `line_no`,
        `quantity`,
        `unit_price`
      FROM `main`.`feed_order_lines`
    ) AS `f`
  );

COMMIT;

-- satellite sat_customer, declared at shop/models/shop.hdv:169

BEGIN;

CREATE TEMPORARY TABLE `_vf_batch` AS
SELECT
  `f`.*,
  CASE
    WHEN `f`.`_vf_hub_1` IS NULL OR `f`.`_vf_hub_1_keyless`
    THEN CAST('00000000000000000000000000000000' AS CHAR)
    ELSE `f`.`_vf_hub_1`
  END AS `_vf_hash`,
  CAST('2025-02-28 23:00:00' AS DATETIME(6)) AS `_vf_at`
FROM (
  SELECT
    `f`.`customer_no`,
    `f`.`customer_name`,
    `f`.`segment`,
    `f`.`changed_at`,
    MD5(
      CASE
        WHEN OCTET_LENGTH(`f`.`customer_no`) = CHAR_LENGTH(`f`.`customer_no`)
        AND ASCII(`f`.`customer_no`) > 32
        AND ASCII(RIGHT(`f`.`customer_no`, 1)) > 32
        THEN UPPER(`f`.`customer_no`)
        WHEN `f`.`customer_no` <> ''
        THEN NULLIF(
          CAST(
            UPPER(
              REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(
                REGEXP_REPLACE(`f`.`customer_no`, '^[\\x00-\\x20]+|[\\x00-\\x20]+\\z', ''),
                'ß', 'SS'), 'ŉ', 'ʼN'), 'ǰ', 'J̌'), 'ΐ', 'Ϊ́'), 'ΰ', 'Ϋ́'), 'և', 'ԵՒ'), 'ẖ', 'H̱'), 'ẗ', 'T̈'), 'ẘ', 'W̊'), 'ẙ', 'Y̊'), 'ẚ', 'Aʾ'), 'ὐ', 'Υ̓'), 'ὒ', 'Υ̓̀'), 'ὔ', 'Υ̓́'), 'ὖ', 'Υ̓͂'), 'ᾀ', 'ἈΙ'), 'ᾁ', 'ἉΙ'), 'ᾂ', 'ἊΙ'), 'ᾃ', 'ἋΙ'), 'ᾄ', 'ἌΙ'), 'ᾅ', 'ἍΙ'), 'ᾆ', 'ἎΙ'), 'ᾇ', 'ἏΙ'), 'ᾈ', 'ἈΙ'), 'ᾉ', 'ἉΙ'), 'ᾊ', 'ἊΙ'), 'ᾋ', 'ἋΙ'), 'ᾌ', 'ἌΙ'), 'ᾍ', 'ἍΙ'), 'ᾎ', 'ἎΙ'), 'ᾏ', 'ἏΙ'), 'ᾐ', 'ἨΙ'), 'ᾑ', 'ἩΙ'), 'ᾒ', 'ἪΙ'), 'ᾓ', 'ἫΙ'), 'ᾔ', 'ἬΙ'), 'ᾕ', 'ἭΙ'), 'ᾖ', 'ἮΙ'), 'ᾗ', 'ἯΙ'), 'ᾘ', 'ἨΙ'), 'ᾙ', 'ἩΙ'), 'ᾚ', 'ἪΙ'), 'ᾛ', 'ἫΙ'), 'ᾜ', 'ἬΙ'), 'ᾝ', 'ἭΙ'), 'ᾞ', 'ἮΙ'), 'ᾟ', 'ἯΙ'), 'ᾠ', 'ὨΙ'), 'ᾡ', 'ὩΙ'), 'ᾢ', 'ὪΙ'), 'ᾣ', 'ὫΙ'), 'ᾤ', 'ὬΙ'), 'ᾥ', 'ὭΙ'), 'ᾦ', 'ὮΙ'), 'ᾧ', 'ὯΙ'), 'ᾨ', 'ὨΙ'), 'ᾩ', 'ὩΙ'), 'ᾪ', 'ὪΙ'), 'ᾫ', 'ὫΙ'), 'ᾬ', 'ὬΙ'), 'ᾭ', 'ὭΙ'), 'ᾮ', 'ὮΙ'), 'ᾯ', 'ὯΙ'), 'ᾲ', 'ᾺΙ'), 'ᾳ', 'ΑΙ'), 'ᾴ', 'ΆΙ'), 'ᾶ', 'Α͂'), 'ᾷ', 'Α͂Ι'), 'ᾼ', 'ΑΙ'), 'ῂ', 'ῊΙ'), 'ῃ', 'ΗΙ'), 'ῄ', 'ΉΙ'), 'ῆ', 'Η͂'), 'ῇ', 'Η͂Ι'), 'ῌ', 'ΗΙ'), 'ῒ', 'Ϊ̀'), 'ΐ', 'Ϊ́'), 'ῖ', 'Ι͂'), 'ῗ', 'Ϊ͂'), 'ῢ', 'Ϋ̀'), 'ΰ', 'Ϋ́'), 'ῤ', 'Ρ̓'), 'ῦ', 'Υ͂'), 'ῧ', 'Ϋ͂'), 'ῲ', 'ῺΙ'), 'ῳ', 'ΩΙ'), 'ῴ', 'ΏΙ'), 'ῶ', 'Ω͂'), 'ῷ', 'Ω͂Ι'), 'ῼ', 'ΩΙ'), 'ﬀ', 'FF'), 'ﬁ', 'FI'), 'ﬂ', 'FL'), 'ﬃ', 'FFI'), 'ﬄ', 'FFL'), 'ﬅ', 'ST'), 'ﬆ', 'ST'), 'ﬓ', 'ՄՆ'), 'ﬔ', 'ՄԵ'), 'ﬕ', 'ՄԻ'), 'ﬖ', 'ՎՆ'), 'ﬗ', 'ՄԽ'
              ) COLLATE utf8mb4_uca1400_as_cs
            ) AS CHAR
          ),
          ''
        )
        ELSE '^^'
      END
    ) AS `_vf_hub_1`,
    CASE
      WHEN ASCII(`f`.`customer_no`) > 32
      THEN FALSE
      WHEN REGEXP_REPLACE(`f`.`customer_no`, '^[\\x00-\\x20]+|[\\x00-\\x20]+\\z', '') <> ''
      THEN FALSE
      ELSE TRUE
    END AS `_vf_hub_1_keyless`
  FROM (
    SELECT
      `customer_no`,
      `customer_name`,
      `segment`,
      `changed_at`
    FROM `main`.`feed_customers`
  ) AS `f`
  LIMIT 18446744073709551614
) AS `f`;

-- Only if this returns a row: SELECT 1 FROM `_vf_batch` LIMIT 1
CREATE TEMPORARY TABLE `_vf_batch_unknown` AS
SELECT
  1 AS `_vf_one`
FROM `_vf_batch` AS `f`
WHERE
  NOT `f`.`_vf_hub_1_keyless`
  AND CASE
    WHEN `f`.`_vf_hub_1` IS NULL OR `f`.`_vf_hub_1_keyless`
    THEN CAST('00000000000000000000000000000000' AS CHAR)
    ELSE `f`.`_vf_hub_1`
  END = CAST('00000000000000000000000000000000' AS CHAR);

-- Only if this returns a row: SELECT 1 FROM `_vf_batch` LIMIT 1
CREATE TEMPORARY TABLE `_vf_crowded` AS
SELECT
  `f`.*,
  MAX(CASE WHEN `_vf_tier` = 1 AND `_vf_differs` THEN 1 ELSE 0 END) OVER (PARTITION BY `f`.`_vf_hash`, `f`.`_vf_at`) AS `_vf_undecided`
FROM (
  SELECT
    `f`.*,
    `f`.`_vf_window_3_0` AS `_vf_rank`,
    1 AS `_vf_tier`,
    NOT `f`.`_vf_window_3_1` <=> `f`.`_vf_window_3_2`
    OR NOT `f`.`_vf_window_3_3` <=> `f`.`_vf_window_3_4`
    OR NOT `f`.`_vf_window_3_5` <=> `f`.`_vf_window_3_6` AS `_vf_differs`
  FROM (
    SELECT
      `f`.*,
      ROW_NUMBER() OVER (
        PARTITION BY `f`.`_vf_hash`, `f`.`_vf_at`
        ORDER BY `f`.`customer_name` DESC, `f`.`segment` DESC, `f`.`changed_at` DESC, `f`.`customer_no` DESC
      ) AS `_vf_window_3_0`,
      `f`.`customer_name` AS `_vf_window_3_1`,
      FIRST_VALUE(`f`.`customer_name`) OVER (
        PARTITION BY `f`.`_vf_hash`, `f`.`_vf_at`
        ORDER BY `f`.`customer_name` DESC, `f`.`segment` DESC, `f`.`changed_at` DESC, `f`.`customer_no` DESC
      ) AS `_vf_window_3_2`,
      `f`.`segment` AS `_vf_window_3_3`,
      FIRST_VALUE(`f`.`segment`) OVER (
        PARTITION BY `f`.`_vf_hash`, `f`.`_vf_at`
        ORDER BY `f`.`customer_name` DESC, `f`.`segment` DESC, `f`.`changed_at` DESC, `f`.`customer_no` DESC
      ) AS `_vf_window_3_4`,
      `f`.`changed_at` AS `_vf_window_3_5`,
      FIRST_VALUE(`f`.`changed_at`) OVER (
        PARTITION BY `f`.`_vf_hash`, `f`.`_vf_at`
        ORDER BY `f`.`customer_name` DESC, `f`.`segment` DESC, `f`.`changed_at` DESC, `f`.`customer_no` DESC
      ) AS `_vf_window_3_6`
    FROM `_vf_batch` AS `f`
    WHERE
      NOT `f`.`_vf_hub_1_keyless`
      AND `f`.`_vf_hash` IN (
        SELECT
          `_vf_mark`
        FROM (
          SELECT
            `f`.`_vf_hash` AS `_vf_mark`
          FROM `_vf_batch` AS `f`
        ) AS `v`
        GROUP BY
          `_vf_mark`
        HAVING
          COUNT(*) > 1
      )
  ) AS `f`
) AS `f`;

-- Only if this returns a row: SELECT 1 FROM `_vf_crowded` LIMIT 1
-- Fails if it returns a row: feed 'customers' has conflicting rows for one key, and nothing says which is newer
SELECT
  *
FROM (
  SELECT
    `f`.`customer_no`,
    `f`.`customer_name`,
    `f`.`segment`,
    `f`.`changed_at`
  FROM `_vf_crowded` AS `f`
  WHERE
    `_vf_undecided` = 1 AND `_vf_tier` = 1
  LIMIT 18446744073709551614
) AS `faults`
LIMIT 5;

-- Only if this returns a row: SELECT 1 FROM `_vf_crowded` LIMIT 1
CREATE TEMPORARY TABLE `_vf_crowded_losers_1` AS
SELECT
  1 AS `_vf_one`
FROM `_vf_crowded`
WHERE
  `_vf_differs` AND NOT FALSE;

-- Only if this returns a row: SELECT 1 FROM `_vf_batch` LIMIT 1
CREATE TEMPORARY TABLE `_vf_rejected` AS
SELECT
  CAST('NULL key' AS CHAR) AS `reason`,
  CAST(
    JSON_OBJECT(
      'customer_no',
      `_vf_row`.`customer_no`,
      'customer_name',
      `_vf_row`.`customer_name`,
      'segment',
      `_vf_row`.`segment`,
      'changed_at',
      CASE
        WHEN INSTR(CAST(CAST(`_vf_row`.`changed_at` AS DATETIME(6)) AS CHAR), '.') > 0
        THEN TRIM(TRAILING '.' FROM TRIM(TRAILING '0' FROM CAST(CAST(`_vf_row`.`changed_at` AS DATETIME(6)) AS CHAR)))
        ELSE CAST(CAST(`_vf_row`.`changed_at` AS DATETIME(6)) AS CHAR)
      END
    ) AS CHAR
  ) AS `content`
FROM (
  SELECT
    `f`.`customer_no`,
    `f`.`customer_name`,
    `f`.`segment`,
    `f`.`changed_at`
  FROM `_vf_batch` AS `f`
  WHERE
    `f`.`_vf_hub_1_keyless`
) AS `_vf_row`
UNION ALL
SELECT
  CAST('conflicting duplicate' AS CHAR) AS `reason`,
  CAST(
    JSON_OBJECT(
      'customer_no',
      `_vf_row`.`customer_no`,
      'customer_name',
      `_vf_row`.`customer_name`,
      'segment',
      `_vf_row`.`segment`,
      'changed_at',
      CASE
        WHEN INSTR(CAST(CAST(`_vf_row`.`changed_at` AS DATETIME(6)) AS CHAR), '.') > 0
        THEN TRIM(TRAILING '.' FROM TRIM(TRAILING '0' FROM CAST(CAST(`_vf_row`.`changed_at` AS DATETIME(6)) AS CHAR)))
        ELSE CAST(CAST(`_vf_row`.`changed_at` AS DATETIME(6)) AS CHAR)
      END
    ) AS CHAR
  ) AS `content`
FROM (
  SELECT
    `f`.`customer_no`,
    `f`.`customer_name`,
    `f`.`segment`,
    `f`.`changed_at`
  FROM `_vf_crowded` AS `f`
  WHERE
    FALSE OR (
      `_vf_differs` AND NOT FALSE
    )
) AS `_vf_row`;

-- Only if this returns a row: SELECT 1 FROM `_vf_rejected` LIMIT 1
INSERT INTO `main`.`vaultflow_rejects` (`table_name`, `reason`, `content`, `content_hash`, `load_date`)
SELECT DISTINCT
  'sat_customer' AS `table_name`,
  `r`.`reason`,
  `r`.`content`,
  MD5(`r`.`content`) AS `content_hash`,
  CAST('2025-02-28 23:00:00' AS DATETIME(6)) AS `load_date`
FROM `_vf_rejected` AS `r`
WHERE
  NOT EXISTS(
    SELECT
      1
    FROM (
      SELECT
        `kept`.`table_name`,
        `kept`.`reason`,
        `kept`.`content_hash`,
        CRC32(
          CONCAT_WS(
            '|',
            TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(`kept`.`reason`, '.', '0'), ':', '0'), ' ', '0')),
            TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(`kept`.`content_hash`, '.', '0'), ':', '0'), ' ', '0'))
          )
        ) AS `_vf_probe`
      FROM `main`.`vaultflow_rejects` AS `kept`
      LIMIT 18446744073709551614
    ) AS `kept`
    WHERE
      `kept`.`_vf_probe` = CRC32(
        CONCAT_WS(
          '|',
          TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(`r`.`reason`, '.', '0'), ':', '0'), ' ', '0')),
          TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(MD5(`r`.`content`), '.', '0'), ':', '0'), ' ', '0'))
        )
      )
      AND (
        `kept`.`table_name` = 'sat_customer'
        AND `kept`.`reason` = `r`.`reason`
        AND `kept`.`content_hash` = MD5(`r`.`content`)
      ) IS TRUE
  );

-- Only if this returns a row: SELECT 1 FROM `_vf_batch` LIMIT 1
INSERT INTO `main`.`sat_customer` (`customer_hk`, `load_date`, `customer_name`, `segment`, `changed_at`, `record_source`)
SELECT
  `f`.`_vf_hash` AS `customer_hk`,
  `f`.`_vf_at` AS `load_date`,
  `f`.`customer_name`,
  `f`.`segment`,
  CAST(`f`.`changed_at` AS DATETIME(6)) AS `changed_at`,
  CAST('shop.customers' AS CHAR) AS `record_source`
FROM (
  SELECT
    `f`.`customer_no`,
    `f`.`customer_name`,
    `f`.`segment`,
    `f`.`changed_at`,
    `f`.`_vf_hash`,
    `f`.`_vf_at`
  FROM `_vf_batch` AS `f`
  WHERE
    NOT `f`.`_vf_hub_1_keyless`
    AND NOT EXISTS(
      SELECT
        1
      FROM (
        SELECT
          `c`.*,
          CRC32(
            CONCAT_WS(
              '|',
              TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(`c`.`_vf_hash`, '.', '0'), ':', '0'), ' ', '0'))
            )
          ) AS `_vf_probe`
        FROM `_vf_crowded` AS `c`
        LIMIT 18446744073709551614
      ) AS `c`
      WHERE
        `c`.`_vf_probe` = CRC32(
          CONCAT_WS(
            '|',
            TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(`f`.`_vf_hash`, '.', '0'), ':', '0'), ' ', '0'))
          )
        )
        AND (
          `c`.`_vf_hash` = `f`.`_vf_hash`
        ) IS TRUE
    )
  UNION ALL
  SELECT
    `f`.`customer_no`,
    `f`.`customer_name`,
    `f`.`segment`,
    `f`.`changed_at`,
    `f`.`_vf_hash`,
    `f`.`_vf_at`
  FROM `_vf_crowded` AS `f`
  WHERE
    `_vf_rank` = 1 AND NOT FALSE
) AS `f`;

-- Rows read
SELECT
  (
    SELECT
      COUNT(*)
    FROM (
      SELECT
        `customer_no`,
        `customer_name`,
        `segment`,
        `changed_at`
      FROM `main`.`feed_customers`
    ) AS `f`
  );

COMMIT;

-- satellite sat_address, declared at shop/models/shop.hdv:195

BEGIN;

CREATE TEMPORARY TABLE `_vf_batch` AS
SELECT
  `f`.*,
  CASE
    WHEN `f`.`_vf_hub_1` IS NULL OR `f`.`_vf_hub_1_keyless`
    THEN CAST('00000000000000000000000000000000' AS CHAR)
    ELSE `f`.`_vf_hub_1`
  END AS `_vf_hash`,
  CAST('2025-02-28 23:00:00' AS DATETIME(6)) AS `_vf_at`
FROM (
  SELECT
    `f`.`customer_no`,
    `f`.`city`,
    `f`.`country`,
    `f`.`changed_at`,
    MD5(
      CASE
        WHEN OCTET_LENGTH(`f`.`customer_no`) = CHAR_LENGTH(`f`.`customer_no`)
        AND ASCII(`f`.`customer_no`) > 32
        AND ASCII(RIGHT(`f`.`customer_no`, 1)) > 32
        THEN UPPER(`f`.`customer_no`)
        WHEN `f`.`customer_no` <> ''
        THEN NULLIF(
          CAST(
            UPPER(
              REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(
                REGEXP_REPLACE(`f`.`customer_no`, '^[\\x00-\\x20]+|[\\x00-\\x20]+\\z', ''),
                'ß', 'SS'), 'ŉ', 'ʼN'), 'ǰ', 'J̌'), 'ΐ', 'Ϊ́'), 'ΰ', 'Ϋ́'), 'և', 'ԵՒ'), 'ẖ', 'H̱'), 'ẗ', 'T̈'), 'ẘ', 'W̊'), 'ẙ', 'Y̊'), 'ẚ', 'Aʾ'), 'ὐ', 'Υ̓'), 'ὒ', 'Υ̓̀'), 'ὔ', 'Υ̓́'), 'ὖ', 'Υ̓͂'), 'ᾀ', 'ἈΙ'), 'ᾁ', 'ἉΙ'), 'ᾂ', 'ἊΙ'), 'ᾃ', 'ἋΙ'), 'ᾄ', 'ἌΙ'), 'ᾅ', 'ἍΙ'), 'ᾆ', 'ἎΙ'), 'ᾇ', 'ἏΙ'), 'ᾈ', 'ἈΙ'), 'ᾉ', 'ἉΙ'), 'ᾊ', 'ἊΙ'), 'ᾋ', 'ἋΙ'), 'ᾌ', 'ἌΙ'), 'ᾍ', 'ἍΙ'), 'ᾎ', 'ἎΙ'), 'ᾏ', 'ἏΙ'), 'ᾐ', 'ἨΙ'), 'ᾑ', 'ἩΙ'), 'ᾒ', 'ἪΙ'), 'ᾓ', 'ἫΙ'), 'ᾔ', 'ἬΙ'), 'ᾕ', 'ἭΙ'), 'ᾖ', 'ἮΙ'), 'ᾗ', 'ἯΙ'), 'ᾘ', 'ἨΙ'), 'ᾙ', 'ἩΙ'), 'ᾚ', 'ἪΙ'), 'ᾛ', 'ἫΙ'), 'ᾜ', 'ἬΙ'), 'ᾝ', 'ἭΙ'), 'ᾞ', 'ἮΙ'), 'ᾟ', 'ἯΙ'), 'ᾠ', 'ὨΙ'), 'ᾡ', 'ὩΙ'), 'ᾢ', 'ὪΙ'), 'ᾣ', 'ὫΙ'), 'ᾤ', 'ὬΙ'), 'ᾥ', 'ὭΙ'), 'ᾦ', 'ὮΙ'), 'ᾧ', 'ὯΙ'), 'ᾨ', 'ὨΙ'), 'ᾩ', 'ὩΙ'), 'ᾪ', 'ὪΙ'), 'ᾫ', 'ὫΙ'), 'ᾬ', 'ὬΙ'), 'ᾭ', 'ὭΙ'), 'ᾮ', 'ὮΙ'), 'ᾯ', 'ὯΙ'), 'ᾲ', 'ᾺΙ'), 'ᾳ', 'ΑΙ'), 'ᾴ', 'ΆΙ'), 'ᾶ', 'Α͂'), 'ᾷ', 'Α͂Ι'), 'ᾼ', 'ΑΙ'), 'ῂ', 'ῊΙ'), 'ῃ', 'ΗΙ'), 'ῄ', 'ΉΙ'), 'ῆ', 'Η͂'), 'ῇ', 'Η͂Ι'), 'ῌ', 'ΗΙ'), 'ῒ', 'Ϊ̀'), 'ΐ', 'Ϊ́'), 'ῖ', 'Ι͂'), 'ῗ', 'Ϊ͂'), 'ῢ', 'Ϋ̀'), 'ΰ', 'Ϋ́'), 'ῤ', 'Ρ̓'), 'ῦ', 'Υ͂'), 'ῧ', 'Ϋ͂'), 'ῲ', 'ῺΙ'), 'ῳ', 'ΩΙ'), 'ῴ', 'ΏΙ'), 'ῶ', 'Ω͂'), 'ῷ', 'Ω͂Ι'), 'ῼ', 'ΩΙ'), 'ﬀ', 'FF'), 'ﬁ', 'FI'), 'ﬂ', 'FL'), 'ﬃ', 'FFI'), 'ﬄ', 'FFL'), 'ﬅ', 'ST'), 'ﬆ', 'ST'), 'ﬓ', 'ՄՆ'), 'ﬔ', 'ՄԵ'), 'ﬕ', 'ՄԻ'), 'ﬖ', 'ՎՆ'), 'ﬗ', 'ՄԽ'
              ) COLLATE utf8mb4_uca1400_as_cs
            ) AS CHAR
          ),
          ''
        )
        ELSE '^^'
      END
    ) AS `_vf_hub_1`,
    CASE
      WHEN ASCII(`f`.`customer_no`) > 32
      THEN FALSE
      WHEN REGEXP_REPLACE(`f`.`customer_no`, '^[\\x00-\\x20]+|[\\x00-\\x20]+\\z', '') <> ''
      THEN FALSE
      ELSE TRUE
    END AS `_vf_hub_1_keyless`
  FROM (
    SELECT
      `customer_no`,
      `city`,
      `country`,
      `changed_at`
    FROM `main`.`feed_addresses`
  ) AS `f`
  LIMIT 18446744073709551614
) AS `f`;

-- Only if this returns a row: SELECT 1 FROM `_vf_batch` LIMIT 1
CREATE TEMPORARY TABLE `_vf_batch_unknown` AS
SELECT
  1 AS `_vf_one`
FROM `_vf_batch` AS `f`
WHERE
  NOT `f`.`_vf_hub_1_keyless`
  AND CASE
    WHEN `f`.`_vf_hub_1` IS NULL OR `f`.`_vf_hub_1_keyless`
    THEN CAST('00000000000000000000000000000000' AS CHAR)
    ELSE `f`.`_vf_hub_1`
  END = CAST('00000000000000000000000000000000' AS CHAR);

-- Only if this returns a row: SELECT 1 FROM `_vf_batch` LIMIT 1
CREATE TEMPORARY TABLE `_vf_crowded` AS
SELECT
  `f`.*,
  MAX(CASE WHEN `_vf_tier` = 1 AND `_vf_differs` THEN 1 ELSE 0 END) OVER (PARTITION BY `f`.`_vf_hash`, `f`.`_vf_at`) AS `_vf_undecided`
FROM (
  SELECT
    `f`.*,
    `f`.`_vf_window_3_0` AS `_vf_rank`,
    1 AS `_vf_tier`,
    NOT `f`.`_vf_window_3_1` <=> `f`.`_vf_window_3_2`
    OR NOT `f`.`_vf_window_3_3` <=> `f`.`_vf_window_3_4`
    OR NOT `f`.`_vf_window_3_5` <=> `f`.`_vf_window_3_6` AS `_vf_differs`
  FROM (
    SELECT
      `f`.*,
      ROW_NUMBER() OVER (
        PARTITION BY `f`.`_vf_hash`, `f`.`_vf_at`
        ORDER BY `f`.`city` DESC, `f`.`country` DESC, `f`.`changed_at` DESC, `f`.`customer_no` DESC
      ) AS `_vf_window_3_0`,
      `f`.`city` AS `_vf_window_3_1`,
      FIRST_VALUE(`f`.`city`) OVER (
        PARTITION BY `f`.`_vf_hash`, `f`.`_vf_at`
        ORDER BY `f`.`city` DESC, `f`.`country` DESC, `f`.`changed_at` DESC, `f`.`customer_no` DESC
      ) AS `_vf_window_3_2`,
      `f`.`country` AS `_vf_window_3_3`,
      FIRST_VALUE(`f`.`country`) OVER (
        PARTITION BY `f`.`_vf_hash`, `f`.`_vf_at`
        ORDER BY `f`.`city` DESC, `f`.`country` DESC, `f`.`changed_at` DESC, `f`.`customer_no` DESC
      ) AS `_vf_window_3_4`,
      `f`.`changed_at` AS `_vf_window_3_5`,
      FIRST_VALUE(`f`.`changed_at`) OVER (
        PARTITION BY `f`.`_vf_hash`, `f`.`_vf_at`
        ORDER BY `f`.`city` DESC, `f`.`country` DESC, `f`.`changed_at` DESC, `f`.`customer_no` DESC
      ) AS `_vf_window_3_6`
    FROM `_vf_batch` AS `f`
    WHERE
      NOT `f`.`_vf_hub_1_keyless`
      AND `f`.`_vf_hash` IN (
        SELECT
          `_vf_mark`
        FROM (
          SELECT
            `f`.`_vf_hash` AS `_vf_mark`
          FROM `_vf_batch` AS `f`
        ) AS `v`
        GROUP BY
          `_vf_mark`
        HAVING
          COUNT(*) > 1
      )
  ) AS `f`
) AS `f`;

-- Only if this returns a row: SELECT 1 FROM `_vf_crowded` LIMIT 1
-- Fails if it returns a row: feed 'addresses' has conflicting rows for one key, and nothing says which is newer
SELECT
  *
FROM (
  SELECT
    `f`.`customer_no`,
    `f`.`city`,
    `f`.`country`,
    `f`.`changed_at`
  FROM `_vf_crowded` AS `f`
  WHERE
    `_vf_undecided` = 1 AND `_vf_tier` = 1
  LIMIT 18446744073709551614
) AS `faults`
LIMIT 5;

-- Only if this returns a row: SELECT 1 FROM `_vf_crowded` LIMIT 1
CREATE TEMPORARY TABLE `_vf_crowded_losers_1` AS
SELECT
  1 AS `_vf_one`
FROM `_vf_crowded`
WHERE
  `_vf_differs` AND NOT FALSE;

-- Only if this returns a row: SELECT 1 FROM `_vf_batch` LIMIT 1
CREATE TEMPORARY TABLE `_vf_rejected` AS
SELECT
  CAST('NULL key' AS CHAR) AS `reason`,
  CAST(
    JSON_OBJECT(
      'customer_no',
      `_vf_row`.`customer_no`,
      'city',
      `_vf_row`.`city`,
      'country',
      `_vf_row`.`country`,
      'changed_at',
      CASE
        WHEN INSTR(CAST(CAST(`_vf_row`.`changed_at` AS DATETIME(6)) AS CHAR), '.') > 0
        THEN TRIM(TRAILING '.' FROM TRIM(TRAILING '0' FROM CAST(CAST(`_vf_row`.`changed_at` AS DATETIME(6)) AS CHAR)))
        ELSE CAST(CAST(`_vf_row`.`changed_at` AS DATETIME(6)) AS CHAR)
      END
    ) AS CHAR
  ) AS `content`
FROM (
  SELECT
    `f`.`customer_no`,
    `f`.`city`,
    `f`.`country`,
    `f`.`changed_at`
  FROM `_vf_batch` AS `f`
  WHERE
    `f`.`_vf_hub_1_keyless`
) AS `_vf_row`
UNION ALL
SELECT
  CAST('conflicting duplicate' AS CHAR) AS `reason`,
  CAST(
    JSON_OBJECT(
      'customer_no',
      `_vf_row`.`customer_no`,
      'city',
      `_vf_row`.`city`,
      'country',
      `_vf_row`.`country`,
      'changed_at',
      CASE
        WHEN INSTR(CAST(CAST(`_vf_row`.`changed_at` AS DATETIME(6)) AS CHAR), '.') > 0
        THEN TRIM(TRAILING '.' FROM TRIM(TRAILING '0' FROM CAST(CAST(`_vf_row`.`changed_at` AS DATETIME(6)) AS CHAR)))
        ELSE CAST(CAST(`_vf_row`.`changed_at` AS DATETIME(6)) AS CHAR)
      END
    ) AS CHAR
  ) AS `content`
FROM (
  SELECT
    `f`.`customer_no`,
    `f`.`city`,
    `f`.`country`,
    `f`.`changed_at`
  FROM `_vf_crowded` AS `f`
  WHERE
    FALSE OR (
      `_vf_differs` AND NOT FALSE
    )
) AS `_vf_row`;

-- Only if this returns a row: SELECT 1 FROM `_vf_rejected` LIMIT 1
INSERT INTO `main`.`vaultflow_rejects` (`table_name`, `reason`, `content`, `content_hash`, `load_date`)
SELECT DISTINCT
  'sat_address' AS `table_name`,
  `r`.`reason`,
  `r`.`content`,
  MD5(`r`.`content`) AS `content_hash`,
  CAST('2025-02-28 23:00:00' AS DATETIME(6)) AS `load_date`
FROM `_vf_rejected` AS `r`
WHERE
  NOT EXISTS(
    SELECT
      1
    FROM (
      SELECT
        `kept`.`table_name`,
        `kept`.`reason`,
        `kept`.`content_hash`,
        CRC32(
          CONCAT_WS(
            '|',
            TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(`kept`.`reason`, '.', '0'), ':', '0'), ' ', '0')),
            TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(`kept`.`content_hash`, '.', '0'), ':', '0'), ' ', '0'))
          )
        ) AS `_vf_probe`
      FROM `main`.`vaultflow_rejects` AS `kept`
      LIMIT 18446744073709551614
    ) AS `kept`
    WHERE
      `kept`.`_vf_probe` = CRC32(
        CONCAT_WS(
          '|',
          TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(`r`.`reason`, '.', '0'), ':', '0'), ' ', '0')),
          TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(MD5(`r`.`content`), '.', '0'), ':', '0'), ' ', '0'))
        )
      )
      AND (
        `kept`.`table_name` = 'sat_address'
        AND `kept`.`reason` = `r`.`reason`
        AND `kept`.`content_hash` = MD5(`r`.`content`)
      ) IS TRUE
  );

-- Only if this returns a row: SELECT 1 FROM `_vf_batch` LIMIT 1
INSERT INTO `main`.`sat_address` (`customer_hk`, `load_date`, `city`, `country`, `changed_at`, `record_source`)
SELECT
  `f`.`_vf_hash` AS `customer_hk`,
  `f`.`_vf_at` AS `load_date`,
  `f`.`city`,
  `f`.`country`,
  CAST(`f`.`changed_at` AS DATETIME(6)) AS `changed_at`,
  CAST('shop.addresses' AS CHAR) AS `record_source`
FROM (
  SELECT
    `f`.`customer_no`,
    `f`.`city`,
    `f`.`country`,
    `f`.`changed_at`,
    `f`.`_vf_hash`,
    `f`.`_vf_at`
  FROM `_vf_batch` AS `f`
  WHERE
    NOT `f`.`_vf_hub_1_keyless`
    AND NOT EXISTS(
      SELECT
        1
      FROM (
        SELECT
          `c`.*,
          CRC32(
            CONCAT_WS(
              '|',
              TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(`c`.`_vf_hash`, '.', '0'), ':', '0'), ' ', '0'))
            )
          ) AS `_vf_probe`
        FROM `_vf_crowded` AS `c`
        LIMIT 18446744073709551614
      ) AS `c`
      WHERE
        `c`.`_vf_probe` = CRC32(
          CONCAT_WS(
            '|',
            TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(`f`.`_vf_hash`, '.', '0'), ':', '0'), ' ', '0'))
          )
        )
        AND (
          `c`.`_vf_hash` = `f`.`_vf_hash`
        ) IS TRUE
    )
  UNION ALL
  SELECT
    `f`.`customer_no`,
    `f`.`city`,
    `f`.`country`,
    `f`.`changed_at`,
    `f`.`_vf_hash`,
    `f`.`_vf_at`
  FROM `_vf_crowded` AS `f`
  WHERE
    `_vf_rank` = 1 AND NOT FALSE
) AS `f`;

-- Rows read
SELECT
  (
    SELECT
      COUNT(*)
    FROM (
      SELECT
        `customer_no`,
        `city`,
        `country`,
        `changed_at`
      FROM `main`.`feed_addresses`
    ) AS `f`
  );

COMMIT;

-- satellite sat_order, declared at shop/models/shop.hdv:221

BEGIN;

CREATE TEMPORARY TABLE `_vf_batch` AS
SELECT
  `f`.*,
  CASE
    WHEN `f`.`_vf_hub_1` IS NULL OR `f`.`_vf_hub_1_keyless`
    THEN CAST('00000000000000000000000000000000' AS CHAR)
    ELSE `f`.`_vf_hub_1`
  END AS `_vf_hash`,
  CAST('2025-02-28 23:00:00' AS DATETIME(6)) AS `_vf_at`
FROM (
  SELECT
    `f`.`order_no`,
    `f`.`ordered_at`,
    `f`.`status`,
    MD5(
      CASE
        WHEN OCTET_LENGTH(`f`.`order_no`) = CHAR_LENGTH(`f`.`order_no`)
        AND ASCII(`f`.`order_no`) > 32
        AND ASCII(RIGHT(`f`.`order_no`, 1)) > 32
        THEN UPPER(`f`.`order_no`)
        WHEN `f`.`order_no` <> ''
        THEN NULLIF(
          CAST(
            UPPER(
              REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(
                REGEXP_REPLACE(`f`.`order_no`, '^[\\x00-\\x20]+|[\\x00-\\x20]+\\z', ''),
                'ß', 'SS'), 'ŉ', 'ʼN'), 'ǰ', 'J̌'), 'ΐ', 'Ϊ́'), 'ΰ', 'Ϋ́'), 'և', 'ԵՒ'), 'ẖ', 'H̱'), 'ẗ', 'T̈'), 'ẘ', 'W̊'), 'ẙ', 'Y̊'), 'ẚ', 'Aʾ'), 'ὐ', 'Υ̓'), 'ὒ', 'Υ̓̀'), 'ὔ', 'Υ̓́'), 'ὖ', 'Υ̓͂'), 'ᾀ', 'ἈΙ'), 'ᾁ', 'ἉΙ'), 'ᾂ', 'ἊΙ'), 'ᾃ', 'ἋΙ'), 'ᾄ', 'ἌΙ'), 'ᾅ', 'ἍΙ'), 'ᾆ', 'ἎΙ'), 'ᾇ', 'ἏΙ'), 'ᾈ', 'ἈΙ'), 'ᾉ', 'ἉΙ'), 'ᾊ', 'ἊΙ'), 'ᾋ', 'ἋΙ'), 'ᾌ', 'ἌΙ'), 'ᾍ', 'ἍΙ'), 'ᾎ', 'ἎΙ'), 'ᾏ', 'ἏΙ'), 'ᾐ', 'ἨΙ'), 'ᾑ', 'ἩΙ'), 'ᾒ', 'ἪΙ'), 'ᾓ', 'ἫΙ'), 'ᾔ', 'ἬΙ'), 'ᾕ', 'ἭΙ'), 'ᾖ', 'ἮΙ'), 'ᾗ', 'ἯΙ'), 'ᾘ', 'ἨΙ'), 'ᾙ', 'ἩΙ'), 'ᾚ', 'ἪΙ'), 'ᾛ', 'ἫΙ'), 'ᾜ', 'ἬΙ'), 'ᾝ', 'ἭΙ'), 'ᾞ', 'ἮΙ'), 'ᾟ', 'ἯΙ'), 'ᾠ', 'ὨΙ'), 'ᾡ', 'ὩΙ'), 'ᾢ', 'ὪΙ'), 'ᾣ', 'ὫΙ'), 'ᾤ', 'ὬΙ'), 'ᾥ', 'ὭΙ'), 'ᾦ', 'ὮΙ'), 'ᾧ', 'ὯΙ'), 'ᾨ', 'ὨΙ'), 'ᾩ', 'ὩΙ'), 'ᾪ', 'ὪΙ'), 'ᾫ', 'ὫΙ'), 'ᾬ', 'ὬΙ'), 'ᾭ', 'ὭΙ'), 'ᾮ', 'ὮΙ'), 'ᾯ', 'ὯΙ'), 'ᾲ', 'ᾺΙ'), 'ᾳ', 'ΑΙ'), 'ᾴ', 'ΆΙ'), 'ᾶ', 'Α͂'), 'ᾷ', 'Α͂Ι'), 'ᾼ', 'ΑΙ'), 'ῂ', 'ῊΙ'), 'ῃ', 'ΗΙ'), 'ῄ', 'ΉΙ'), 'ῆ', 'Η͂'), 'ῇ', 'Η͂Ι'), 'ῌ', 'ΗΙ'), 'ῒ', 'Ϊ̀'), 'ΐ', 'Ϊ́'), 'ῖ', 'Ι͂'), 'ῗ', 'Ϊ͂'), 'ῢ', 'Ϋ̀'), 'ΰ', 'Ϋ́'), 'ῤ', 'Ρ̓'), 'ῦ', 'Υ͂'), 'ῧ', 'Ϋ͂'), 'ῲ', 'ῺΙ'), 'ῳ', 'ΩΙ'), 'ῴ', 'ΏΙ'), 'ῶ', 'Ω͂'), 'ῷ', 'Ω͂Ι'), 'ῼ', 'ΩΙ'), 'ﬀ', 'FF'), 'ﬁ', 'FI'), 'ﬂ', 'FL'), 'ﬃ', 'FFI'), 'ﬄ', 'FFL'), 'ﬅ', 'ST'), 'ﬆ', 'ST'), 'ﬓ', 'ՄՆ'), 'ﬔ', 'ՄԵ'), 'ﬕ', 'ՄԻ'), 'ﬖ', 'ՎՆ'), 'ﬗ', 'ՄԽ'
              ) COLLATE utf8mb4_uca1400_as_cs
            ) AS CHAR
          ),
          ''
        )
        ELSE '^^'
      END
    ) AS `_vf_hub_1`,
    CASE
      WHEN ASCII(`f`.`order_no`) > 32
      THEN FALSE
      WHEN REGEXP_REPLACE(`f`.`order_no`, '^[\\x00-\\x20]+|[\\x00-\\x20]+\\z', '') <> ''
      THEN FALSE
      ELSE TRUE
    END AS `_vf_hub_1_keyless`
  FROM (
    SELECT
      `order_no`,
      `customer_no`,
      `ordered_at`,
      `status`
    FROM `main`.`feed_orders`
  ) AS `f`
  LIMIT 18446744073709551614
) AS `f`;

-- Only if this returns a row: SELECT 1 FROM `_vf_batch` LIMIT 1
CREATE TEMPORARY TABLE `_vf_batch_unknown` AS
SELECT
  1 AS `_vf_one`
FROM `_vf_batch` AS `f`
WHERE
  NOT `f`.`_vf_hub_1_keyless`
  AND CASE
    WHEN `f`.`_vf_hub_1` IS NULL OR `f`.`_vf_hub_1_keyless`
    THEN CAST('00000000000000000000000000000000' AS CHAR)
    ELSE `f`.`_vf_hub_1`
  END = CAST('00000000000000000000000000000000' AS CHAR);

-- Only if this returns a row: SELECT 1 FROM `_vf_batch` LIMIT 1
CREATE TEMPORARY TABLE `_vf_crowded` AS
SELECT
  `f`.*,
  MAX(CASE WHEN `_vf_tier` = 1 AND `_vf_differs` THEN 1 ELSE 0 END) OVER (PARTITION BY `f`.`_vf_hash`, `f`.`_vf_at`) AS `_vf_undecided`
FROM (
  SELECT
    `f`.*,
    `f`.`_vf_window_3_0` AS `_vf_rank`,
    1 AS `_vf_tier`,
    NOT `f`.`_vf_window_3_1` <=> `f`.`_vf_window_3_2`
    OR NOT `f`.`_vf_window_3_3` <=> `f`.`_vf_window_3_4` AS `_vf_differs`
  FROM (
    SELECT
      `f`.*,
      ROW_NUMBER() OVER (
        PARTITION BY `f`.`_vf_hash`, `f`.`_vf_at`
        ORDER BY `f`.`ordered_at` DESC, `f`.`status` DESC, `f`.`order_no` DESC
      ) AS `_vf_window_3_0`,
      `f`.`ordered_at` AS `_vf_window_3_1`,
      FIRST_VALUE(`f`.`ordered_at`) OVER (
        PARTITION BY `f`.`_vf_hash`, `f`.`_vf_at`
        ORDER BY `f`.`ordered_at` DESC, `f`.`status` DESC, `f`.`order_no` DESC
      ) AS `_vf_window_3_2`,
      `f`.`status` AS `_vf_window_3_3`,
      FIRST_VALUE(`f`.`status`) OVER (
        PARTITION BY `f`.`_vf_hash`, `f`.`_vf_at`
        ORDER BY `f`.`ordered_at` DESC, `f`.`status` DESC, `f`.`order_no` DESC
      ) AS `_vf_window_3_4`
    FROM `_vf_batch` AS `f`
    WHERE
      NOT `f`.`_vf_hub_1_keyless`
      AND `f`.`_vf_hash` IN (
        SELECT
          `_vf_mark`
        FROM (
          SELECT
            `f`.`_vf_hash` AS `_vf_mark`
          FROM `_vf_batch` AS `f`
        ) AS `v`
        GROUP BY
          `_vf_mark`
        HAVING
          COUNT(*) > 1
      )
  ) AS `f`
) AS `f`;

-- Only if this returns a row: SELECT 1 FROM `_vf_crowded` LIMIT 1
-- Fails if it returns a row: feed 'orders' has conflicting rows for one key, and nothing says which is newer
SELECT
  *
FROM (
  SELECT
    `f`.`order_no`,
    `f`.`ordered_at`,
    `f`.`status`
  FROM `_vf_crowded` AS `f`
  WHERE
    `_vf_undecided` = 1 AND `_vf_tier` = 1
  LIMIT 18446744073709551614
) AS `faults`
LIMIT 5;

-- Only if this returns a row: SELECT 1 FROM `_vf_crowded` LIMIT 1
CREATE TEMPORARY TABLE `_vf_crowded_losers_1` AS
SELECT
  1 AS `_vf_one`
FROM `_vf_crowded`
WHERE
  `_vf_differs` AND NOT FALSE;

-- Only if this returns a row: SELECT 1 FROM `_vf_batch` LIMIT 1
CREATE TEMPORARY TABLE `_vf_rejected` AS
SELECT
  CAST('NULL key' AS CHAR) AS `reason`,
  CAST(
    JSON_OBJECT(
      'order_no',
      `_vf_row`.`order_no`,
      'ordered_at',
      CASE
        WHEN INSTR(CAST(CAST(`_vf_row`.`ordered_at` AS DATETIME(6)) AS CHAR), '.') > 0
        THEN TRIM(TRAILING '.' FROM TRIM(TRAILING '0' FROM CAST(CAST(`_vf_row`.`ordered_at` AS DATETIME(6)) AS CHAR)))
        ELSE CAST(CAST(`_vf_row`.`ordered_at` AS DATETIME(6)) AS CHAR)
      END,
      'status',
      `_vf_row`.`status`
    ) AS CHAR
  ) AS `content`
FROM (
  SELECT
    `f`.`order_no`,
    `f`.`ordered_at`,
    `f`.`status`
  FROM `_vf_batch` AS `f`
  WHERE
    `f`.`_vf_hub_1_keyless`
) AS `_vf_row`
UNION ALL
SELECT
  CAST('conflicting duplicate' AS CHAR) AS `reason`,
  CAST(
    JSON_OBJECT(
      'order_no',
      `_vf_row`.`order_no`,
      'ordered_at',
      CASE
        WHEN INSTR(CAST(CAST(`_vf_row`.`ordered_at` AS DATETIME(6)) AS CHAR), '.') > 0
        THEN TRIM(TRAILING '.' FROM TRIM(TRAILING '0' FROM CAST(CAST(`_vf_row`.`ordered_at` AS DATETIME(6)) AS CHAR)))
        ELSE CAST(CAST(`_vf_row`.`ordered_at` AS DATETIME(6)) AS CHAR)
      END,
      'status',
      `_vf_row`.`status`
    ) AS CHAR
  ) AS `content`
FROM (
  SELECT
    `f`.`order_no`,
    `f`.`ordered_at`,
    `f`.`status`
  FROM `_vf_crowded` AS `f`
  WHERE
    FALSE OR (
      `_vf_differs` AND NOT FALSE
    )
) AS `_vf_row`;

-- Only if this returns a row: SELECT 1 FROM `_vf_rejected` LIMIT 1
INSERT INTO `main`.`vaultflow_rejects` (`table_name`, `reason`, `content`, `content_hash`, `load_date`)
SELECT DISTINCT
  'sat_order' AS `table_name`,
  `r`.`reason`,
  `r`.`content`,
  MD5(`r`.`content`) AS `content_hash`,
  CAST('2025-02-28 23:00:00' AS DATETIME(6)) AS `load_date`
FROM `_vf_rejected` AS `r`
WHERE
  NOT EXISTS(
    SELECT
      1
    FROM (
      SELECT
        `kept`.`table_name`,
        `kept`.`reason`,
        `kept`.`content_hash`,
        CRC32(
          CONCAT_WS(
            '|',
            TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(`kept`.`reason`, '.', '0'), ':', '0'), ' ', '0')),
            TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(`kept`.`content_hash`, '.', '0'), ':', '0'), ' ', '0'))
          )
        ) AS `_vf_probe`
      FROM `main`.`vaultflow_rejects` AS `kept`
      LIMIT 18446744073709551614
    ) AS `kept`
    WHERE
      `kept`.`_vf_probe` = CRC32(
        CONCAT_WS(
          '|',
          TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(`r`.`reason`, '.', '0'), ':', '0'), ' ', '0')),
          TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(MD5(`r`.`content`), '.', '0'), ':', '0'), ' ', '0'))
        )
      )
      AND (
        `kept`.`table_name` = 'sat_order'
        AND `kept`.`reason` = `r`.`reason`
        AND `kept`.`content_hash` = MD5(`r`.`content`)
      ) IS TRUE
  );

-- Only if this returns a row: SELECT 1 FROM `_vf_batch` LIMIT 1
INSERT INTO `main`.`sat_order` (`order_hk`, `load_date`, `ordered_at`, `status`, `record_source`)
SELECT
  `f`.`_vf_hash` AS `order_hk`,
  `f`.`_vf_at` AS `load_date`,
  CAST(`f`.`ordered_at` AS DATETIME(6)) AS `ordered_at`,
  `f`.`status`,
  CAST('shop.orders' AS CHAR) AS `record_source`
FROM (
  SELECT
    `f`.`order_no`,
    `f`.`ordered_at`,
    `f`.`status`,
    `f`.`_vf_hash`,
    `f`.`_vf_at`
  FROM `_vf_batch` AS `f`
  WHERE
    NOT `f`.`_vf_hub_1_keyless`
    AND NOT EXISTS(
      SELECT
        1
      FROM (
        SELECT
          `c`.*,
          CRC32(
            CONCAT_WS(
              '|',
              TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(`c`.`_vf_hash`, '.', '0'), ':', '0'), ' ', '0'))
            )
          ) AS `_vf_probe`
        FROM `_vf_crowded` AS `c`
        LIMIT 18446744073709551614
      ) AS `c`
      WHERE
        `c`.`_vf_probe` = CRC32(
          CONCAT_WS(
            '|',
            TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(`f`.`_vf_hash`, '.', '0'), ':', '0'), ' ', '0'))
          )
        )
        AND (
          `c`.`_vf_hash` = `f`.`_vf_hash`
        ) IS TRUE
    )
  UNION ALL
  SELECT
    `f`.`order_no`,
    `f`.`ordered_at`,
    `f`.`status`,
    `f`.`_vf_hash`,
    `f`.`_vf_at`
  FROM `_vf_crowded` AS `f`
  WHERE
    `_vf_rank` = 1 AND NOT FALSE
) AS `f`;

-- Rows read
SELECT
  (
    SELECT
      COUNT(*)
    FROM (
      SELECT
        `order_no`,
        `customer_no`,
        `ordered_at`,
        `status`
      FROM `main`.`feed_orders`
    ) AS `f`
  );

COMMIT;

-- satellite sat_order_line, declared at shop/models/shop.hdv:241

BEGIN;

CREATE TEMPORARY TABLE `_vf_batch` AS
SELECT
  `f`.*,
  CASE
    WHEN `f`.`_vf_link` IS NULL OR `f`.`_vf_link_keyless`
    THEN CAST('00000000000000000000000000000000' AS CHAR)
    ELSE `f`.`_vf_link`
  END AS `_vf_hash`,
  CAST('2025-02-28 23:00:00' AS DATETIME(6)) AS `_vf_at`
FROM (
  SELECT
    `f`.*,
    FALSE AS `_vf_link_keyless`
  FROM (
    SELECT
      `f`.*,
      MD5(
        NULLIF(
          CONCAT_WS(
            '||',
            COALESCE(UPPER(`f`.`_vf_hub_1`), '^^'),
            COALESCE(UPPER(`f`.`_vf_hub_2`), '^^'),
            COALESCE(CAST(`f`.`line_no` AS CHAR), '^^')
          ),
          ''
        )
      ) AS `_vf_link`
    FROM (
      SELECT
        `f`.`order_no`,
        `f`.`product_code`,
        `f`.`line_no`,
        `f`.`quantity`,
        `f`.`unit_price`,
        MD5(
          CASE
            WHEN OCTET_LENGTH(`f`.`order_no`) = CHAR_LENGTH(`f`.`order_no`)
            AND ASCII(`f`.`order_no`) > 32
            AND ASCII(RIGHT(`f`.`order_no`, 1)) > 32
            THEN UPPER(`f`.`order_no`)
            WHEN `f`.`order_no` <> ''
            THEN NULLIF(
              CAST(
                UPPER(
                  REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(
                    REGEXP_REPLACE(`f`.`order_no`, '^[\\x00-\\x20]+|[\\x00-\\x20]+\\z', ''),
                    'ß', 'SS'), 'ŉ', 'ʼN'), 'ǰ', 'J̌'), 'ΐ', 'Ϊ́'), 'ΰ', 'Ϋ́'), 'և', 'ԵՒ'), 'ẖ', 'H̱'), 'ẗ', 'T̈'), 'ẘ', 'W̊'), 'ẙ', 'Y̊'), 'ẚ', 'Aʾ'), 'ὐ', 'Υ̓'), 'ὒ', 'Υ̓̀'), 'ὔ', 'Υ̓́'), 'ὖ', 'Υ̓͂'), 'ᾀ', 'ἈΙ'), 'ᾁ', 'ἉΙ'), 'ᾂ', 'ἊΙ'), 'ᾃ', 'ἋΙ'), 'ᾄ', 'ἌΙ'), 'ᾅ', 'ἍΙ'), 'ᾆ', 'ἎΙ'), 'ᾇ', 'ἏΙ'), 'ᾈ', 'ἈΙ'), 'ᾉ', 'ἉΙ'), 'ᾊ', 'ἊΙ'), 'ᾋ', 'ἋΙ'), 'ᾌ', 'ἌΙ'), 'ᾍ', 'ἍΙ'), 'ᾎ', 'ἎΙ'), 'ᾏ', 'ἏΙ'), 'ᾐ', 'ἨΙ'), 'ᾑ', 'ἩΙ'), 'ᾒ', 'ἪΙ'), 'ᾓ', 'ἫΙ'), 'ᾔ', 'ἬΙ'), 'ᾕ', 'ἭΙ'), 'ᾖ', 'ἮΙ'), 'ᾗ', 'ἯΙ'), 'ᾘ', 'ἨΙ'), 'ᾙ', 'ἩΙ'), 'ᾚ', 'ἪΙ'), 'ᾛ', 'ἫΙ'), 'ᾜ', 'ἬΙ'), 'ᾝ', 'ἭΙ'), 'ᾞ', 'ἮΙ'), 'ᾟ', 'ἯΙ'), 'ᾠ', 'ὨΙ'), 'ᾡ', 'ὩΙ'), 'ᾢ', 'ὪΙ'), 'ᾣ', 'ὫΙ'), 'ᾤ', 'ὬΙ'), 'ᾥ', 'ὭΙ'), 'ᾦ', 'ὮΙ'), 'ᾧ', 'ὯΙ'), 'ᾨ', 'ὨΙ'), 'ᾩ', 'ὩΙ'), 'ᾪ', 'ὪΙ'), 'ᾫ', 'ὫΙ'), 'ᾬ', 'ὬΙ'), 'ᾭ', 'ὭΙ'), 'ᾮ', 'ὮΙ'), 'ᾯ', 'ὯΙ'), 'ᾲ', 'ᾺΙ'), 'ᾳ', 'ΑΙ'), 'ᾴ', 'ΆΙ'), 'ᾶ', 'Α͂'), 'ᾷ', 'Α͂Ι'), 'ᾼ', 'ΑΙ'), 'ῂ', 'ῊΙ'), 'ῃ', 'ΗΙ'), 'ῄ', 'ΉΙ'), 'ῆ', 'Η͂'), 'ῇ', 'Η͂Ι'), 'ῌ', 'ΗΙ'), 'ῒ', 'Ϊ̀'), 'ΐ', 'Ϊ́'), 'ῖ', 'Ι͂'), 'ῗ', 'Ϊ͂'), 'ῢ', 'Ϋ̀'), 'ΰ', 'Ϋ́'), 'ῤ', 'Ρ̓'), 'ῦ', 'Υ͂'), 'ῧ', 'Ϋ͂'), 'ῲ', 'ῺΙ'), 'ῳ', 'ΩΙ'), 'ῴ', 'ΏΙ'), 'ῶ', 'Ω͂'), 'ῷ', 'Ω͂Ι'), 'ῼ', 'ΩΙ'), 'ﬀ', 'FF'), 'ﬁ', 'FI'), 'ﬂ', 'FL'), 'ﬃ', 'FFI'), 'ﬄ', 'FFL'), 'ﬅ', 'ST'), 'ﬆ', 'ST'), 'ﬓ', 'ՄՆ'), 'ﬔ', 'ՄԵ'), 'ﬕ', 'ՄԻ'), 'ﬖ', 'ՎՆ'), 'ﬗ', 'ՄԽ'
                  ) COLLATE utf8mb4_uca1400_as_cs
                ) AS CHAR
              ),
              ''
            )
            ELSE '^^'
          END
        ) AS `_vf_hub_1`,
        CASE
          WHEN ASCII(`f`.`order_no`) > 32
          THEN FALSE
          WHEN REGEXP_REPLACE(`f`.`order_no`, '^[\\x00-\\x20]+|[\\x00-\\x20]+\\z', '') <> ''
          THEN FALSE
          ELSE TRUE
        END AS `_vf_hub_1_keyless`,
        MD5(
          CASE
            WHEN OCTET_LENGTH(`f`.`product_code`) = CHAR_LENGTH(`f`.`product_code`)
            AND ASCII(`f`.`product_code`) > 32
            AND ASCII(RIGHT(`f`.`product_code`, 1)) > 32
            THEN UPPER(`f`.`product_code`)
            WHEN `f`.`product_code` <> ''
            THEN NULLIF(
              CAST(
                UPPER(
                  REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(
                    REGEXP_REPLACE(`f`.`product_code`, '^[\\x00-\\x20]+|[\\x00-\\x20]+\\z', ''),
                    'ß', 'SS'), 'ŉ', 'ʼN'), 'ǰ', 'J̌'), 'ΐ', 'Ϊ́'), 'ΰ', 'Ϋ́'), 'և', 'ԵՒ'), 'ẖ', 'H̱'), 'ẗ', 'T̈'), 'ẘ', 'W̊'), 'ẙ', 'Y̊'), 'ẚ', 'Aʾ'), 'ὐ', 'Υ̓'), 'ὒ', 'Υ̓̀'), 'ὔ', 'Υ̓́'), 'ὖ', 'Υ̓͂'), 'ᾀ', 'ἈΙ'), 'ᾁ', 'ἉΙ'), 'ᾂ', 'ἊΙ'), 'ᾃ', 'ἋΙ'), 'ᾄ', 'ἌΙ'), 'ᾅ', 'ἍΙ'), 'ᾆ', 'ἎΙ'), 'ᾇ', 'ἏΙ'), 'ᾈ', 'ἈΙ'), 'ᾉ', 'ἉΙ'), 'ᾊ', 'ἊΙ'), 'ᾋ', 'ἋΙ'), 'ᾌ', 'ἌΙ'), 'ᾍ', 'ἍΙ'), 'ᾎ', 'ἎΙ'), 'ᾏ', 'ἏΙ'), 'ᾐ', 'ἨΙ'), 'ᾑ', 'ἩΙ'), 'ᾒ', 'ἪΙ'), 'ᾓ', 'ἫΙ'), 'ᾔ', 'ἬΙ'), 'ᾕ', 'ἭΙ'), 'ᾖ', 'ἮΙ'), 'ᾗ', 'ἯΙ'), 'ᾘ', 'ἨΙ'), 'ᾙ', 'ἩΙ'), 'ᾚ', 'ἪΙ'), 'ᾛ', 'ἫΙ'), 'ᾜ', 'ἬΙ'), 'ᾝ', 'ἭΙ'), 'ᾞ', 'ἮΙ'), 'ᾟ', 'ἯΙ'), 'ᾠ', 'ὨΙ'), 'ᾡ', 'ὩΙ'), 'ᾢ', 'ὪΙ'), 'ᾣ', 'ὫΙ'), 'ᾤ', 'ὬΙ'), 'ᾥ', 'ὭΙ'), 'ᾦ', 'ὮΙ'), 'ᾧ', 'ὯΙ'), 'ᾨ', 'ὨΙ'), 'ᾩ', 'ὩΙ'), 'ᾪ', 'ὪΙ'), 'ᾫ', 'ὫΙ'), 'ᾬ', 'ὬΙ'), 'ᾭ', 'ὭΙ'), 'ᾮ', 'ὮΙ'), 'ᾯ', 'ὯΙ'), 'ᾲ', 'ᾺΙ'), 'ᾳ', 'ΑΙ'), 'ᾴ', 'ΆΙ'), 'ᾶ', 'Α͂'), 'ᾷ', 'Α͂Ι'), 'ᾼ', 'ΑΙ'), 'ῂ', 'ῊΙ'), 'ῃ', 'ΗΙ'), 'ῄ', 'ΉΙ'), 'ῆ', 'Η͂'), 'ῇ', 'Η͂Ι'), 'ῌ', 'ΗΙ'), 'ῒ', 'Ϊ̀'), 'ΐ', 'Ϊ́'), 'ῖ', 'Ι͂'), 'ῗ', 'Ϊ͂'), 'ῢ', 'Ϋ̀'), 'ΰ', 'Ϋ́'), 'ῤ', 'Ρ̓'), 'ῦ', 'Υ͂'), 'ῧ', 'Ϋ͂'), 'ῲ', 'ῺΙ'), 'ῳ', 'ΩΙ'), 'ῴ', 'ΏΙ'), 'ῶ', 'Ω͂'), 'ῷ', 'Ω͂Ι'), 'ῼ', 'ΩΙ'), 'ﬀ', 'FF'), 'ﬁ', 'FI'), 'ﬂ', 'FL'), 'ﬃ', 'FFI'), 'ﬄ', 'FFL'), 'ﬅ', 'ST'), 'ﬆ', 'ST'), 'ﬓ', 'ՄՆ'), 'ﬔ', 'ՄԵ'), 'ﬕ', 'ՄԻ'), 'ﬖ', 'ՎՆ'), 'ﬗ', 'ՄԽ'
                  ) COLLATE utf8mb4_uca1400_as_cs
                ) AS CHAR
              ),
              ''
            )
            ELSE '^^'
          END
        ) AS `_vf_hub_2`,
        CASE
          WHEN ASCII(`f`.`product_code`) > 32
          THEN FALSE
          WHEN REGEXP_REPLACE(`f`.`product_code`, '^[\\x00-\\x20]+|[\\x00-\\x20]+\\z', '') <> ''
          THEN FALSE
          ELSE TRUE
        END AS `_vf_hub_2_keyless`
      FROM (
        SELECT
          `order_no`,
          `product_code`,
          `line_no`,
          `quantity`,
          `unit_price`
        FROM `main`.`feed_order_lines`
      ) AS `f`
      LIMIT 18446744073709551614
    ) AS `f`
  ) AS `f`
  LIMIT 18446744073709551614
) AS `f`;

-- Only if this returns a row: SELECT 1 FROM `_vf_batch` LIMIT 1
CREATE TEMPORARY TABLE `_vf_batch_unknown` AS
SELECT
  1 AS `_vf_one`
FROM `_vf_batch` AS `f`
WHERE
  NOT `f`.`_vf_link_keyless`
  AND CASE
    WHEN `f`.`_vf_link` IS NULL OR `f`.`_vf_link_keyless`
    THEN CAST('00000000000000000000000000000000' AS CHAR)
    ELSE `f`.`_vf_link`
  END = CAST('00000000000000000000000000000000' AS CHAR);

-- Only if this returns a row: SELECT 1 FROM `_vf_batch` LIMIT 1
CREATE TEMPORARY TABLE `_vf_crowded` AS
SELECT
  `f`.*,
  MAX(CASE WHEN `_vf_tier` = 1 AND `_vf_differs` THEN 1 ELSE 0 END) OVER (PARTITION BY `f`.`_vf_hash`, `f`.`_vf_at`) AS `_vf_undecided`
FROM (
  SELECT
    `f`.*,
    `f`.`_vf_window_3_0` AS `_vf_rank`,
    1 AS `_vf_tier`,
    NOT `f`.`_vf_window_3_1` <=> `f`.`_vf_window_3_2`
    OR NOT `f`.`_vf_window_3_3` <=> `f`.`_vf_window_3_4` AS `_vf_differs`
  FROM (
    SELECT
      `f`.*,
      ROW_NUMBER() OVER (
        PARTITION BY `f`.`_vf_hash`, `f`.`_vf_at`
        ORDER BY `f`.`quantity` DESC, `f`.`unit_price` DESC, `f`.`order_no` DESC, `f`.`product_code` DESC, `f`.`line_no` DESC
      ) AS `_vf_window_3_0`,
      `f`.`quantity` AS `_vf_window_3_1`,
      FIRST_VALUE(`f`.`quantity`) OVER (
        PARTITION BY `f`.`_vf_hash`, `f`.`_vf_at`
        ORDER BY `f`.`quantity` DESC, `f`.`unit_price` DESC, `f`.`order_no` DESC, `f`.`product_code` DESC, `f`.`line_no` DESC
      ) AS `_vf_window_3_2`,
      `f`.`unit_price` AS `_vf_window_3_3`,
      FIRST_VALUE(`f`.`unit_price`) OVER (
        PARTITION BY `f`.`_vf_hash`, `f`.`_vf_at`
        ORDER BY `f`.`quantity` DESC, `f`.`unit_price` DESC, `f`.`order_no` DESC, `f`.`product_code` DESC, `f`.`line_no` DESC
      ) AS `_vf_window_3_4`
    FROM `_vf_batch` AS `f`
    WHERE
      NOT `f`.`_vf_link_keyless`
      AND `f`.`_vf_hash` IN (
        SELECT
          `_vf_mark`
        FROM (
          SELECT
            `f`.`_vf_hash` AS `_vf_mark`
          FROM `_vf_batch` AS `f`
        ) AS `v`
        GROUP BY
          `_vf_mark`
        HAVING
          COUNT(*) > 1
      )
  ) AS `f`
) AS `f`;

-- Only if this returns a row: SELECT 1 FROM `_vf_crowded` LIMIT 1
-- Fails if it returns a row: feed 'order_lines' has conflicting rows for one key, and nothing says which is newer
SELECT
  *
FROM (
  SELECT
    `f`.`order_no`,
    `f`.`product_code`,
    `f`.`line_no`,
    `f`.`quantity`,
    `f`.`unit_price`
  FROM `_vf_crowded` AS `f`
  WHERE
    `_vf_undecided` = 1 AND `_vf_tier` = 1
  LIMIT 18446744073709551614
) AS `faults`
LIMIT 5;

-- Only if this returns a row: SELECT 1 FROM `_vf_crowded` LIMIT 1
CREATE TEMPORARY TABLE `_vf_crowded_losers_1` AS
SELECT
  1 AS `_vf_one`
FROM `_vf_crowded`
WHERE
  `_vf_differs` AND NOT FALSE;

-- Only if this returns a row: SELECT 1 FROM `_vf_batch` LIMIT 1
CREATE TEMPORARY TABLE `_vf_rejected` AS
SELECT
  CAST('NULL key' AS CHAR) AS `reason`,
  CAST(
    JSON_OBJECT(
      'order_no',
      `_vf_row`.`order_no`,
      'product_code',
      `_vf_row`.`product_code`,
      'line_no',
      `_vf_row`.`line_no`,
      'quantity',
      `_vf_row`.`quantity`,
      'unit_price',
      `_vf_row`.`unit_price`
    ) AS CHAR
  ) AS `content`
FROM (
  SELECT
    `f`.`order_no`,
    `f`.`product_code`,
    `f`.`line_no`,
    `f`.`quantity`,
    `f`.`unit_price`
  FROM `_vf_batch` AS `f`
  WHERE
    `f`.`_vf_link_keyless`
) AS `_vf_row`
UNION ALL
SELECT
  CAST('conflicting duplicate' AS CHAR) AS `reason`,
  CAST(
    JSON_OBJECT(
      'order_no',
      `_vf_row`.`order_no`,
      'product_code',
      `_vf_row`.`product_code`,
      'line_no',
      `_vf_row`.`line_no`,
      'quantity',
      `_vf_row`.`quantity`,
      'unit_price',
      `_vf_row`.`unit_price`
    ) AS CHAR
  ) AS `content`
FROM (
  SELECT
    `f`.`order_no`,
    `f`.`product_code`,
    `f`.`line_no`,
    `f`.`quantity`,
    `f`.`unit_price`
  FROM `_vf_crowded` AS `f`
  WHERE
    FALSE OR (
      `_vf_differs` AND NOT FALSE
    )
) AS `_vf_row`;

-- Only if this returns a row: SELECT 1 FROM `_vf_rejected` LIMIT 1
INSERT INTO `main`.`vaultflow_rejects` (`table_name`, `reason`, `content`, `content_hash`, `load_date`)
SELECT DISTINCT
  'sat_order_line' AS `table_name`,
  `r`.`reason`,
  `r`.`content`,
  MD5(`r`.`content`) AS `content_hash`,
  CAST('2025-02-28 23:00:00' AS DATETIME(6)) AS `load_date`
FROM `_vf_rejected` AS `r`
WHERE
  NOT EXISTS(
    SELECT
      1
    FROM (
      SELECT
        `kept`.`table_name`,
        `kept`.`reason`,
        `kept`.`content_hash`,
        CRC32(
          CONCAT_WS(
            '|',
            TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(`kept`.`reason`, '.', '0'), ':', '0'), ' ', '0')),
            TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(`kept`.`content_hash`, '.', '0'), ':', '0'), ' ', '0'))
          )
        ) AS `_vf_probe`
      FROM `main`.`vaultflow_rejects` AS `kept`
      LIMIT 18446744073709551614
    ) AS `kept`
    WHERE
      `kept`.`_vf_probe` = CRC32(
        CONCAT_WS(
          '|',
          TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(`r`.`reason`, '.', '0'), ':', '0'), ' ', '0')),
          TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(MD5(`r`.`content`), '.', '0'), ':', '0'), ' ', '0'))
        )
      )
      AND (
        `kept`.`table_name` = 'sat_order_line'
        AND `kept`.`reason` = `r`.`reason`
        AND `kept`.`content_hash` = MD5(`r`.`content`)
      ) IS TRUE
  );

-- Only if this returns a row: SELECT 1 FROM `_vf_batch` LIMIT 1
INSERT INTO `main`.`sat_order_line` (`order_line_hk`, `load_date`, `quantity`, `unit_price`, `record_source`)
SELECT
  `f`.`_vf_hash` AS `order_line_hk`,
  `f`.`_vf_at` AS `load_date`,
  `f`.`quantity`,
  CAST(`f`.`unit_price` AS DECIMAL(11,2)) AS `unit_price`,
  CAST('shop.order_lines' AS CHAR) AS `record_source`
FROM (
  SELECT
    `f`.`order_no`,
    `f`.`product_code`,
    `f`.`line_no`,
    `f`.`quantity`,
    `f`.`unit_price`,
    `f`.`_vf_hash`,
    `f`.`_vf_at`
  FROM `_vf_batch` AS `f`
  WHERE
    NOT `f`.`_vf_link_keyless`
    AND NOT EXISTS(
      SELECT
        1
      FROM (
        SELECT
          `c`.*,
          CRC32(
            CONCAT_WS(
              '|',
              TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(`c`.`_vf_hash`, '.', '0'), ':', '0'), ' ', '0'))
            )
          ) AS `_vf_probe`
        FROM `_vf_crowded` AS `c`
        LIMIT 18446744073709551614
      ) AS `c`
      WHERE
        `c`.`_vf_probe` = CRC32(
          CONCAT_WS(
            '|',
            TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(`f`.`_vf_hash`, '.', '0'), ':', '0'), ' ', '0'))
          )
        )
        AND (
          `c`.`_vf_hash` = `f`.`_vf_hash`
        ) IS TRUE
    )
  UNION ALL
  SELECT
    `f`.`order_no`,
    `f`.`product_code`,
    `f`.`line_no`,
    `f`.`quantity`,
    `f`.`unit_price`,
    `f`.`_vf_hash`,
    `f`.`_vf_at`
  FROM `_vf_crowded` AS `f`
  WHERE
    `_vf_rank` = 1 AND NOT FALSE
) AS `f`;

-- Rows read
SELECT
  (
    SELECT
      COUNT(*)
    FROM (
      SELECT
        `order_no`,
        `product_code`,
        `line_no`,
        `quantity`,
        `unit_price`
      FROM `main`.`feed_order_lines`
    ) AS `f`
  );

COMMIT;

-- satellite sat_product, declared at shop/models/shop.hdv:264

BEGIN;

CREATE TEMPORARY TABLE `_vf_batch` AS
SELECT
  `f`.*,
  CASE
    WHEN `f`.`_vf_hub_1` IS NULL OR `f`.`_vf_hub_1_keyless`
    THEN CAST('00000000000000000000000000000000' AS CHAR)
    ELSE `f`.`_vf_hub_1`
  END AS `_vf_hash`,
  CAST('2025-02-28 23:00:00' AS DATETIME(6)) AS `_vf_at`
FROM (
  SELECT
    `f`.`product_code`,
    `f`.`product_name`,
    `f`.`category`,
    `f`.`list_price`,
    `f`.`_vf_file_order`,
    MD5(
      CASE
        WHEN OCTET_LENGTH(`f`.`product_code`) = CHAR_LENGTH(`f`.`product_code`)
        AND ASCII(`f`.`product_code`) > 32
        AND ASCII(RIGHT(`f`.`product_code`, 1)) > 32
        THEN UPPER(`f`.`product_code`)
        WHEN `f`.`product_code` <> ''
        THEN NULLIF(
          CAST(
            UPPER(
              REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(REPLACE(
                REGEXP_REPLACE(`f`.`product_code`, '^[\\x00-\\x20]+|[\\x00-\\x20]+\\z', ''),
                'ß', 'SS'), 'ŉ', 'ʼN'), 'ǰ', 'J̌'), 'ΐ', 'Ϊ́'), 'ΰ', 'Ϋ́'), 'և', 'ԵՒ'), 'ẖ', 'H̱'), 'ẗ', 'T̈'), 'ẘ', 'W̊'), 'ẙ', 'Y̊'), 'ẚ', 'Aʾ'), 'ὐ', 'Υ̓'), 'ὒ', 'Υ̓̀'), 'ὔ', 'Υ̓́'), 'ὖ', 'Υ̓͂'), 'ᾀ', 'ἈΙ'), 'ᾁ', 'ἉΙ'), 'ᾂ', 'ἊΙ'), 'ᾃ', 'ἋΙ'), 'ᾄ', 'ἌΙ'), 'ᾅ', 'ἍΙ'), 'ᾆ', 'ἎΙ'), 'ᾇ', 'ἏΙ'), 'ᾈ', 'ἈΙ'), 'ᾉ', 'ἉΙ'), 'ᾊ', 'ἊΙ'), 'ᾋ', 'ἋΙ'), 'ᾌ', 'ἌΙ'), 'ᾍ', 'ἍΙ'), 'ᾎ', 'ἎΙ'), 'ᾏ', 'ἏΙ'), 'ᾐ', 'ἨΙ'), 'ᾑ', 'ἩΙ'), 'ᾒ', 'ἪΙ'), 'ᾓ', 'ἫΙ'), 'ᾔ', 'ἬΙ'), 'ᾕ', 'ἭΙ'), 'ᾖ', 'ἮΙ'), 'ᾗ', 'ἯΙ'), 'ᾘ', 'ἨΙ'), 'ᾙ', 'ἩΙ'), 'ᾚ', 'ἪΙ'), 'ᾛ', 'ἫΙ'), 'ᾜ', 'ἬΙ'), 'ᾝ', 'ἭΙ'), 'ᾞ', 'ἮΙ'), 'ᾟ', 'ἯΙ'), 'ᾠ', 'ὨΙ'), 'ᾡ', 'ὩΙ'), 'ᾢ', 'ὪΙ'), 'ᾣ', 'ὫΙ'), 'ᾤ', 'ὬΙ'), 'ᾥ', 'ὭΙ'), 'ᾦ', 'ὮΙ'), 'ᾧ', 'ὯΙ'), 'ᾨ', 'ὨΙ'), 'ᾩ', 'ὩΙ'), 'ᾪ', 'ὪΙ'), 'ᾫ', 'ὫΙ'), 'ᾬ', 'ὬΙ'), 'ᾭ', 'ὭΙ'), 'ᾮ', 'ὮΙ'), 'ᾯ', 'ὯΙ'), 'ᾲ', 'ᾺΙ'), 'ᾳ', 'ΑΙ'), 'ᾴ', 'ΆΙ'), 'ᾶ', 'Α͂'), 'ᾷ', 'Α͂Ι'), 'ᾼ', 'ΑΙ'), 'ῂ', 'ῊΙ'), 'ῃ', 'ΗΙ'), 'ῄ', 'ΉΙ'), 'ῆ', 'Η͂'), 'ῇ', 'Η͂Ι'), 'ῌ', 'ΗΙ'), 'ῒ', 'Ϊ̀'), 'ΐ', 'Ϊ́'), 'ῖ', 'Ι͂'), 'ῗ', 'Ϊ͂'), 'ῢ', 'Ϋ̀'), 'ΰ', 'Ϋ́'), 'ῤ', 'Ρ̓'), 'ῦ', 'Υ͂'), 'ῧ', 'Ϋ͂'), 'ῲ', 'ῺΙ'), 'ῳ', 'ΩΙ'), 'ῴ', 'ΏΙ'), 'ῶ', 'Ω͂'), 'ῷ', 'Ω͂Ι'), 'ῼ', 'ΩΙ'), 'ﬀ', 'FF'), 'ﬁ', 'FI'), 'ﬂ', 'FL'), 'ﬃ', 'FFI'), 'ﬄ', 'FFL'), 'ﬅ', 'ST'), 'ﬆ', 'ST'), 'ﬓ', 'ՄՆ'), 'ﬔ', 'ՄԵ'), 'ﬕ', 'ՄԻ'), 'ﬖ', 'ՎՆ'), 'ﬗ', 'ՄԽ'
              ) COLLATE utf8mb4_uca1400_as_cs
            ) AS CHAR
          ),
          ''
        )
        ELSE '^^'
      END
    ) AS `_vf_hub_1`,
    CASE
      WHEN ASCII(`f`.`product_code`) > 32
      THEN FALSE
      WHEN REGEXP_REPLACE(`f`.`product_code`, '^[\\x00-\\x20]+|[\\x00-\\x20]+\\z', '') <> ''
      THEN FALSE
      ELSE TRUE
    END AS `_vf_hub_1_keyless`
  FROM (
    SELECT
      `product_code`,
      `product_name`,
      `category`,
      `list_price`,
      `_vf_file_order`
    FROM `main`.`feed_products`
  ) AS `f`
  LIMIT 18446744073709551614
) AS `f`;

-- Only if this returns a row: SELECT 1 FROM `_vf_batch` LIMIT 1
CREATE TEMPORARY TABLE `_vf_batch_unknown` AS
SELECT
  1 AS `_vf_one`
FROM `_vf_batch` AS `f`
WHERE
  NOT `f`.`_vf_hub_1_keyless`
  AND CASE
    WHEN `f`.`_vf_hub_1` IS NULL OR `f`.`_vf_hub_1_keyless`
    THEN CAST('00000000000000000000000000000000' AS CHAR)
    ELSE `f`.`_vf_hub_1`
  END = CAST('00000000000000000000000000000000' AS CHAR);

-- Only if this returns a row: SELECT 1 FROM `_vf_batch` LIMIT 1
CREATE TEMPORARY TABLE `_vf_crowded` AS
SELECT
  `f`.*,
  MAX(CASE WHEN `_vf_tier` = 1 AND `_vf_differs` THEN 1 ELSE 0 END) OVER (PARTITION BY `f`.`_vf_hash`, `f`.`_vf_at`) AS `_vf_undecided`
FROM (
  SELECT
    `f`.*,
    `f`.`_vf_window_3_0` AS `_vf_rank`,
    `f`.`_vf_window_3_1` AS `_vf_tier`,
    NOT `f`.`_vf_window_3_2` <=> `f`.`_vf_window_3_3`
    OR NOT `f`.`_vf_window_3_4` <=> `f`.`_vf_window_3_5`
    OR NOT `f`.`_vf_window_3_6` <=> `f`.`_vf_window_3_7` AS `_vf_differs`
  FROM (
    SELECT
      `f`.*,
      ROW_NUMBER() OVER (
        PARTITION BY `f`.`_vf_hash`, `f`.`_vf_at`
        ORDER BY `f`.`_vf_file_order` DESC, `f`.`product_name` DESC, `f`.`category` DESC, `f`.`list_price` DESC, `f`.`product_code` DESC
      ) AS `_vf_window_3_0`,
      RANK() OVER (PARTITION BY `f`.`_vf_hash`, `f`.`_vf_at` ORDER BY `f`.`_vf_file_order` DESC) AS `_vf_window_3_1`,
      `f`.`product_name` AS `_vf_window_3_2`,
      FIRST_VALUE(`f`.`product_name`) OVER (
        PARTITION BY `f`.`_vf_hash`, `f`.`_vf_at`
        ORDER BY `f`.`_vf_file_order` DESC, `f`.`product_name` DESC, `f`.`category` DESC, `f`.`list_price` DESC, `f`.`product_code` DESC
      ) AS `_vf_window_3_3`,
      `f`.`category` AS `_vf_window_3_4`,
      FIRST_VALUE(`f`.`category`) OVER (
        PARTITION BY `f`.`_vf_hash`, `f`.`_vf_at`
        ORDER BY `f`.`_vf_file_order` DESC, `f`.`product_name` DESC, `f`.`category` DESC, `f`.`list_price` DESC, `f`.`product_code` DESC
      ) AS `_vf_window_3_5`,
      `f`.`list_price` AS `_vf_window_3_6`,
      FIRST_VALUE(`f`.`list_price`) OVER (
        PARTITION BY `f`.`_vf_hash`, `f`.`_vf_at`
        ORDER BY `f`.`_vf_file_order` DESC, `f`.`product_name` DESC, `f`.`category` DESC, `f`.`list_price` DESC, `f`.`product_code` DESC
      ) AS `_vf_window_3_7`
    FROM `_vf_batch` AS `f`
    WHERE
      NOT `f`.`_vf_hub_1_keyless`
      AND `f`.`_vf_hash` IN (
        SELECT
          `_vf_mark`
        FROM (
          SELECT
            `f`.`_vf_hash` AS `_vf_mark`
          FROM `_vf_batch` AS `f`
        ) AS `v`
        GROUP BY
          `_vf_mark`
        HAVING
          COUNT(*) > 1
      )
  ) AS `f`
) AS `f`;

-- Only if this returns a row: SELECT 1 FROM `_vf_crowded` LIMIT 1
CREATE TEMPORARY TABLE `_vf_crowded_losers_1` AS
SELECT
  1 AS `_vf_one`
FROM `_vf_crowded`
WHERE
  `_vf_differs` AND NOT FALSE;

-- Only if this returns a row: SELECT 1 FROM `_vf_batch` LIMIT 1
CREATE TEMPORARY TABLE `_vf_rejected` AS
SELECT
  CAST('NULL key' AS CHAR) AS `reason`,
  CAST(
    JSON_OBJECT(
      'product_code',
      `_vf_row`.`product_code`,
      'product_name',
      `_vf_row`.`product_name`,
      'category',
      `_vf_row`.`category`,
      'list_price',
      `_vf_row`.`list_price`
    ) AS CHAR
  ) AS `content`
FROM (
  SELECT
    `f`.`product_code`,
    `f`.`product_name`,
    `f`.`category`,
    `f`.`list_price`
  FROM `_vf_batch` AS `f`
  WHERE
    `f`.`_vf_hub_1_keyless`
) AS `_vf_row`
UNION ALL
SELECT
  CAST('conflicting duplicate' AS CHAR) AS `reason`,
  CAST(
    JSON_OBJECT(
      'product_code',
      `_vf_row`.`product_code`,
      'product_name',
      `_vf_row`.`product_name`,
      'category',
      `_vf_row`.`category`,
      'list_price',
      `_vf_row`.`list_price`
    ) AS CHAR
  ) AS `content`
FROM (
  SELECT
    `f`.`product_code`,
    `f`.`product_name`,
    `f`.`category`,
    `f`.`list_price`
  FROM `_vf_crowded` AS `f`
  WHERE
    FALSE OR (
      `_vf_differs` AND NOT FALSE
    )
) AS `_vf_row`;

-- Only if this returns a row: SELECT 1 FROM `_vf_rejected` LIMIT 1
INSERT INTO `main`.`vaultflow_rejects` (`table_name`, `reason`, `content`, `content_hash`, `load_date`)
SELECT DISTINCT
  'sat_product' AS `table_name`,
  `r`.`reason`,
  `r`.`content`,
  MD5(`r`.`content`) AS `content_hash`,
  CAST('2025-02-28 23:00:00' AS DATETIME(6)) AS `load_date`
FROM `_vf_rejected` AS `r`
WHERE
  NOT EXISTS(
    SELECT
      1
    FROM (
      SELECT
        `kept`.`table_name`,
        `kept`.`reason`,
        `kept`.`content_hash`,
        CRC32(
          CONCAT_WS(
            '|',
            TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(`kept`.`reason`, '.', '0'), ':', '0'), ' ', '0')),
            TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(`kept`.`content_hash`, '.', '0'), ':', '0'), ' ', '0'))
          )
        ) AS `_vf_probe`
      FROM `main`.`vaultflow_rejects` AS `kept`
      LIMIT 18446744073709551614
    ) AS `kept`
    WHERE
      `kept`.`_vf_probe` = CRC32(
        CONCAT_WS(
          '|',
          TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(`r`.`reason`, '.', '0'), ':', '0'), ' ', '0')),
          TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(MD5(`r`.`content`), '.', '0'), ':', '0'), ' ', '0'))
        )
      )
      AND (
        `kept`.`table_name` = 'sat_product'
        AND `kept`.`reason` = `r`.`reason`
        AND `kept`.`content_hash` = MD5(`r`.`content`)
      ) IS TRUE
  );

-- Only if this returns a row: SELECT 1 FROM `_vf_batch` LIMIT 1
INSERT INTO `main`.`sat_product` (`product_hk`, `load_date`, `product_name`, `category`, `list_price`, `record_source`)
SELECT
  `f`.`_vf_hash` AS `product_hk`,
  `f`.`_vf_at` AS `load_date`,
  `f`.`product_name`,
  `f`.`category`,
  CASE
    WHEN NOT (
      CAST(`f`.`list_price` AS DECIMAL(11,2)) = `f`.`list_price`
    )
    THEN CAST(
      EXP(
        1000 + CHAR_LENGTH(
          (
            @vaultflow_failure := CONCAT(
              CONCAT(
                '<vaultflow>',
                (
                  CONCAT(
                    CONCAT(
                      'field ''list_price'' of feed ''products'' holds ''',
                      LEFT(CAST(`f`.`list_price` AS CHAR), 200)
                    ),
                    ''', which does not fit the type decimal(11,2)\nCorrect the value, or give the model a type that holds it.'
                  )
                )
              ),
              '<vaultflow>'
            )
          )
        )
      ) AS DECIMAL(11,2)
    )
    ELSE CAST(`f`.`list_price` AS DECIMAL(11,2))
  END AS `list_price`,
  CAST('products.csv' AS CHAR) AS `record_source`
FROM (
  SELECT
    `f`.`product_code`,
    `f`.`product_name`,
    `f`.`category`,
    `f`.`list_price`,
    `f`.`_vf_hash`,
    `f`.`_vf_at`
  FROM `_vf_batch` AS `f`
  WHERE
    NOT `f`.`_vf_hub_1_keyless`
    AND NOT EXISTS(
      SELECT
        1
      FROM (
        SELECT
          `c`.*,
          CRC32(
            CONCAT_WS(
              '|',
              TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(`c`.`_vf_hash`, '.', '0'), ':', '0'), ' ', '0'))
            )
          ) AS `_vf_probe`
        FROM `_vf_crowded` AS `c`
        LIMIT 18446744073709551614
      ) AS `c`
      WHERE
        `c`.`_vf_probe` = CRC32(
          CONCAT_WS(
            '|',
            TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(`f`.`_vf_hash`, '.', '0'), ':', '0'), ' ', '0'))
          )
        )
        AND (
          `c`.`_vf_hash` = `f`.`_vf_hash`
        ) IS TRUE
    )
  UNION ALL
  SELECT
    `f`.`product_code`,
    `f`.`product_name`,
    `f`.`category`,
    `f`.`list_price`,
    `f`.`_vf_hash`,
    `f`.`_vf_at`
  FROM `_vf_crowded` AS `f`
  WHERE
    `_vf_rank` = 1 AND NOT FALSE
) AS `f`;

-- Rows read
SELECT
  (
    SELECT
      COUNT(*)
    FROM (
      SELECT
        `product_code`,
        `product_name`,
        `category`,
        `list_price`,
        `_vf_file_order`
      FROM `main`.`feed_products`
    ) AS `f`
  );

COMMIT;

-- SCD2 table customer_history, declared at shop/models/shop.hbv:8

BEGIN;

CREATE TEMPORARY TABLE `_vf_marks` AS
SELECT
  CAST('input 1' AS CHAR) AS `marker`,
  FALSE AS `fresh`,
  CAST(MAX(CAST(`i`.`load_date` AS DATETIME(6))) AS DATETIME(6)) AS `newest`,
  CAST(COALESCE(COUNT(*), 0) AS DECIMAL(38,0)) AS `rows`,
  CAST(
    COALESCE(
      SUM(
        (
          CAST(
            CONV(
              LEFT(
                MD5(
                  CONCAT(
                    QUOTE(`i`.`customer_hk`),
                    QUOTE(CAST(`i`.`changed_at` AS DATETIME(6))),
                    QUOTE(CAST(`i`.`load_date` AS DATETIME(6))),
                    QUOTE(`i`.`customer_name`),
                    QUOTE(`i`.`segment`)
                  )
                ),
                15
              ),
              16,
              10
            ) AS DECIMAL(19,0)
          ) DIV 1
        )
      ),
      0
    ) AS DECIMAL(38,0)
  ) AS `checksum`
FROM `main`.`sat_customer` AS `i`
UNION ALL
SELECT
  CAST('input 2' AS CHAR) AS `marker`,
  FALSE AS `fresh`,
  CAST(MAX(CAST(`i`.`load_date` AS DATETIME(6))) AS DATETIME(6)) AS `newest`,
  CAST(COALESCE(COUNT(*), 0) AS DECIMAL(38,0)) AS `rows`,
  CAST(
    COALESCE(
      SUM(
        (
          CAST(
            CONV(
              LEFT(
                MD5(
                  CONCAT(
                    QUOTE(`i`.`customer_hk`),
                    QUOTE(CAST(`i`.`changed_at` AS DATETIME(6))),
                    QUOTE(CAST(`i`.`load_date` AS DATETIME(6))),
                    QUOTE(`i`.`city`),
                    QUOTE(`i`.`country`)
                  )
                ),
                15
              ),
              16,
              10
            ) AS DECIMAL(19,0)
          ) DIV 1
        )
      ),
      0
    ) AS DECIMAL(38,0)
  ) AS `checksum`
FROM `main`.`sat_address` AS `i`
UNION ALL
SELECT
  CAST('input 3' AS CHAR) AS `marker`,
  FALSE AS `fresh`,
  CAST(MAX(CAST(`i`.`load_date` AS DATETIME(6))) AS DATETIME(6)) AS `newest`,
  CAST(COALESCE(COUNT(*), 0) AS DECIMAL(38,0)) AS `rows`,
  CAST(
    COALESCE(
      SUM(
        (
          CAST(
            CONV(
              LEFT(
                MD5(
                  CONCAT(
                    QUOTE(`i`.`customer_hk`),
                    QUOTE(CAST(`i`.`load_date` AS DATETIME(6))),
                    QUOTE(`i`.`customer_no`)
                  )
                ),
                15
              ),
              16,
              10
            ) AS DECIMAL(19,0)
          ) DIV 1
        )
      ),
      0
    ) AS DECIMAL(38,0)
  ) AS `checksum`
FROM `main`.`hub_customer` AS `i`;

CREATE TEMPORARY TABLE `_vf_stored` AS
SELECT
  CAST(COALESCE(COUNT(*), 0) AS DECIMAL(38,0)) AS `rows`,
  CAST(
    COALESCE(
      SUM(
        (
          CAST(
            CONV(
              LEFT(
                MD5(
                  CONCAT(
                    QUOTE(`customer_hk`),
                    QUOTE(`customer_no`),
                    QUOTE(`customer_name`),
                    QUOTE(`segment`),
                    QUOTE(`city`),
                    QUOTE(`country`),
                    QUOTE(`record_source`),
                    QUOTE(CAST(`changed_at` AS DATETIME(6))),
                    QUOTE(CAST(`valid_from` AS DATETIME(6))),
                    QUOTE(CAST(`valid_to` AS DATETIME(6)))
                  )
                ),
                15
              ),
              16,
              10
            ) AS DECIMAL(19,0)
          ) DIV 1
        )
      ),
      0
    ) AS DECIMAL(38,0)
  ) AS `checksum`
FROM `main`.`customer_history`
WHERE
  FALSE AND NOT EXISTS(
    SELECT
      1
    FROM `_vf_marks`
    WHERE
      `fresh`
  );

CREATE TEMPORARY TABLE `_vf_stale` AS
SELECT
  CAST('model' AS CHAR) AS `marker`;

-- Only if this returns a row: SELECT 1 WHERE EXISTS( SELECT 1 FROM `_vf_stale` ) OR EXISTS( SELECT 1 FROM `_vf_marks` WHERE `fresh` )
CREATE TEMPORARY TABLE `_vf_repeated_1` AS
SELECT
  `_vf_key`
FROM (
  SELECT
    CASE
      WHEN `l`.`customer_hk` IS NULL
      THEN CAST(
        EXP(
          1000 + CHAR_LENGTH(
            (
              @vaultflow_failure := CONCAT(
                CONCAT(
                  '<vaultflow>',
                  (
                    CONCAT(
                      CONCAT(
                        'satellite ''sat_customer'' has a NULL hash key at the time ',
                        COALESCE(CAST(CAST(`l`.`changed_at` AS DATETIME(6)) AS CHAR), 'NULL')
                      ),
                      '\nCorrect the row, or leave it out.'
                    )
                  )
                ),
                '<vaultflow>'
              )
            )
          )
        ) AS CHAR
      )
      ELSE `l`.`customer_hk`
    END AS `_vf_key`,
    CASE
      WHEN CAST(`l`.`changed_at` AS DATETIME(6)) IS NULL
      THEN CAST(
        EXP(
          1000 + CHAR_LENGTH(
            (
              @vaultflow_failure := CONCAT(
                CONCAT(
                  '<vaultflow>',
                  (
                    CONCAT(
                      CONCAT(
                        'satellite ''sat_customer'' has a NULL in its timestamp ''changed_at'' for the key ',
                        COALESCE(`l`.`customer_hk`, 'NULL')
                      ),
                      '\nCorrect the row, or leave it out.'
                    )
                  )
                ),
                '<vaultflow>'
              )
            )
          )
        ) AS DATETIME(6)
      )
      ELSE CAST(`l`.`changed_at` AS DATETIME(6))
    END AS `_vf_at`,
    CAST(`l`.`load_date` AS DATETIME(6)) AS `_vf_loaded`
  FROM `main`.`sat_customer` AS `l`
  WHERE
    TRUE
) AS `v`
GROUP BY
  `_vf_key`,
  `_vf_at`,
  `_vf_loaded`
HAVING
  COUNT(*) > 1;

-- Only if this returns a row: SELECT 1 WHERE EXISTS( SELECT 1 FROM `_vf_stale` ) OR EXISTS( SELECT 1 FROM `_vf_marks` WHERE `fresh` )
CREATE TEMPORARY TABLE `_vf_repeated_2` AS
SELECT
  `_vf_key`
FROM (
  SELECT
    CASE
      WHEN `l`.`customer_hk` IS NULL
      THEN CAST(
        EXP(
          1000 + CHAR_LENGTH(
            (
              @vaultflow_failure := CONCAT(
                CONCAT(
                  '<vaultflow>',
                  (
                    CONCAT(
                      CONCAT(
                        'satellite ''sat_address'' has a NULL hash key at the time ',
                        COALESCE(CAST(CAST(`l`.`changed_at` AS DATETIME(6)) AS CHAR), 'NULL')
                      ),
                      '\nCorrect the row, or leave it out.'
                    )
                  )
                ),
                '<vaultflow>'
              )
            )
          )
        ) AS CHAR
      )
      ELSE `l`.`customer_hk`
    END AS `_vf_key`,
    CASE
      WHEN CAST(`l`.`changed_at` AS DATETIME(6)) IS NULL
      THEN CAST(
        EXP(
          1000 + CHAR_LENGTH(
            (
              @vaultflow_failure := CONCAT(
                CONCAT(
                  '<vaultflow>',
                  (
                    CONCAT(
                      CONCAT(
                        'satellite ''sat_address'' has a NULL in its timestamp ''changed_at'' for the key ',
                        COALESCE(`l`.`customer_hk`, 'NULL')
                      ),
                      '\nCorrect the row, or leave it out.'
                    )
                  )
                ),
                '<vaultflow>'
              )
            )
          )
        ) AS DATETIME(6)
      )
      ELSE CAST(`l`.`changed_at` AS DATETIME(6))
    END AS `_vf_at`,
    CAST(`l`.`load_date` AS DATETIME(6)) AS `_vf_loaded`
  FROM `main`.`sat_address` AS `l`
  WHERE
    TRUE
) AS `v`
GROUP BY
  `_vf_key`,
  `_vf_at`,
  `_vf_loaded`
HAVING
  COUNT(*) > 1;

-- Only if this returns a row: SELECT 1 FROM `_vf_repeated_1` LIMIT 1
-- Fails if it returns a row: satellite 'sat_customer' has different rows for one key and time, and nothing says which is newer
SELECT
  *
FROM (
  SELECT
    `_vf_key` AS `customer_hk`,
    `_vf_at` AS `changed_at`,
    `_vf_value_0` AS `customer_name`,
    `_vf_value_1` AS `segment`
  FROM (
    SELECT
      `e`.*,
      MAX(CASE WHEN `_vf_tier` = 1 AND `_vf_differs` THEN 1 ELSE 0 END) OVER (PARTITION BY `_vf_key`, `_vf_at`) AS `_vf_undecided`
    FROM (
      SELECT
        `e`.*,
        `e`.`_vf_window_3_0` AS `_vf_rank`,
        `e`.`_vf_window_3_1` AS `_vf_tier`,
        NOT `e`.`_vf_window_3_2` <=> `e`.`_vf_window_3_3`
        OR NOT `e`.`_vf_window_3_4` <=> `e`.`_vf_window_3_5` AS `_vf_differs`
      FROM (
        SELECT
          `e`.*,
          ROW_NUMBER() OVER (
            PARTITION BY `_vf_key`, `_vf_at`
            ORDER BY `_vf_loaded` DESC, `_vf_value_0` DESC, `_vf_value_1` DESC
          ) AS `_vf_window_3_0`,
          RANK() OVER (PARTITION BY `_vf_key`, `_vf_at` ORDER BY `_vf_loaded` DESC) AS `_vf_window_3_1`,
          `_vf_value_0` AS `_vf_window_3_2`,
          FIRST_VALUE(`_vf_value_0`) OVER (
            PARTITION BY `_vf_key`, `_vf_at`
            ORDER BY `_vf_loaded` DESC, `_vf_value_0` DESC, `_vf_value_1` DESC
          ) AS `_vf_window_3_3`,
          `_vf_value_1` AS `_vf_window_3_4`,
          FIRST_VALUE(`_vf_value_1`) OVER (
            PARTITION BY `_vf_key`, `_vf_at`
            ORDER BY `_vf_loaded` DESC, `_vf_value_0` DESC, `_vf_value_1` DESC
          ) AS `_vf_window_3_5`
        FROM (
          SELECT
            CASE
              WHEN `l`.`customer_hk` IS NULL
              THEN CAST(
                EXP(
                  1000 + CHAR_LENGTH(
                    (
                      @vaultflow_failure := CONCAT(
                        CONCAT(
                          '<vaultflow>',
                          (
                            CONCAT(
                              CONCAT(
                                'satellite ''sat_customer'' has a NULL hash key at the time ',
                                COALESCE(CAST(CAST(`l`.`changed_at` AS DATETIME(6)) AS CHAR), 'NULL')
                              ),
                              '\nCorrect the row, or leave it out.'
                            )
                          )
                        ),
                        '<vaultflow>'
                      )
                    )
                  )
                ) AS CHAR
              )
              ELSE `l`.`customer_hk`
            END AS `_vf_key`,
            CASE
              WHEN CAST(`l`.`changed_at` AS DATETIME(6)) IS NULL
              THEN CAST(
                EXP(
                  1000 + CHAR_LENGTH(
                    (
                      @vaultflow_failure := CONCAT(
                        CONCAT(
                          '<vaultflow>',
                          (
                            CONCAT(
                              CONCAT(
                                'satellite ''sat_customer'' has a NULL in its timestamp ''changed_at'' for the key ',
                                COALESCE(`l`.`customer_hk`, 'NULL')
                              ),
                              '\nCorrect the row, or leave it out.'
                            )
                          )
                        ),
                        '<vaultflow>'
                      )
                    )
                  )
                ) AS DATETIME(6)
              )
              ELSE CAST(`l`.`changed_at` AS DATETIME(6))
            END AS `_vf_at`,
            CAST(`l`.`load_date` AS DATETIME(6)) AS `_vf_loaded`,
            `l`.`customer_name` AS `_vf_value_0`,
            `l`.`segment` AS `_vf_value_1`
          FROM `main`.`sat_customer` AS `l`
          WHERE
            `l`.`customer_hk` IN (
              SELECT
                `_vf_key`
              FROM `_vf_repeated_1`
            )
        ) AS `e`
      ) AS `e`
    ) AS `e`
  ) AS `e`
  WHERE
    `_vf_undecided` = 1 AND `_vf_tier` = 1
  LIMIT 18446744073709551614
) AS `faults`
LIMIT 5;

-- Only if this returns a row: SELECT 1 FROM `_vf_repeated_2` LIMIT 1
-- Fails if it returns a row: satellite 'sat_address' has different rows for one key and time, and nothing says which is newer
SELECT
  *
FROM (
  SELECT
    `_vf_key` AS `customer_hk`,
    `_vf_at` AS `changed_at`,
    `_vf_value_2` AS `city`,
    `_vf_value_3` AS `country`
  FROM (
    SELECT
      `e`.*,
      MAX(CASE WHEN `_vf_tier` = 1 AND `_vf_differs` THEN 1 ELSE 0 END) OVER (PARTITION BY `_vf_key`, `_vf_at`) AS `_vf_undecided`
    FROM (
      SELECT
        `e`.*,
        `e`.`_vf_window_3_0` AS `_vf_rank`,
        `e`.`_vf_window_3_1` AS `_vf_tier`,
        NOT `e`.`_vf_window_3_2` <=> `e`.`_vf_window_3_3`
        OR NOT `e`.`_vf_window_3_4` <=> `e`.`_vf_window_3_5` AS `_vf_differs`
      FROM (
        SELECT
          `e`.*,
          ROW_NUMBER() OVER (
            PARTITION BY `_vf_key`, `_vf_at`
            ORDER BY `_vf_loaded` DESC, `_vf_value_2` DESC, `_vf_value_3` DESC
          ) AS `_vf_window_3_0`,
          RANK() OVER (PARTITION BY `_vf_key`, `_vf_at` ORDER BY `_vf_loaded` DESC) AS `_vf_window_3_1`,
          `_vf_value_2` AS `_vf_window_3_2`,
          FIRST_VALUE(`_vf_value_2`) OVER (
            PARTITION BY `_vf_key`, `_vf_at`
            ORDER BY `_vf_loaded` DESC, `_vf_value_2` DESC, `_vf_value_3` DESC
          ) AS `_vf_window_3_3`,
          `_vf_value_3` AS `_vf_window_3_4`,
          FIRST_VALUE(`_vf_value_3`) OVER (
            PARTITION BY `_vf_key`, `_vf_at`
            ORDER BY `_vf_loaded` DESC, `_vf_value_2` DESC, `_vf_value_3` DESC
          ) AS `_vf_window_3_5`
        FROM (
          SELECT
            CASE
              WHEN `l`.`customer_hk` IS NULL
              THEN CAST(
                EXP(
                  1000 + CHAR_LENGTH(
                    (
                      @vaultflow_failure := CONCAT(
                        CONCAT(
                          '<vaultflow>',
                          (
                            CONCAT(
                              CONCAT(
                                'satellite ''sat_address'' has a NULL hash key at the time ',
                                COALESCE(CAST(CAST(`l`.`changed_at` AS DATETIME(6)) AS CHAR), 'NULL')
                              ),
                              '\nCorrect the row, or leave it out.'
                            )
                          )
                        ),
                        '<vaultflow>'
                      )
                    )
                  )
                ) AS CHAR
              )
              ELSE `l`.`customer_hk`
            END AS `_vf_key`,
            CASE
              WHEN CAST(`l`.`changed_at` AS DATETIME(6)) IS NULL
              THEN CAST(
                EXP(
                  1000 + CHAR_LENGTH(
                    (
                      @vaultflow_failure := CONCAT(
                        CONCAT(
                          '<vaultflow>',
                          (
                            CONCAT(
                              CONCAT(
                                'satellite ''sat_address'' has a NULL in its timestamp ''changed_at'' for the key ',
                                COALESCE(`l`.`customer_hk`, 'NULL')
                              ),
                              '\nCorrect the row, or leave it out.'
                            )
                          )
                        ),
                        '<vaultflow>'
                      )
                    )
                  )
                ) AS DATETIME(6)
              )
              ELSE CAST(`l`.`changed_at` AS DATETIME(6))
            END AS `_vf_at`,
            CAST(`l`.`load_date` AS DATETIME(6)) AS `_vf_loaded`,
            `l`.`city` AS `_vf_value_2`,
            `l`.`country` AS `_vf_value_3`
          FROM `main`.`sat_address` AS `l`
          WHERE
            `l`.`customer_hk` IN (
              SELECT
                `_vf_key`
              FROM `_vf_repeated_2`
            )
        ) AS `e`
      ) AS `e`
    ) AS `e`
  ) AS `e`
  WHERE
    `_vf_undecided` = 1 AND `_vf_tier` = 1
  LIMIT 18446744073709551614
) AS `faults`
LIMIT 5;

-- Only if this returns a row: SELECT 1 WHERE EXISTS( SELECT 1 FROM `_vf_stale` ) OR EXISTS( SELECT 1 FROM `_vf_marks` WHERE `fresh` )
CREATE TEMPORARY TABLE `_vf_leg_1` AS
SELECT
  `_vf_windows`.`_vf_window_3_0` AS `_vf_key`,
  `_vf_windows`.`_vf_window_3_1` AS `_vf_at`,
  `_vf_windows`.`_vf_window_3_2` AS `_vf_value_0`,
  `_vf_windows`.`_vf_window_3_3` AS `_vf_value_1`,
  CASE
    WHEN NOT `_vf_windows`.`_vf_window_3_2` <=> `_vf_windows`.`_vf_window_3_4`
    OR NOT `_vf_windows`.`_vf_window_3_3` <=> `_vf_windows`.`_vf_window_3_5`
    THEN 1
    ELSE 0
  END AS `_vf_opens`
FROM (
  SELECT
    `_vf_key` AS `_vf_window_3_0`,
    `_vf_at` AS `_vf_window_3_1`,
    `_vf_value_0` AS `_vf_window_3_2`,
    `_vf_value_1` AS `_vf_window_3_3`,
    LAG(`_vf_value_0`) OVER (PARTITION BY `_vf_key` ORDER BY `_vf_at` IS NULL, `_vf_at`) AS `_vf_window_3_4`,
    LAG(`_vf_value_1`) OVER (PARTITION BY `_vf_key` ORDER BY `_vf_at` IS NULL, `_vf_at`) AS `_vf_window_3_5`
  FROM (
    SELECT
      `e`.*,
      LEAD(`_vf_at`) OVER (
        PARTITION BY `_vf_key`
        ORDER BY `_vf_at` IS NULL, `_vf_at`, `_vf_loaded`, `_vf_value_0`, `_vf_value_1`
      ) AS `_vf_next`
    FROM (
      SELECT
        CASE
          WHEN `l`.`customer_hk` IS NULL
          THEN CAST(
            EXP(
              1000 + CHAR_LENGTH(
                (
                  @vaultflow_failure := CONCAT(
                    CONCAT(
                      '<vaultflow>',
                      (
                        CONCAT(
                          CONCAT(
                            'satellite ''sat_customer'' has a NULL hash key at the time ',
                            COALESCE(CAST(CAST(`l`.`changed_at` AS DATETIME(6)) AS CHAR), 'NULL')
                          ),
                          '\nCorrect the row, or leave it out.'
                        )
                      )
                    ),
                    '<vaultflow>'
                  )
                )
              )
            ) AS CHAR
          )
          ELSE `l`.`customer_hk`
        END AS `_vf_key`,
        CASE
          WHEN CAST(`l`.`changed_at` AS DATETIME(6)) IS NULL
          THEN CAST(
            EXP(
              1000 + CHAR_LENGTH(
                (
                  @vaultflow_failure := CONCAT(
                    CONCAT(
                      '<vaultflow>',
                      (
                        CONCAT(
                          CONCAT(
                            'satellite ''sat_customer'' has a NULL in its timestamp ''changed_at'' for the key ',
                            COALESCE(`l`.`customer_hk`, 'NULL')
                          ),
                          '\nCorrect the row, or leave it out.'
                        )
                      )
                    ),
                    '<vaultflow>'
                  )
                )
              )
            ) AS DATETIME(6)
          )
          ELSE CAST(`l`.`changed_at` AS DATETIME(6))
        END AS `_vf_at`,
        CAST(`l`.`load_date` AS DATETIME(6)) AS `_vf_loaded`,
        `l`.`customer_name` AS `_vf_value_0`,
        `l`.`segment` AS `_vf_value_1`
      FROM `main`.`sat_customer` AS `l`
      WHERE
        TRUE
    ) AS `e`
  ) AS `e`
  WHERE
    NOT `_vf_next` <=> `_vf_at`
) AS `_vf_windows`;

-- Only if this returns a row: SELECT 1 WHERE EXISTS( SELECT 1 FROM `_vf_stale` ) OR EXISTS( SELECT 1 FROM `_vf_marks` WHERE `fresh` )
CREATE TEMPORARY TABLE `_vf_leg_2` AS
SELECT
  `_vf_windows`.`_vf_window_3_0` AS `_vf_key`,
  `_vf_windows`.`_vf_window_3_1` AS `_vf_at`,
  `_vf_windows`.`_vf_window_3_2` AS `_vf_value_2`,
  `_vf_windows`.`_vf_window_3_3` AS `_vf_value_3`,
  CASE
    WHEN NOT `_vf_windows`.`_vf_window_3_2` <=> `_vf_windows`.`_vf_window_3_4`
    OR NOT `_vf_windows`.`_vf_window_3_3` <=> `_vf_windows`.`_vf_window_3_5`
    THEN 1
    ELSE 0
  END AS `_vf_opens`
FROM (
  SELECT
    `_vf_key` AS `_vf_window_3_0`,
    `_vf_at` AS `_vf_window_3_1`,
    `_vf_value_2` AS `_vf_window_3_2`,
    `_vf_value_3` AS `_vf_window_3_3`,
    LAG(`_vf_value_2`) OVER (PARTITION BY `_vf_key` ORDER BY `_vf_at` IS NULL, `_vf_at`) AS `_vf_window_3_4`,
    LAG(`_vf_value_3`) OVER (PARTITION BY `_vf_key` ORDER BY `_vf_at` IS NULL, `_vf_at`) AS `_vf_window_3_5`
  FROM (
    SELECT
      `e`.*,
      LEAD(`_vf_at`) OVER (
        PARTITION BY `_vf_key`
        ORDER BY `_vf_at` IS NULL, `_vf_at`, `_vf_loaded`, `_vf_value_2`, `_vf_value_3`
      ) AS `_vf_next`
    FROM (
      SELECT
        CASE
          WHEN `l`.`customer_hk` IS NULL
          THEN CAST(
            EXP(
              1000 + CHAR_LENGTH(
                (
                  @vaultflow_failure := CONCAT(
                    CONCAT(
                      '<vaultflow>',
                      (
                        CONCAT(
                          CONCAT(
                            'satellite ''sat_address'' has a NULL hash key at the time ',
                            COALESCE(CAST(CAST(`l`.`changed_at` AS DATETIME(6)) AS CHAR), 'NULL')
                          ),
                          '\nCorrect the row, or leave it out.'
                        )
                      )
                    ),
                    '<vaultflow>'
                  )
                )
              )
            ) AS CHAR
          )
          ELSE `l`.`customer_hk`
        END AS `_vf_key`,
        CASE
          WHEN CAST(`l`.`changed_at` AS DATETIME(6)) IS NULL
          THEN CAST(
            EXP(
              1000 + CHAR_LENGTH(
                (
                  @vaultflow_failure := CONCAT(
                    CONCAT(
                      '<vaultflow>',
                      (
                        CONCAT(
                          CONCAT(
                            'satellite ''sat_address'' has a NULL in its timestamp ''changed_at'' for the key ',
                            COALESCE(`l`.`customer_hk`, 'NULL')
                          ),
                          '\nCorrect the row, or leave it out.'
                        )
                      )
                    ),
                    '<vaultflow>'
                  )
                )
              )
            ) AS DATETIME(6)
          )
          ELSE CAST(`l`.`changed_at` AS DATETIME(6))
        END AS `_vf_at`,
        CAST(`l`.`load_date` AS DATETIME(6)) AS `_vf_loaded`,
        `l`.`city` AS `_vf_value_2`,
        `l`.`country` AS `_vf_value_3`
      FROM `main`.`sat_address` AS `l`
      WHERE
        TRUE
    ) AS `e`
  ) AS `e`
  WHERE
    NOT `_vf_next` <=> `_vf_at`
) AS `_vf_windows`;

-- Only if this returns a row: SELECT 1 WHERE EXISTS( SELECT 1 FROM `_vf_stale` ) OR EXISTS( SELECT 1 FROM `_vf_marks` WHERE `fresh` )
DELETE `t` FROM `main`.`customer_history` AS `t`
WHERE TRUE;

-- Only if this returns a row: SELECT 1 WHERE EXISTS( SELECT 1 FROM `_vf_stale` ) OR EXISTS( SELECT 1 FROM `_vf_marks` WHERE `fresh` )
INSERT INTO `main`.`customer_history` (`customer_hk`, `customer_no`, `customer_name`, `segment`, `city`, `country`, `record_source`, `changed_at`, `valid_from`, `valid_to`)
SELECT
  `n`.`customer_hk`,
  `n`.`customer_no`,
  `n`.`customer_name`,
  `n`.`segment`,
  `n`.`city`,
  `n`.`country`,
  `n`.`record_source`,
  `n`.`changed_at`,
  `n`.`valid_from`,
  `n`.`valid_to`
FROM (
  SELECT
    `_vf_input_0` AS `customer_hk`,
    `_vf_input_1` AS `customer_no`,
    `_vf_input_2` AS `customer_name`,
    `_vf_input_3` AS `segment`,
    `_vf_input_4` AS `city`,
    `_vf_input_5` AS `country`,
    `_vf_input_6` AS `record_source`,
    CAST(`_vf_input_7` AS DATETIME(6)) AS `changed_at`,
    CAST(`_vf_input_8` AS DATETIME(6)) AS `valid_from`,
    CAST(`_vf_input_9` AS DATETIME(6)) AS `valid_to`
  FROM (
    SELECT
      `v`.`_vf_key` AS `_vf_input_0`,
      `h`.`customer_no` AS `_vf_input_1`,
      `v`.`_vf_target_1` AS `_vf_input_2`,
      `v`.`_vf_target_2` AS `_vf_input_3`,
      `v`.`_vf_target_3` AS `_vf_input_4`,
      `v`.`_vf_target_4` AS `_vf_input_5`,
      LEFT(`v`.`_vf_source`, 100) AS `_vf_input_6`,
      `v`.`_vf_last` AS `_vf_input_7`,
      `v`.`_vf_from` AS `_vf_input_8`,
      `v`.`_vf_to` AS `_vf_input_9`
    FROM (
      SELECT
        `s`.`_vf_key`,
        `s`.`_vf_first`,
        `s`.`_vf_last`,
        CASE
          WHEN `s`.`_vf_first` = `s`.`_vf_earliest`
          THEN CAST('1900-01-01 00:00:00' AS DATETIME(6))
          WHEN `s`.`_vf_first` <= CAST('1900-01-01 00:00:00' AS DATETIME(6))
          OR `s`.`_vf_first` >= CAST('9999-12-31 23:59:59' AS DATETIME(6))
          THEN CAST(
            EXP(
              1000 + CHAR_LENGTH(
                (
                  @vaultflow_failure := CONCAT(
                    CONCAT(
                      '<vaultflow>',
                      (
                        CONCAT(
                          CONCAT(
                            CONCAT(
                              CONCAT(CONCAT('the key ', `s`.`_vf_key`), ' changes at '),
                              CASE
                                WHEN INSTR(CAST(CAST(`s`.`_vf_first` AS DATETIME(6)) AS CHAR), '.') > 0
                                THEN TRIM(TRAILING '.' FROM TRIM(TRAILING '0' FROM CAST(CAST(`s`.`_vf_first` AS DATETIME(6)) AS CHAR)))
                                ELSE CAST(CAST(`s`.`_vf_first` AS DATETIME(6)) AS CHAR)
                              END
                            ),
                            ', which is not between the open start and the open end\n'
                          ),
                          'Correct the row, or the sentinels.'
                        )
                      )
                    ),
                    '<vaultflow>'
                  )
                )
              )
            ) AS DATETIME(6)
          )
          ELSE `s`.`_vf_first`
        END AS `_vf_from`,
        COALESCE(`s`.`_vf_to`, CAST('9999-12-31 23:59:59' AS DATETIME(6))) AS `_vf_to`,
        `l0`.`_vf_value_0` AS `_vf_target_1`,
        `l0`.`_vf_value_1` AS `_vf_target_2`,
        `l1`.`_vf_value_2` AS `_vf_target_3`,
        `l1`.`_vf_value_3` AS `_vf_target_4`,
        CONCAT_WS(
          ', ',
          CASE WHEN `s`.`_vf_pointer_1` >= `s`.`_vf_first` THEN 'sat_address' END,
          CASE WHEN `s`.`_vf_pointer_0` >= `s`.`_vf_first` THEN 'sat_customer' END
        ) AS `_vf_source`
      FROM (
        SELECT
          `_vf_key`,
          `_vf_pointer_0`,
          `_vf_pointer_1`,
          `_vf_first`,
          `_vf_earliest`,
          `_vf_last`,
          `_vf_to`
        FROM (
          SELECT
            `_vf_windows`.`_vf_window_3_0` AS `_vf_key`,
            `_vf_windows`.`_vf_window_3_1` AS `_vf_pointer_0`,
            `_vf_windows`.`_vf_window_3_2` AS `_vf_pointer_1`,
            COALESCE(`_vf_windows`.`_vf_window_3_3`, `_vf_windows`.`_vf_window_3_4`) AS `_vf_first`,
            `_vf_windows`.`_vf_window_3_4` AS `_vf_earliest`,
            `_vf_windows`.`_vf_window_3_5` AS `_vf_last`,
            `_vf_windows`.`_vf_window_3_6` AS `_vf_to`,
            `_vf_windows`.`_vf_window_3_7` AS `_vf_next_opens`
          FROM (
            SELECT
              `_vf_key` AS `_vf_window_3_0`,
              MAX(CASE WHEN `_vf_leg` = 0 THEN `_vf_at` END) OVER (PARTITION BY `_vf_key` ORDER BY `_vf_at` IS NULL, `_vf_at`, `_vf_opens` DESC) AS `_vf_window_3_1`,
              MAX(CASE WHEN `_vf_leg` = 1 THEN `_vf_at` END) OVER (PARTITION BY `_vf_key` ORDER BY `_vf_at` IS NULL, `_vf_at`, `_vf_opens` DESC) AS `_vf_window_3_2`,
              MAX(CASE WHEN `_vf_opens` = 1 THEN `_vf_at` END) OVER (PARTITION BY `_vf_key` ORDER BY `_vf_at` IS NULL, `_vf_at`, `_vf_opens` DESC) AS `_vf_window_3_3`,
              FIRST_VALUE(`_vf_at`) OVER (PARTITION BY `_vf_key` ORDER BY `_vf_at` IS NULL, `_vf_at`, `_vf_opens` DESC) AS `_vf_window_3_4`,
              `_vf_at` AS `_vf_window_3_5`,
              LEAD(`_vf_at`) OVER (PARTITION BY `_vf_key` ORDER BY `_vf_at` IS NULL, `_vf_at`, `_vf_opens` DESC) AS `_vf_window_3_6`,
              LEAD(`_vf_opens`) OVER (PARTITION BY `_vf_key` ORDER BY `_vf_at` IS NULL, `_vf_at`, `_vf_opens` DESC) AS `_vf_window_3_7`
            FROM (
              SELECT
                `_vf_key`,
                `_vf_at`,
                `_vf_opens`,
                0 AS `_vf_leg`
              FROM `_vf_leg_1`
              UNION ALL
              SELECT
                `_vf_key`,
                `_vf_at`,
                `_vf_opens`,
                1 AS `_vf_leg`
              FROM `_vf_leg_2`
            ) AS `e`
          ) AS `_vf_windows`
        ) AS `e`
        WHERE
          `_vf_to` IS NULL OR (
            `_vf_to` > `_vf_last` AND `_vf_next_opens` = 1
          )
      ) AS `s`
      LEFT JOIN (
        SELECT
          `l0`.*,
          CRC32(
            CONCAT_WS(
              '|',
              TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(`l0`.`_vf_key`, '.', '0'), ':', '0'), ' ', '0')),
              TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(`l0`.`_vf_at`, '.', '0'), ':', '0'), ' ', '0'))
            )
          ) AS `_vf_probe`
        FROM `_vf_leg_1` AS `l0`
        LIMIT 18446744073709551614
      ) AS `l0`
        ON `l0`.`_vf_probe` = CRC32(
          CONCAT_WS(
            '|',
            TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(`s`.`_vf_key`, '.', '0'), ':', '0'), ' ', '0')),
            TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(`s`.`_vf_pointer_0`, '.', '0'), ':', '0'), ' ', '0'))
          )
        )
        AND (
          `l0`.`_vf_key` = `s`.`_vf_key` AND `l0`.`_vf_at` = `s`.`_vf_pointer_0`
        ) IS TRUE
      LEFT JOIN (
        SELECT
          `l1`.*,
          CRC32(
            CONCAT_WS(
              '|',
              TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(`l1`.`_vf_key`, '.', '0'), ':', '0'), ' ', '0')),
              TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(`l1`.`_vf_at`, '.', '0'), ':', '0'), ' ', '0'))
            )
          ) AS `_vf_probe`
        FROM `_vf_leg_2` AS `l1`
        LIMIT 18446744073709551614
      ) AS `l1`
        ON `l1`.`_vf_probe` = CRC32(
          CONCAT_WS(
            '|',
            TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(`s`.`_vf_key`, '.', '0'), ':', '0'), ' ', '0')),
            TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(`s`.`_vf_pointer_1`, '.', '0'), ':', '0'), ' ', '0'))
          )
        )
        AND (
          `l1`.`_vf_key` = `s`.`_vf_key` AND `l1`.`_vf_at` = `s`.`_vf_pointer_1`
        ) IS TRUE
    ) AS `v`
    LEFT JOIN (
      SELECT
        `h`.`customer_hk`,
        `h`.`customer_no`,
        CRC32(
          CONCAT_WS(
            '|',
            TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(`h`.`customer_hk`, '.', '0'), ':', '0'), ' ', '0'))
          )
        ) AS `_vf_probe`
      FROM `main`.`hub_customer` AS `h`
      LIMIT 18446744073709551614
    ) AS `h`
      ON `h`.`_vf_probe` = CRC32(
        CONCAT_WS(
          '|',
          TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(`v`.`_vf_key`, '.', '0'), ':', '0'), ' ', '0'))
        )
      )
      AND (
        `h`.`customer_hk` = `v`.`_vf_key`
      ) IS TRUE
  ) AS `c`
) AS `n`;

-- Only if this returns a row: SELECT 1 WHERE EXISTS( SELECT 1 FROM `_vf_stale` ) OR EXISTS( SELECT 1 FROM `_vf_marks` WHERE `fresh` )
CREATE TEMPORARY TABLE `_vf_notes` AS
SELECT
  CAST('input 1' AS CHAR) AS `marker`,
  CONCAT_WS(
    '|',
    COALESCE(CAST(MAX(`newest`) AS CHAR), ''),
    CAST(COALESCE(SUM(`rows`), 0) AS CHAR),
    CAST(COALESCE(SUM(`checksum`), 0) AS CHAR)
  ) AS `value`
FROM `_vf_marks`
WHERE
  `marker` = 'input 1'
UNION ALL
SELECT
  CAST('input 2' AS CHAR) AS `marker`,
  CONCAT_WS(
    '|',
    COALESCE(CAST(MAX(`newest`) AS CHAR), ''),
    CAST(COALESCE(SUM(`rows`), 0) AS CHAR),
    CAST(COALESCE(SUM(`checksum`), 0) AS CHAR)
  ) AS `value`
FROM `_vf_marks`
WHERE
  `marker` = 'input 2'
UNION ALL
SELECT
  CAST('input 3' AS CHAR) AS `marker`,
  CONCAT_WS(
    '|',
    COALESCE(CAST(MAX(`newest`) AS CHAR), ''),
    CAST(COALESCE(SUM(`rows`), 0) AS CHAR),
    CAST(COALESCE(SUM(`checksum`), 0) AS CHAR)
  ) AS `value`
FROM `_vf_marks`
WHERE
  `marker` = 'input 3'
UNION ALL
SELECT
  CAST('target' AS CHAR),
  CONCAT_WS(
    '|',
    '',
    CAST(COALESCE(SUM(`rows`), 0) AS CHAR),
    CAST(COALESCE(SUM(`checksum`), 0) AS CHAR)
  )
FROM (
  SELECT
    CAST(COALESCE(COUNT(*), 0) AS DECIMAL(38,0)) AS `rows`,
    CAST(
      COALESCE(
        SUM(
          (
            CAST(
              CONV(
                LEFT(
                  MD5(
                    CONCAT(
                      QUOTE(`customer_hk`),
                      QUOTE(`customer_no`),
                      QUOTE(`customer_name`),
                      QUOTE(`segment`),
                      QUOTE(`city`),
                      QUOTE(`country`),
                      QUOTE(`record_source`),
                      QUOTE(CAST(`changed_at` AS DATETIME(6))),
                      QUOTE(CAST(`valid_from` AS DATETIME(6))),
                      QUOTE(CAST(`valid_to` AS DATETIME(6)))
                    )
                  ),
                  15
                ),
                16,
                10
              ) AS DECIMAL(19,0)
            ) DIV 1
          )
        ),
        0
      ) AS DECIMAL(38,0)
    ) AS `checksum`
  FROM `main`.`customer_history`
) AS `t`
UNION ALL
SELECT
  CAST('model' AS CHAR),
  CAST('243a85d95c882ab3befaf7d538d1c30c100505f04f15e36460519c7eef32f782' AS CHAR);

-- Only if this returns a row: SELECT 1 WHERE EXISTS( SELECT 1 FROM `_vf_stale` ) OR EXISTS( SELECT 1 FROM `_vf_marks` WHERE `fresh` )
DELETE `t` FROM `main`.`vaultflow_state` AS `t`
WHERE `t`.`table_name` = 'main.customer_history'
AND NOT EXISTS(
  SELECT
    1
  FROM (
    SELECT
      `s`.*,
      CRC32(
        CONCAT_WS(
          '|',
          TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(`s`.`marker`, '.', '0'), ':', '0'), ' ', '0')),
          TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(`s`.`value`, '.', '0'), ':', '0'), ' ', '0'))
        )
      ) AS `_vf_probe`
    FROM `_vf_notes` AS `s`
    LIMIT 18446744073709551614
  ) AS `s`
  WHERE
    `s`.`_vf_probe` = CRC32(
      CONCAT_WS(
        '|',
        TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(`t`.`marker`, '.', '0'), ':', '0'), ' ', '0')),
        TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(`t`.`value`, '.', '0'), ':', '0'), ' ', '0'))
      )
    )
    AND (
      `t`.`marker` = `s`.`marker` AND `t`.`value` = `s`.`value`
    ) IS TRUE
);

-- Only if this returns a row: SELECT 1 WHERE EXISTS( SELECT 1 FROM `_vf_stale` ) OR EXISTS( SELECT 1 FROM `_vf_marks` WHERE `fresh` )
INSERT INTO `main`.`vaultflow_state` (`table_name`, `marker`, `value`, `load_date`)
SELECT
  'main.customer_history' AS `table_name`,
  `s`.`marker`,
  `s`.`value`,
  CAST('2025-02-28 23:00:00' AS DATETIME(6)) AS `load_date`
FROM `_vf_notes` AS `s`
WHERE
  NOT EXISTS(
    SELECT
      1
    FROM (
      SELECT
        `t`.`table_name`,
        `t`.`marker`,
        `t`.`value`,
        CRC32(
          CONCAT_WS(
            '|',
            TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(`t`.`marker`, '.', '0'), ':', '0'), ' ', '0')),
            TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(`t`.`value`, '.', '0'), ':', '0'), ' ', '0'))
          )
        ) AS `_vf_probe`
      FROM `main`.`vaultflow_state` AS `t`
      LIMIT 18446744073709551614
    ) AS `t`
    WHERE
      `t`.`_vf_probe` = CRC32(
        CONCAT_WS(
          '|',
          TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(`s`.`marker`, '.', '0'), ':', '0'), ' ', '0')),
          TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(`s`.`value`, '.', '0'), ':', '0'), ' ', '0'))
        )
      )
      AND (
        `t`.`table_name` = 'main.customer_history'
        AND `t`.`marker` = `s`.`marker`
        AND `t`.`value` = `s`.`value`
      ) IS TRUE
  );

-- Rows read
SELECT
  SUM(`rows`)
FROM `_vf_marks`
WHERE
  `marker` IN ('input 1', 'input 2');

COMMIT;

-- PIT table pit_customer, declared at shop/models/shop.hbv:52

BEGIN;

CREATE TEMPORARY TABLE `_vf_marks` AS
SELECT
  CAST('input 1' AS CHAR) AS `marker`,
  FALSE AS `fresh`,
  CAST(MAX(CAST(`i`.`load_date` AS DATETIME(6))) AS DATETIME(6)) AS `newest`,
  CAST(COALESCE(COUNT(*), 0) AS DECIMAL(38,0)) AS `rows`,
  CAST(
    COALESCE(
      SUM(
        (
          CAST(
            CONV(
              LEFT(
                MD5(CONCAT(QUOTE(`i`.`customer_hk`), QUOTE(CAST(`i`.`load_date` AS DATETIME(6))))),
                15
              ),
              16,
              10
            ) AS DECIMAL(19,0)
          ) DIV 1
        )
      ),
      0
    ) AS DECIMAL(38,0)
  ) AS `checksum`
FROM `main`.`hub_customer` AS `i`
UNION ALL
SELECT
  CAST('input 2' AS CHAR) AS `marker`,
  FALSE AS `fresh`,
  CAST(MAX(CAST(`i`.`load_date` AS DATETIME(6))) AS DATETIME(6)) AS `newest`,
  CAST(COALESCE(COUNT(*), 0) AS DECIMAL(38,0)) AS `rows`,
  CAST(
    COALESCE(
      SUM(
        (
          CAST(
            CONV(
              LEFT(
                MD5(CONCAT(QUOTE(`i`.`customer_hk`), QUOTE(CAST(`i`.`load_date` AS DATETIME(6))))),
                15
              ),
              16,
              10
            ) AS DECIMAL(19,0)
          ) DIV 1
        )
      ),
      0
    ) AS DECIMAL(38,0)
  ) AS `checksum`
FROM `main`.`sat_customer` AS `i`
UNION ALL
SELECT
  CAST('input 3' AS CHAR) AS `marker`,
  FALSE AS `fresh`,
  CAST(MAX(CAST(`i`.`load_date` AS DATETIME(6))) AS DATETIME(6)) AS `newest`,
  CAST(COALESCE(COUNT(*), 0) AS DECIMAL(38,0)) AS `rows`,
  CAST(
    COALESCE(
      SUM(
        (
          CAST(
            CONV(
              LEFT(
                MD5(CONCAT(QUOTE(`i`.`customer_hk`), QUOTE(CAST(`i`.`load_date` AS DATETIME(6))))),
                15
              ),
              16,
              10
            ) AS DECIMAL(19,0)
          ) DIV 1
        )
      ),
      0
    ) AS DECIMAL(38,0)
  ) AS `checksum`
FROM `main`.`sat_address` AS `i`;

CREATE TEMPORARY TABLE `_vf_stored` AS
SELECT
  CAST(COALESCE(COUNT(*), 0) AS DECIMAL(38,0)) AS `rows`,
  CAST(
    COALESCE(
      SUM(
        (
          CAST(
            CONV(
              LEFT(
                MD5(
                  CONCAT(
                    QUOTE(`customer_hk`),
                    QUOTE(CAST(`snapshot_date` AS DATETIME(6))),
                    QUOTE(CAST(`sat_customer_ldts` AS DATETIME(6))),
                    QUOTE(CAST(`sat_address_ldts` AS DATETIME(6)))
                  )
                ),
                15
              ),
              16,
              10
            ) AS DECIMAL(19,0)
          ) DIV 1
        )
      ),
      0
    ) AS DECIMAL(38,0)
  ) AS `checksum`
FROM `main`.`pit_customer`
WHERE
  FALSE AND NOT EXISTS(
    SELECT
      1
    FROM `_vf_marks`
    WHERE
      `fresh`
  );

CREATE TEMPORARY TABLE `_vf_stale` AS
SELECT
  CAST('model' AS CHAR) AS `marker`;

CREATE TEMPORARY TABLE `_vf_range` AS
SELECT
  CAST('2025-01-01 00:00:00' AS DATETIME(6)) AS `_vf_start`,
  CAST('2025-02-28 00:00:00' AS DATETIME(6)) AS `_vf_end`;

CREATE TEMPORARY TABLE `_vf_spine` AS
SELECT
  `_vf_at`,
  FALSE AS `_vf_known`
FROM (
  SELECT
    (
      `_vf_at` + INTERVAL '1' MONTH
    ) - INTERVAL '1' SECOND AS `_vf_at`
  FROM (
    SELECT
      TIMESTAMPADD(MONTH, `n`.`seq`, `_vf_first`) AS `_vf_at`
    FROM (
      SELECT
        CAST(SUBDATE(DATE(`_vf_start`), DAYOFMONTH(`_vf_start`) - 1) AS DATETIME(6)) AS `_vf_first`,
        `_vf_end` AS `_vf_last`
      FROM `_vf_range`
    ) AS `b`
    CROSS JOIN `seq_0_to_40000` AS `n`
    WHERE
      `n`.`seq` <= TIMESTAMPDIFF(MONTH, `_vf_first`, `_vf_last`)
  ) AS `p`
  WHERE
    (
      (
        `_vf_at` + INTERVAL '1' MONTH
      ) - INTERVAL '1' SECOND
    ) >= (
      SELECT
        `_vf_start`
      FROM `_vf_range`
    )
    AND (
      (
        `_vf_at` + INTERVAL '1' MONTH
      ) - INTERVAL '1' SECOND
    ) < (
      (
        SELECT
          `_vf_end`
        FROM `_vf_range`
      ) + INTERVAL '1' DAY
    )
) AS `s`;

-- Fails if it returns a row: its range has more than 20,000 snapshots
SELECT
  *
FROM (
  SELECT
    COUNT(*) AS `snapshots`
  FROM `_vf_spine`
  HAVING
    COUNT(*) > 20000
  LIMIT 18446744073709551614
) AS `faults`
LIMIT 5;

INSERT INTO `main`.`pit_customer` (`customer_hk`, `snapshot_date`, `sat_customer_ldts`, `sat_address_ldts`)
SELECT
  `n`.`customer_hk`,
  `n`.`snapshot_date`,
  `n`.`sat_customer_ldts`,
  `n`.`sat_address_ldts`
FROM (
  SELECT
    `r`.`_vf_key` AS `customer_hk`,
    CAST(`r`.`_vf_at` AS DATETIME(6)) AS `snapshot_date`,
    CAST(`r`.`_vf_pointer_0` AS DATETIME(6)) AS `sat_customer_ldts`,
    CAST(`r`.`_vf_pointer_1` AS DATETIME(6)) AS `sat_address_ldts`
  FROM (
    SELECT
      `k`.*,
      `m`.`_vf_at`,
      `h0`.`_vf_at` AS `_vf_pointer_0`,
      `h1`.`_vf_at` AS `_vf_pointer_1`
    FROM (
      SELECT DISTINCT
        `i`.`customer_hk` AS `_vf_key`
      FROM `main`.`hub_customer` AS `i`
      WHERE
        NOT (
          `i`.`customer_hk` IS NULL
        )
        AND NOT (
          (
            SELECT
              MAX(`_vf_at`)
            FROM `_vf_spine`
          ) IS NULL
        )
    ) AS `k`
    CROSS JOIN (
      SELECT
        `_vf_at`
      FROM `_vf_spine`
    ) AS `m`
    LEFT JOIN (
      SELECT
        `h0`.*,
        CRC32(
          CONCAT_WS(
            '|',
            TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(`h0`.`_vf_key`, '.', '0'), ':', '0'), ' ', '0'))
          )
        ) AS `_vf_probe`
      FROM (
        SELECT
          `_vf_key`,
          `_vf_at`,
          LEAD(`_vf_at`) OVER (PARTITION BY `_vf_key` ORDER BY `_vf_at` IS NULL, `_vf_at`) AS `_vf_last`
        FROM (
          SELECT
            `i`.`customer_hk` AS `_vf_key`,
            CAST(`i`.`load_date` AS DATETIME(6)) AS `_vf_at`
          FROM `main`.`sat_customer` AS `i`
          WHERE
            CAST(`i`.`load_date` AS DATETIME(6)) <= (
              SELECT
                MAX(`_vf_at`)
              FROM `_vf_spine`
            )
        ) AS `h`
      ) AS `h0`
      LIMIT 18446744073709551614
    ) AS `h0`
      ON `h0`.`_vf_probe` = CRC32(
        CONCAT_WS(
          '|',
          TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(`k`.`_vf_key`, '.', '0'), ':', '0'), ' ', '0'))
        )
      )
      AND (
        `h0`.`_vf_key` = `k`.`_vf_key`
        AND `h0`.`_vf_at` <= `m`.`_vf_at`
        AND (
          `h0`.`_vf_last` IS NULL OR `m`.`_vf_at` < `h0`.`_vf_last`
        )
      ) IS TRUE
    LEFT JOIN (
      SELECT
        `h1`.*,
        CRC32(
          CONCAT_WS(
            '|',
            TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(`h1`.`_vf_key`, '.', '0'), ':', '0'), ' ', '0'))
          )
        ) AS `_vf_probe`
      FROM (
        SELECT
          `_vf_key`,
          `_vf_at`,
          LEAD(`_vf_at`) OVER (PARTITION BY `_vf_key` ORDER BY `_vf_at` IS NULL, `_vf_at`) AS `_vf_last`
        FROM (
          SELECT
            `i`.`customer_hk` AS `_vf_key`,
            CAST(`i`.`load_date` AS DATETIME(6)) AS `_vf_at`
          FROM `main`.`sat_address` AS `i`
          WHERE
            CAST(`i`.`load_date` AS DATETIME(6)) <= (
              SELECT
                MAX(`_vf_at`)
              FROM `_vf_spine`
            )
        ) AS `h`
      ) AS `h1`
      LIMIT 18446744073709551614
    ) AS `h1`
      ON `h1`.`_vf_probe` = CRC32(
        CONCAT_WS(
          '|',
          TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(`k`.`_vf_key`, '.', '0'), ':', '0'), ' ', '0'))
        )
      )
      AND (
        `h1`.`_vf_key` = `k`.`_vf_key`
        AND `h1`.`_vf_at` <= `m`.`_vf_at`
        AND (
          `h1`.`_vf_last` IS NULL OR `m`.`_vf_at` < `h1`.`_vf_last`
        )
      ) IS TRUE
  ) AS `r`
) AS `n`;

CREATE TEMPORARY TABLE `_vf_notes` AS
SELECT
  CAST('input 1' AS CHAR) AS `marker`,
  CONCAT_WS(
    '|',
    COALESCE(CAST(MAX(`newest`) AS CHAR), ''),
    CAST(COALESCE(SUM(`rows`), 0) AS CHAR),
    CAST(COALESCE(SUM(`checksum`), 0) AS CHAR)
  ) AS `value`
FROM `_vf_marks`
WHERE
  `marker` = 'input 1'
UNION ALL
SELECT
  CAST('input 2' AS CHAR) AS `marker`,
  CONCAT_WS(
    '|',
    COALESCE(CAST(MAX(`newest`) AS CHAR), ''),
    CAST(COALESCE(SUM(`rows`), 0) AS CHAR),
    CAST(COALESCE(SUM(`checksum`), 0) AS CHAR)
  ) AS `value`
FROM `_vf_marks`
WHERE
  `marker` = 'input 2'
UNION ALL
SELECT
  CAST('input 3' AS CHAR) AS `marker`,
  CONCAT_WS(
    '|',
    COALESCE(CAST(MAX(`newest`) AS CHAR), ''),
    CAST(COALESCE(SUM(`rows`), 0) AS CHAR),
    CAST(COALESCE(SUM(`checksum`), 0) AS CHAR)
  ) AS `value`
FROM `_vf_marks`
WHERE
  `marker` = 'input 3'
UNION ALL
SELECT
  CAST('target' AS CHAR),
  CONCAT_WS(
    '|',
    '',
    CAST(COALESCE(SUM(`rows`), 0) AS CHAR),
    CAST(COALESCE(SUM(`checksum`), 0) AS CHAR)
  )
FROM (
  SELECT
    CAST(COALESCE(COUNT(*), 0) AS DECIMAL(38,0)) AS `rows`,
    CAST(
      COALESCE(
        SUM(
          (
            CAST(
              CONV(
                LEFT(
                  MD5(
                    CONCAT(
                      QUOTE(`customer_hk`),
                      QUOTE(CAST(`snapshot_date` AS DATETIME(6))),
                      QUOTE(CAST(`sat_customer_ldts` AS DATETIME(6))),
                      QUOTE(CAST(`sat_address_ldts` AS DATETIME(6)))
                    )
                  ),
                  15
                ),
                16,
                10
              ) AS DECIMAL(19,0)
            ) DIV 1
          )
        ),
        0
      ) AS DECIMAL(38,0)
    ) AS `checksum`
  FROM `main`.`pit_customer`
) AS `t`
UNION ALL
SELECT
  CAST('model' AS CHAR),
  CAST('8d6108663c33b3010f7808abc108b7df9882723cf7a4d5233935cad5bb813aad' AS CHAR)
UNION ALL
SELECT
  CAST('range' AS CHAR),
  (
    SELECT
      CONCAT_WS('|', CAST(`_vf_start` AS CHAR), CAST(`_vf_end` AS CHAR))
    FROM `_vf_range`
  );

DELETE `t` FROM `main`.`vaultflow_state` AS `t`
WHERE `t`.`table_name` = 'main.pit_customer'
AND NOT EXISTS(
  SELECT
    1
  FROM (
    SELECT
      `s`.*,
      CRC32(
        CONCAT_WS(
          '|',
          TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(`s`.`marker`, '.', '0'), ':', '0'), ' ', '0')),
          TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(`s`.`value`, '.', '0'), ':', '0'), ' ', '0'))
        )
      ) AS `_vf_probe`
    FROM `_vf_notes` AS `s`
    LIMIT 18446744073709551614
  ) AS `s`
  WHERE
    `s`.`_vf_probe` = CRC32(
      CONCAT_WS(
        '|',
        TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(`t`.`marker`, '.', '0'), ':', '0'), ' ', '0')),
        TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(`t`.`value`, '.', '0'), ':', '0'), ' ', '0'))
      )
    )
    AND (
      `t`.`marker` = `s`.`marker` AND `t`.`value` = `s`.`value`
    ) IS TRUE
);

INSERT INTO `main`.`vaultflow_state` (`table_name`, `marker`, `value`, `load_date`)
SELECT
  'main.pit_customer' AS `table_name`,
  `s`.`marker`,
  `s`.`value`,
  CAST('2025-02-28 23:00:00' AS DATETIME(6)) AS `load_date`
FROM `_vf_notes` AS `s`
WHERE
  NOT EXISTS(
    SELECT
      1
    FROM (
      SELECT
        `t`.`table_name`,
        `t`.`marker`,
        `t`.`value`,
        CRC32(
          CONCAT_WS(
            '|',
            TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(`t`.`marker`, '.', '0'), ':', '0'), ' ', '0')),
            TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(`t`.`value`, '.', '0'), ':', '0'), ' ', '0'))
          )
        ) AS `_vf_probe`
      FROM `main`.`vaultflow_state` AS `t`
      LIMIT 18446744073709551614
    ) AS `t`
    WHERE
      `t`.`_vf_probe` = CRC32(
        CONCAT_WS(
          '|',
          TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(`s`.`marker`, '.', '0'), ':', '0'), ' ', '0')),
          TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(`s`.`value`, '.', '0'), ':', '0'), ' ', '0'))
        )
      )
      AND (
        `t`.`table_name` = 'main.pit_customer'
        AND `t`.`marker` = `s`.`marker`
        AND `t`.`value` = `s`.`value`
      ) IS TRUE
  );

-- Rows read
SELECT
  SUM(`rows`)
FROM `_vf_marks`
WHERE
  `marker` IN ('input 1', 'input 2', 'input 3');

COMMIT;

-- SQL table sales_lines, declared at shop/models/shop.hbv:79

BEGIN;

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

CREATE TEMPORARY TABLE `_vf_source` AS
SELECT
  `f`.`customer_no`,
  `f`.`customer_name`,
  `f`.`segment`,
  `f`.`city`,
  `f`.`country`,
  CAST(`f`.`valid_from` AS DATETIME(6)) AS `_vf_at`
FROM (
  SELECT
    `customer_no`,
    `customer_name`,
    `segment`,
    `city`,
    `country`,
    `valid_from`
  FROM `main`.`feed_dim_customer`
) AS `f`;

-- Fails if it returns a row: rows have a valid_from that is NULL, or not before the open end
SELECT
  *
FROM (
  SELECT
    `s`.`_vf_at` AS `valid_from`,
    `s`.`customer_no`,
    `s`.`customer_name`,
    `s`.`segment`,
    `s`.`city`,
    `s`.`country`
  FROM `_vf_source` AS `s`
  WHERE
    NOT (
      `s`.`customer_no` IS NULL
    )
    AND (
      `s`.`_vf_at` IS NULL
      OR `s`.`_vf_at` >= CAST('9999-12-31 23:59:59' AS DATETIME(6))
    )
  LIMIT 18446744073709551614
) AS `faults`
LIMIT 5;

-- Fails if it returns a row: rows have a valid_from in the future, which would keep later changes out until then
SELECT
  *
FROM (
  SELECT
    `s`.`_vf_at` AS `valid_from`,
    `s`.`customer_no`,
    `s`.`customer_name`,
    `s`.`segment`,
    `s`.`city`,
    `s`.`country`
  FROM `_vf_source` AS `s`
  WHERE
    CASE WHEN NOT (
      `s`.`customer_no` IS NULL
    ) THEN `s`.`_vf_at` END > CAST('2025-03-01 23:00:00' AS DATETIME(6))
  LIMIT 18446744073709551614
) AS `faults`
LIMIT 5;

CREATE TEMPORARY TABLE `_vf_changed` AS
SELECT
  `s`.`customer_no`
FROM `_vf_source` AS `s`
GROUP BY
  `s`.`customer_no`
HAVING
  COUNT(*) > 1;

CREATE TEMPORARY TABLE `_vf_stored` AS
SELECT
  `t`.*,
  ROW_NUMBER() OVER (PARTITION BY `t`.`customer_no` ORDER BY `t`.`date_from` DESC, `t`.`version` DESC) AS `_vf_age`
FROM `main`.`dim_customer` AS `t`
WHERE
  FALSE;

CREATE TEMPORARY TABLE `_vf_rows` AS
SELECT
  `s`.*,
  `s`.`_vf_window_4_0` = 1 AS `_vf_alone`,
  1 = 1 AS `_vf_counts`,
  COALESCE(
    COALESCE(`s`.`_vf_window_4_1`, CAST('2025-02-28 23:00:00' AS DATETIME(6))) < `s`.`_vf_window_4_2`,
    FALSE
  ) AS `_vf_late`
FROM (
  SELECT
    `s`.*,
    COUNT(*) OVER (PARTITION BY `s`.`customer_no`, `s`.`_vf_at`) AS `_vf_window_4_0`,
    `s`.`_vf_at` AS `_vf_window_4_1`,
    `o`.`date_from` AS `_vf_window_4_2`
  FROM `_vf_source` AS `s`
  LEFT JOIN (
    SELECT
      `o`.*,
      CRC32(
        CONCAT_WS(
          '|',
          TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(`o`.`customer_no`, '.', '0'), ':', '0'), ' ', '0'))
        )
      ) AS `_vf_probe`
    FROM `_vf_stored` AS `o`
    LIMIT 18446744073709551614
  ) AS `o`
    ON `o`.`_vf_probe` = CRC32(
      CONCAT_WS(
        '|',
        TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(`s`.`customer_no`, '.', '0'), ':', '0'), ' ', '0'))
      )
    )
    AND (
      `s`.`customer_no` = `o`.`customer_no` AND `o`.`_vf_age` = 1
    ) IS TRUE
  WHERE
    NOT (
      `s`.`customer_no` IS NULL
    )
    AND EXISTS(
      SELECT
        1
      FROM (
        SELECT
          `c`.*,
          CRC32(
            CONCAT_WS(
              '|',
              TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(`c`.`customer_no`, '.', '0'), ':', '0'), ' ', '0'))
            )
          ) AS `_vf_probe`
        FROM `_vf_changed` AS `c`
        LIMIT 18446744073709551614
      ) AS `c`
      WHERE
        `c`.`_vf_probe` = CRC32(
          CONCAT_WS(
            '|',
            TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(`s`.`customer_no`, '.', '0'), ':', '0'), ' ', '0'))
          )
        )
        AND (
          `c`.`customer_no` = `s`.`customer_no`
        ) IS TRUE
    )
) AS `s`;

CREATE TEMPORARY TABLE `_vf_ties` AS
SELECT
  `r`.*,
  MAX(CASE WHEN `_vf_tier` = 1 AND `_vf_differs` THEN 1 ELSE 0 END) OVER (PARTITION BY `r`.`customer_no`, `r`.`_vf_at`) AS `_vf_undecided`
FROM (
  SELECT
    `r`.*,
    `r`.`_vf_window_1_0` AS `_vf_rank`,
    1 AS `_vf_tier`,
    NOT `r`.`_vf_window_1_1` <=> `r`.`_vf_window_1_2`
    OR NOT `r`.`_vf_window_1_3` <=> `r`.`_vf_window_1_4`
    OR NOT `r`.`_vf_window_1_5` <=> `r`.`_vf_window_1_6`
    OR NOT `r`.`_vf_window_1_7` <=> `r`.`_vf_window_1_8` AS `_vf_differs`
  FROM (
    SELECT
      `r`.*,
      ROW_NUMBER() OVER (
        PARTITION BY `r`.`customer_no`, `r`.`_vf_at`
        ORDER BY `r`.`customer_name` DESC, `r`.`segment` DESC, `r`.`city` DESC, `r`.`country` DESC
      ) AS `_vf_window_1_0`,
      `r`.`customer_name` AS `_vf_window_1_1`,
      FIRST_VALUE(`r`.`customer_name`) OVER (
        PARTITION BY `r`.`customer_no`, `r`.`_vf_at`
        ORDER BY `r`.`customer_name` DESC, `r`.`segment` DESC, `r`.`city` DESC, `r`.`country` DESC
      ) AS `_vf_window_1_2`,
      `r`.`segment` AS `_vf_window_1_3`,
      FIRST_VALUE(`r`.`segment`) OVER (
        PARTITION BY `r`.`customer_no`, `r`.`_vf_at`
        ORDER BY `r`.`customer_name` DESC, `r`.`segment` DESC, `r`.`city` DESC, `r`.`country` DESC
      ) AS `_vf_window_1_4`,
      `r`.`city` AS `_vf_window_1_5`,
      FIRST_VALUE(`r`.`city`) OVER (
        PARTITION BY `r`.`customer_no`, `r`.`_vf_at`
        ORDER BY `r`.`customer_name` DESC, `r`.`segment` DESC, `r`.`city` DESC, `r`.`country` DESC
      ) AS `_vf_window_1_6`,
      `r`.`country` AS `_vf_window_1_7`,
      FIRST_VALUE(`r`.`country`) OVER (
        PARTITION BY `r`.`customer_no`, `r`.`_vf_at`
        ORDER BY `r`.`customer_name` DESC, `r`.`segment` DESC, `r`.`city` DESC, `r`.`country` DESC
      ) AS `_vf_window_1_8`
    FROM `_vf_rows` AS `r`
    WHERE
      `r`.`_vf_counts` AND NOT `r`.`_vf_late` AND NOT `r`.`_vf_alone`
  ) AS `r`
) AS `r`;

-- Only if this returns a row: SELECT 1 FROM `_vf_ties` LIMIT 1
-- Fails if it returns a row: its source has different rows for one key, and nothing says which is newer
SELECT
  *
FROM (
  SELECT
    `r`.`_vf_at` AS `valid_from`,
    `r`.`customer_no`,
    `r`.`customer_name`,
    `r`.`segment`,
    `r`.`city`,
    `r`.`country`
  FROM `_vf_ties` AS `r`
  WHERE
    `_vf_undecided` = 1 AND `_vf_tier` = 1
  ORDER BY
    `r`.`customer_no` IS NULL,
    `r`.`customer_no`,
    `r`.`_vf_at` IS NULL,
    `r`.`_vf_at`
  LIMIT 18446744073709551614
) AS `faults`
LIMIT 5;

CREATE TEMPORARY TABLE `_vf_versions` AS
SELECT
  `q`.*
FROM (
  SELECT
    `q`.`customer_no`,
    `q`.`customer_name`,
    `q`.`segment`,
    `q`.`city`,
    `q`.`country`,
    `q`.`_vf_piece`,
    `q`.`_vf_base`,
    `q`.`_vf_from`,
    `q`.`_vf_next`,
    `q`.`_vf_ends`
  FROM (
    SELECT
      `q`.*,
      `q`.`_vf_window_7_0` AS `_vf_piece`,
      `q`.`_vf_window_7_1` AS `_vf_base`,
      `q`.`_vf_window_7_2` AS `_vf_from`,
      `q`.`_vf_window_7_3` AS `_vf_next`,
      COALESCE(`q`.`_vf_window_7_4`, 1) AS `_vf_ends`
    FROM (
      SELECT
        `q`.*,
        SUM(`q`.`_vf_starts`) OVER (
          PARTITION BY `q`.`customer_no`
          ORDER BY `q`.`_vf_incoming` IS NULL, `q`.`_vf_incoming`, `q`.`_vf_moment` IS NULL, `q`.`_vf_moment`
          ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW
        ) AS `_vf_window_7_0`,
        MAX(`q`.`_vf_version`) OVER (
          PARTITION BY `q`.`customer_no`
          ORDER BY `q`.`_vf_incoming` IS NULL, `q`.`_vf_incoming`, `q`.`_vf_moment` IS NULL, `q`.`_vf_moment`
          ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW
        ) AS `_vf_window_7_1`,
        MAX(CASE WHEN `q`.`_vf_starts` = 1 THEN `q`.`_vf_moment` END) OVER (
          PARTITION BY `q`.`customer_no`
          ORDER BY `q`.`_vf_incoming` IS NULL, `q`.`_vf_incoming`, `q`.`_vf_moment` IS NULL, `q`.`_vf_moment`
          ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW
        ) AS `_vf_window_7_2`,
        LEAD(`q`.`_vf_moment`) OVER (
          PARTITION BY `q`.`customer_no`
          ORDER BY `q`.`_vf_incoming` IS NULL, `q`.`_vf_incoming`, `q`.`_vf_moment` IS NULL, `q`.`_vf_moment`
        ) AS `_vf_window_7_3`,
        LEAD(`q`.`_vf_starts`, 1) OVER (
          PARTITION BY `q`.`customer_no`
          ORDER BY `q`.`_vf_incoming` IS NULL, `q`.`_vf_incoming`, `q`.`_vf_moment` IS NULL, `q`.`_vf_moment`
        ) AS `_vf_window_7_4`
      FROM (
        SELECT
          `q`.*,
          CASE
            WHEN `q`.`_vf_window_5_0` = 1
            AND (
              `q`.`_vf_window_5_1` IS NULL
              OR `q`.`_vf_window_5_2` <= `q`.`_vf_window_5_3`
              OR (
                `q`.`_vf_window_5_4` < `q`.`_vf_window_5_3`
                AND (
                  NOT `q`.`_vf_window_5_5` <=> `q`.`_vf_window_5_6`
                  OR NOT `q`.`_vf_window_5_7` <=> `q`.`_vf_window_5_8`
                  OR NOT `q`.`_vf_window_5_9` <=> `q`.`_vf_window_5_10`
                  OR NOT `q`.`_vf_window_5_11` <=> `q`.`_vf_window_5_12`
                )
              )
            )
            THEN 1
            ELSE 0
          END AS `_vf_starts`
        FROM (
          SELECT
            `q`.*,
            `q`.`_vf_incoming` AS `_vf_window_5_0`,
            LAG(`q`.`_vf_incoming`) OVER (
              PARTITION BY `q`.`customer_no`
              ORDER BY `q`.`_vf_incoming` IS NULL, `q`.`_vf_incoming`, `q`.`_vf_moment` IS NULL, `q`.`_vf_moment`
            ) AS `_vf_window_5_1`,
            LAG(`q`.`_vf_until`) OVER (
              PARTITION BY `q`.`customer_no`
              ORDER BY `q`.`_vf_incoming` IS NULL, `q`.`_vf_incoming`, `q`.`_vf_moment` IS NULL, `q`.`_vf_moment`
            ) AS `_vf_window_5_2`,
            `q`.`_vf_moment` AS `_vf_window_5_3`,
            LAG(`q`.`_vf_moment`) OVER (
              PARTITION BY `q`.`customer_no`
              ORDER BY `q`.`_vf_incoming` IS NULL, `q`.`_vf_incoming`, `q`.`_vf_moment` IS NULL, `q`.`_vf_moment`
            ) AS `_vf_window_5_4`,
            `q`.`customer_name` AS `_vf_window_5_5`,
            LAG(`q`.`customer_name`) OVER (
              PARTITION BY `q`.`customer_no`
              ORDER BY `q`.`_vf_incoming` IS NULL, `q`.`_vf_incoming`, `q`.`_vf_moment` IS NULL, `q`.`_vf_moment`
            ) AS `_vf_window_5_6`,
            `q`.`segment` AS `_vf_window_5_7`,
            LAG(`q`.`segment`) OVER (
              PARTITION BY `q`.`customer_no`
              ORDER BY `q`.`_vf_incoming` IS NULL, `q`.`_vf_incoming`, `q`.`_vf_moment` IS NULL, `q`.`_vf_moment`
            ) AS `_vf_window_5_8`,
            `q`.`city` AS `_vf_window_5_9`,
            LAG(`q`.`city`) OVER (
              PARTITION BY `q`.`customer_no`
              ORDER BY `q`.`_vf_incoming` IS NULL, `q`.`_vf_incoming`, `q`.`_vf_moment` IS NULL, `q`.`_vf_moment`
            ) AS `_vf_window_5_10`,
            `q`.`country` AS `_vf_window_5_11`,
            LAG(`q`.`country`) OVER (
              PARTITION BY `q`.`customer_no`
              ORDER BY `q`.`_vf_incoming` IS NULL, `q`.`_vf_incoming`, `q`.`_vf_moment` IS NULL, `q`.`_vf_moment`
            ) AS `_vf_window_5_12`
          FROM (
            SELECT
              `o`.`customer_no`,
              `o`.`customer_name`,
              `o`.`segment`,
              `o`.`city`,
              `o`.`country`,
              0 AS `_vf_incoming`,
              `o`.`date_from` AS `_vf_moment`,
              `o`.`date_to` AS `_vf_until`,
              COALESCE(`o`.`version`, 1) AS `_vf_version`
            FROM `_vf_stored` AS `o`
            WHERE
              `o`.`_vf_age` = 1
            UNION ALL
            SELECT
              `w`.`customer_no`,
              `w`.`customer_name`,
              `w`.`segment`,
              `w`.`city`,
              `w`.`country`,
              1 AS `_vf_incoming`,
              COALESCE(`w`.`_vf_at`, CAST('2025-02-28 23:00:00' AS DATETIME(6))) AS `_vf_moment`,
              CAST(NULL AS DATETIME(6)) AS `_vf_until`,
              (
                CAST(0 AS DECIMAL(19,0)) DIV 1
              ) AS `_vf_version`
            FROM (
              SELECT
                `r`.`customer_no`,
                `r`.`customer_name`,
                `r`.`segment`,
                `r`.`city`,
                `r`.`country`,
                `r`.`_vf_at`
              FROM `_vf_rows` AS `r`
              WHERE
                `r`.`_vf_counts` AND NOT `r`.`_vf_late` AND `r`.`_vf_alone`
              UNION ALL
              SELECT
                `r`.`customer_no`,
                `r`.`customer_name`,
                `r`.`segment`,
                `r`.`city`,
                `r`.`country`,
                `r`.`_vf_at`
              FROM `_vf_ties` AS `r`
              WHERE
                `_vf_rank` = 1 AND NOT FALSE
            ) AS `w`
          ) AS `q`
        ) AS `q`
      ) AS `q`
    ) AS `q`
  ) AS `q`
) AS `q`
WHERE
  `q`.`_vf_ends` = 1;

INSERT INTO `main`.`dim_customer` (`customer_no`, `customer_name`, `segment`, `city`, `country`, `version`, `date_from`, `date_to`, `is_current`, `load_date`, `customer_key`)
SELECT
  `_vf_windows`.`_vf_window_8_0` AS `customer_no`,
  `_vf_windows`.`_vf_window_8_1` AS `customer_name`,
  `_vf_windows`.`_vf_window_8_2` AS `segment`,
  `_vf_windows`.`_vf_window_8_3` AS `city`,
  `_vf_windows`.`_vf_window_8_4` AS `country`,
  (
    CAST(`_vf_windows`.`_vf_window_8_5` + `_vf_windows`.`_vf_window_8_6` AS DECIMAL(19,0)) DIV 1
  ) AS `version`,
  `_vf_windows`.`_vf_window_8_7` AS `date_from`,
  COALESCE(`_vf_windows`.`_vf_window_8_8`, CAST('9999-12-31 23:59:59' AS DATETIME(6))) AS `date_to`,
  `_vf_windows`.`_vf_window_8_8` IS NULL AS `is_current`,
  CAST('2025-02-28 23:00:00' AS DATETIME(6)) AS `load_date`,
  (
    CAST(
      COALESCE(
        GREATEST(COALESCE(`_vf_windows`.`_vf_window_8_9`, 0), 0),
        COALESCE(`_vf_windows`.`_vf_window_8_9`, 0),
        0
      ) + `_vf_windows`.`_vf_window_8_10` AS DECIMAL(19,0)
    ) DIV 1
  ) AS `customer_key`
FROM (
  SELECT
    `v`.`customer_no` AS `_vf_window_8_0`,
    `v`.`customer_name` AS `_vf_window_8_1`,
    `v`.`segment` AS `_vf_window_8_2`,
    `v`.`city` AS `_vf_window_8_3`,
    `v`.`country` AS `_vf_window_8_4`,
    `v`.`_vf_base` AS `_vf_window_8_5`,
    `v`.`_vf_piece` AS `_vf_window_8_6`,
    `v`.`_vf_from` AS `_vf_window_8_7`,
    `v`.`_vf_next` AS `_vf_window_8_8`,
    (
      SELECT
        MAX(`customer_key`)
      FROM `main`.`dim_customer`
    ) AS `_vf_window_8_9`,
    ROW_NUMBER() OVER (
      ORDER BY `v`.`customer_no` IS NULL, `v`.`customer_no`, `v`.`_vf_piece` IS NULL, `v`.`_vf_piece`
    ) AS `_vf_window_8_10`
  FROM (
    SELECT
      `customer_no`,
      `customer_name`,
      `segment`,
      `city`,
      `country`,
      `_vf_piece`,
      `_vf_base`,
      `_vf_from`,
      `_vf_next`
    FROM `_vf_versions` AS `v`
    WHERE
      `v`.`_vf_piece` > 0
    UNION ALL
    SELECT
      `w`.`customer_no`,
      `w`.`customer_name`,
      `w`.`segment`,
      `w`.`city`,
      `w`.`country`,
      1 AS `_vf_piece`,
      0 AS `_vf_base`,
      COALESCE(`w`.`_vf_at`, CAST('2025-02-28 23:00:00' AS DATETIME(6))) AS `_vf_from`,
      CAST(NULL AS DATETIME(6)) AS `_vf_next`
    FROM (
      SELECT
        `s`.`customer_no`,
        `s`.`customer_name`,
        `s`.`segment`,
        `s`.`city`,
        `s`.`country`,
        `s`.`_vf_at`
      FROM `_vf_source` AS `s`
      WHERE
        NOT (
          `s`.`customer_no` IS NULL
        )
        AND NOT EXISTS(
          SELECT
            1
          FROM (
            SELECT
              `c`.*,
              CRC32(
                CONCAT_WS(
                  '|',
                  TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(`c`.`customer_no`, '.', '0'), ':', '0'), ' ', '0'))
                )
              ) AS `_vf_probe`
            FROM `_vf_changed` AS `c`
            LIMIT 18446744073709551614
          ) AS `c`
          WHERE
            `c`.`_vf_probe` = CRC32(
              CONCAT_WS(
                '|',
                TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(`s`.`customer_no`, '.', '0'), ':', '0'), ' ', '0'))
              )
            )
            AND (
              `c`.`customer_no` = `s`.`customer_no`
            ) IS TRUE
        )
    ) AS `w`
  ) AS `v`
) AS `_vf_windows`;

INSERT INTO `main`.`dim_customer` (`customer_key`, `version`, `date_from`, `date_to`, `is_current`, `load_date`)
SELECT
  (
    CAST(0 AS DECIMAL(19,0)) DIV 1
  ) AS `customer_key`,
  1 AS `version`,
  CAST('1900-01-01 00:00:00' AS DATETIME(6)) AS `date_from`,
  CAST('9999-12-31 23:59:59' AS DATETIME(6)) AS `date_to`,
  TRUE AS `is_current`,
  CAST('2025-02-28 23:00:00' AS DATETIME(6)) AS `load_date`
WHERE
  NOT EXISTS(
    SELECT
      1
    FROM `main`.`dim_customer` AS `t`
    WHERE
      `customer_key` = (
        CAST(0 AS DECIMAL(19,0)) DIV 1
      )
  );

CREATE TEMPORARY TABLE `_vf_rejected` AS
SELECT
  CAST('NULL key' AS CHAR) AS `reason`,
  CAST(
    JSON_OBJECT(
      'valid_from',
      CASE
        WHEN INSTR(CAST(CAST(`_vf_row`.`valid_from` AS DATETIME(6)) AS CHAR), '.') > 0
        THEN TRIM(TRAILING '.' FROM TRIM(TRAILING '0' FROM CAST(CAST(`_vf_row`.`valid_from` AS DATETIME(6)) AS CHAR)))
        ELSE CAST(CAST(`_vf_row`.`valid_from` AS DATETIME(6)) AS CHAR)
      END,
      'customer_no',
      `_vf_row`.`customer_no`,
      'customer_name',
      `_vf_row`.`customer_name`,
      'segment',
      `_vf_row`.`segment`,
      'city',
      `_vf_row`.`city`,
      'country',
      `_vf_row`.`country`
    ) AS CHAR
  ) AS `content`
FROM (
  SELECT
    `s`.`_vf_at` AS `valid_from`,
    `s`.`customer_no`,
    `s`.`customer_name`,
    `s`.`segment`,
    `s`.`city`,
    `s`.`country`
  FROM `_vf_source` AS `s`
  WHERE
    `s`.`customer_no` IS NULL
) AS `_vf_row`;

-- Only if this returns a row: SELECT 1 FROM `_vf_rejected` LIMIT 1
INSERT INTO `main`.`vaultflow_rejects` (`table_name`, `reason`, `content`, `content_hash`, `load_date`)
SELECT DISTINCT
  'dim_customer' AS `table_name`,
  `r`.`reason`,
  `r`.`content`,
  MD5(`r`.`content`) AS `content_hash`,
  CAST('2025-02-28 23:00:00' AS DATETIME(6)) AS `load_date`
FROM `_vf_rejected` AS `r`
WHERE
  NOT EXISTS(
    SELECT
      1
    FROM (
      SELECT
        `kept`.`table_name`,
        `kept`.`reason`,
        `kept`.`content_hash`,
        CRC32(
          CONCAT_WS(
            '|',
            TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(`kept`.`reason`, '.', '0'), ':', '0'), ' ', '0')),
            TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(`kept`.`content_hash`, '.', '0'), ':', '0'), ' ', '0'))
          )
        ) AS `_vf_probe`
      FROM `main`.`vaultflow_rejects` AS `kept`
      LIMIT 18446744073709551614
    ) AS `kept`
    WHERE
      `kept`.`_vf_probe` = CRC32(
        CONCAT_WS(
          '|',
          TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(`r`.`reason`, '.', '0'), ':', '0'), ' ', '0')),
          TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(MD5(`r`.`content`), '.', '0'), ':', '0'), ' ', '0'))
        )
      )
      AND (
        `kept`.`table_name` = 'dim_customer'
        AND `kept`.`reason` = `r`.`reason`
        AND `kept`.`content_hash` = MD5(`r`.`content`)
      ) IS TRUE
  );

-- Only if this returns a row: SELECT 1 WHERE EXISTS( SELECT 1 FROM `_vf_rows` AS `r` WHERE `r`.`_vf_counts` AND `r`.`_vf_late` )
CREATE TEMPORARY TABLE `_vf_late_rows` AS
SELECT
  CAST('late' AS CHAR) AS `reason`,
  CAST(
    JSON_OBJECT(
      'valid_from',
      CASE
        WHEN INSTR(CAST(CAST(`_vf_row`.`valid_from` AS DATETIME(6)) AS CHAR), '.') > 0
        THEN TRIM(TRAILING '.' FROM TRIM(TRAILING '0' FROM CAST(CAST(`_vf_row`.`valid_from` AS DATETIME(6)) AS CHAR)))
        ELSE CAST(CAST(`_vf_row`.`valid_from` AS DATETIME(6)) AS CHAR)
      END,
      'customer_no',
      `_vf_row`.`customer_no`,
      'customer_name',
      `_vf_row`.`customer_name`,
      'segment',
      `_vf_row`.`segment`,
      'city',
      `_vf_row`.`city`,
      'country',
      `_vf_row`.`country`
    ) AS CHAR
  ) AS `content`
FROM (
  SELECT
    `r`.`_vf_at` AS `valid_from`,
    `r`.`customer_no`,
    `r`.`customer_name`,
    `r`.`segment`,
    `r`.`city`,
    `r`.`country`
  FROM `_vf_rows` AS `r`
  WHERE
    `r`.`_vf_counts`
    AND `r`.`_vf_late`
    AND NOT EXISTS(
      SELECT
        1
      FROM `main`.`dim_customer` AS `t`
      WHERE
        `r`.`customer_no` = `t`.`customer_no`
        AND `r`.`customer_name` <=> `t`.`customer_name`
        AND `r`.`segment` <=> `t`.`segment`
        AND `r`.`city` <=> `t`.`city`
        AND `r`.`country` <=> `t`.`country`
    )
) AS `_vf_row`;

-- Only if this returns a row: SELECT 1 FROM `_vf_late_rows` LIMIT 1
INSERT INTO `main`.`vaultflow_rejects` (`table_name`, `reason`, `content`, `content_hash`, `load_date`)
SELECT DISTINCT
  'dim_customer' AS `table_name`,
  `r`.`reason`,
  `r`.`content`,
  MD5(`r`.`content`) AS `content_hash`,
  CAST('2025-02-28 23:00:00' AS DATETIME(6)) AS `load_date`
FROM `_vf_late_rows` AS `r`
WHERE
  NOT EXISTS(
    SELECT
      1
    FROM (
      SELECT
        `kept`.`table_name`,
        `kept`.`reason`,
        `kept`.`content_hash`,
        CRC32(
          CONCAT_WS(
            '|',
            TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(`kept`.`reason`, '.', '0'), ':', '0'), ' ', '0')),
            TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(`kept`.`content_hash`, '.', '0'), ':', '0'), ' ', '0'))
          )
        ) AS `_vf_probe`
      FROM `main`.`vaultflow_rejects` AS `kept`
      LIMIT 18446744073709551614
    ) AS `kept`
    WHERE
      `kept`.`_vf_probe` = CRC32(
        CONCAT_WS(
          '|',
          TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(`r`.`reason`, '.', '0'), ':', '0'), ' ', '0')),
          TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(MD5(`r`.`content`), '.', '0'), ':', '0'), ' ', '0'))
        )
      )
      AND (
        `kept`.`table_name` = 'dim_customer'
        AND `kept`.`reason` = `r`.`reason`
        AND `kept`.`content_hash` = MD5(`r`.`content`)
      ) IS TRUE
  );

-- Only if this returns a row: SELECT 1 WHERE EXISTS( SELECT 1 FROM `_vf_rows` AS `r` WHERE `r`.`_vf_counts` AND `r`.`_vf_late` )
CREATE TEMPORARY TABLE `_vf_history` AS
SELECT
  `r`.`_vf_at` AS `valid_from`,
  `r`.`customer_no`,
  `r`.`customer_name`,
  `r`.`segment`,
  `r`.`city`,
  `r`.`country`
FROM `_vf_rows` AS `r`
WHERE
  `r`.`_vf_counts`
  AND `r`.`_vf_late`
  AND NOT EXISTS(
    SELECT
      1
    FROM `main`.`dim_customer` AS `t`
    WHERE
      `r`.`customer_no` = `t`.`customer_no`
      AND `r`.`customer_name` <=> `t`.`customer_name`
      AND `r`.`segment` <=> `t`.`segment`
      AND `r`.`city` <=> `t`.`city`
      AND `r`.`country` <=> `t`.`country`
  )
  AND EXISTS(
    SELECT
      1
    FROM (
      SELECT
        `n`.*,
        CRC32(
          CONCAT_WS(
            '|',
            TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(`n`.`customer_no`, '.', '0'), ':', '0'), ' ', '0'))
          )
        ) AS `_vf_probe`
      FROM `_vf_rows` AS `n`
      LIMIT 18446744073709551614
    ) AS `n`
    WHERE
      `n`.`_vf_probe` = CRC32(
        CONCAT_WS(
          '|',
          TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(`r`.`customer_no`, '.', '0'), ':', '0'), ' ', '0'))
        )
      )
      AND (
        `n`.`customer_no` = `r`.`customer_no` AND `n`.`_vf_at` > `r`.`_vf_at`
      ) IS TRUE
  );

-- Rows late
SELECT
  COUNT(*)
FROM `_vf_rows`
WHERE
  `_vf_counts` AND `_vf_late`;

-- Rows superseded
SELECT
  COUNT(*)
FROM `_vf_rows`
WHERE
  NOT `_vf_counts`;

COMMIT;

-- dimension dim_product, declared at shop/models/sales.hdm:43

BEGIN;

CREATE TEMPORARY TABLE `_vf_source` AS
SELECT
  `f`.`product_code`,
  `f`.`product_name`,
  `f`.`category`,
  CAST(`f`.`list_price` AS DECIMAL(11,2)) AS `list_price`,
  CAST(`f`.`load_date` AS DATETIME(6)) AS `_vf_at`
FROM (
  SELECT
    `product_code`,
    `product_name`,
    `category`,
    `list_price`,
    `load_date`
  FROM `main`.`feed_dim_product`
) AS `f`;

-- Fails if it returns a row: rows have a load_date in the future, which would keep later changes out until then
SELECT
  *
FROM (
  SELECT
    `s`.`product_code`,
    `s`.`product_name`,
    `s`.`category`,
    `s`.`list_price`,
    `s`.`_vf_at` AS `load_date`
  FROM `_vf_source` AS `s`
  WHERE
    CASE WHEN NOT (
      `s`.`product_code` IS NULL
    ) THEN `s`.`_vf_at` END > CAST('2025-03-01 23:00:00' AS DATETIME(6))
  LIMIT 18446744073709551614
) AS `faults`
LIMIT 5;

CREATE TEMPORARY TABLE `_vf_changed` AS
SELECT
  `s`.`product_code`
FROM `_vf_source` AS `s`
GROUP BY
  `s`.`product_code`
HAVING
  COUNT(*) > 1;

CREATE TEMPORARY TABLE `_vf_stored` AS
SELECT
  `t`.*,
  ROW_NUMBER() OVER (PARTITION BY `t`.`product_code`) AS `_vf_age`
FROM `main`.`dim_product` AS `t`
WHERE
  FALSE;

CREATE TEMPORARY TABLE `_vf_rows` AS
SELECT
  `s`.*,
  `s`.`_vf_window_3_0` = `s`.`_vf_window_3_1` AS `_vf_alone`,
  `s`.`_vf_window_3_1` = 1 AS `_vf_counts`,
  FALSE AS `_vf_late`
FROM (
  SELECT
    `s`.*,
    COUNT(*) OVER (PARTITION BY `s`.`product_code` ORDER BY `s`.`_vf_at` DESC) AS `_vf_window_3_0`,
    RANK() OVER (PARTITION BY `s`.`product_code` ORDER BY `s`.`_vf_at` DESC) AS `_vf_window_3_1`
  FROM `_vf_source` AS `s`
  WHERE
    NOT (
      `s`.`product_code` IS NULL
    )
    AND EXISTS(
      SELECT
        1
      FROM (
        SELECT
          `c`.*,
          CRC32(
            CONCAT_WS(
              '|',
              TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(`c`.`product_code`, '.', '0'), ':', '0'), ' ', '0'))
            )
          ) AS `_vf_probe`
        FROM `_vf_changed` AS `c`
        LIMIT 18446744073709551614
      ) AS `c`
      WHERE
        `c`.`_vf_probe` = CRC32(
          CONCAT_WS(
            '|',
            TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(`s`.`product_code`, '.', '0'), ':', '0'), ' ', '0'))
          )
        )
        AND (
          `c`.`product_code` = `s`.`product_code`
        ) IS TRUE
    )
) AS `s`;

CREATE TEMPORARY TABLE `_vf_ties` AS
SELECT
  `r`.*,
  MAX(CASE WHEN `_vf_tier` = 1 AND `_vf_differs` THEN 1 ELSE 0 END) OVER (PARTITION BY `r`.`product_code`) AS `_vf_undecided`
FROM (
  SELECT
    `r`.*,
    `r`.`_vf_window_1_0` AS `_vf_rank`,
    1 AS `_vf_tier`,
    NOT `r`.`_vf_window_1_1` <=> `r`.`_vf_window_1_2`
    OR NOT `r`.`_vf_window_1_3` <=> `r`.`_vf_window_1_4`
    OR NOT `r`.`_vf_window_1_5` <=> `r`.`_vf_window_1_6` AS `_vf_differs`
  FROM (
    SELECT
      `r`.*,
      ROW_NUMBER() OVER (
        PARTITION BY `r`.`product_code`
        ORDER BY `r`.`product_name` DESC, `r`.`category` DESC, `r`.`list_price` DESC
      ) AS `_vf_window_1_0`,
      `r`.`product_name` AS `_vf_window_1_1`,
      FIRST_VALUE(`r`.`product_name`) OVER (
        PARTITION BY `r`.`product_code`
        ORDER BY `r`.`product_name` DESC, `r`.`category` DESC, `r`.`list_price` DESC
      ) AS `_vf_window_1_2`,
      `r`.`category` AS `_vf_window_1_3`,
      FIRST_VALUE(`r`.`category`) OVER (
        PARTITION BY `r`.`product_code`
        ORDER BY `r`.`product_name` DESC, `r`.`category` DESC, `r`.`list_price` DESC
      ) AS `_vf_window_1_4`,
      `r`.`list_price` AS `_vf_window_1_5`,
      FIRST_VALUE(`r`.`list_price`) OVER (
        PARTITION BY `r`.`product_code`
        ORDER BY `r`.`product_name` DESC, `r`.`category` DESC, `r`.`list_price` DESC
      ) AS `_vf_window_1_6`
    FROM `_vf_rows` AS `r`
    WHERE
      `r`.`_vf_counts` AND NOT `r`.`_vf_late` AND NOT `r`.`_vf_alone`
  ) AS `r`
) AS `r`;

-- Only if this returns a row: SELECT 1 FROM `_vf_ties` LIMIT 1
-- Fails if it returns a row: its source has different rows for one key, and nothing says which is newer
SELECT
  *
FROM (
  SELECT
    `r`.`product_code`,
    `r`.`product_name`,
    `r`.`category`,
    `r`.`list_price`
  FROM `_vf_ties` AS `r`
  WHERE
    `_vf_undecided` = 1 AND `_vf_tier` = 1
  ORDER BY
    `r`.`product_code` IS NULL,
    `r`.`product_code`
  LIMIT 18446744073709551614
) AS `faults`
LIMIT 5;

INSERT INTO `main`.`dim_product` (`product_code`, `product_name`, `category`, `list_price`, `load_date`, `product_key`)
SELECT
  `_vf_windows`.`_vf_window_10_0` AS `product_code`,
  `_vf_windows`.`_vf_window_10_1` AS `product_name`,
  `_vf_windows`.`_vf_window_10_2` AS `category`,
  `_vf_windows`.`_vf_window_10_3` AS `list_price`,
  `_vf_windows`.`_vf_window_10_4` AS `load_date`,
  (
    CAST(
      COALESCE(
        GREATEST(COALESCE(`_vf_windows`.`_vf_window_10_5`, 0), 0),
        COALESCE(`_vf_windows`.`_vf_window_10_5`, 0),
        0
      ) + `_vf_windows`.`_vf_window_10_6` AS DECIMAL(19,0)
    ) DIV 1
  ) AS `product_key`
FROM (
  SELECT
    `w`.`product_code` AS `_vf_window_10_0`,
    `w`.`product_name` AS `_vf_window_10_1`,
    `w`.`category` AS `_vf_window_10_2`,
    `w`.`list_price` AS `_vf_window_10_3`,
    `w`.`_vf_at` AS `_vf_window_10_4`,
    (
      SELECT
        MAX(`product_key`)
      FROM `main`.`dim_product`
    ) AS `_vf_window_10_5`,
    ROW_NUMBER() OVER (ORDER BY `w`.`product_code` IS NULL, `w`.`product_code`) AS `_vf_window_10_6`
  FROM (
    SELECT
      `r`.`product_code`,
      `r`.`product_name`,
      `r`.`category`,
      `r`.`list_price`,
      `r`.`_vf_at`
    FROM `_vf_rows` AS `r`
    WHERE
      `r`.`_vf_counts` AND NOT `r`.`_vf_late` AND `r`.`_vf_alone`
    UNION ALL
    SELECT
      `r`.`product_code`,
      `r`.`product_name`,
      `r`.`category`,
      `r`.`list_price`,
      `r`.`_vf_at`
    FROM `_vf_ties` AS `r`
    WHERE
      `_vf_rank` = 1 AND NOT FALSE
    UNION ALL
    SELECT
      `s`.`product_code`,
      `s`.`product_name`,
      `s`.`category`,
      `s`.`list_price`,
      `s`.`_vf_at`
    FROM `_vf_source` AS `s`
    WHERE
      NOT (
        `s`.`product_code` IS NULL
      )
      AND NOT EXISTS(
        SELECT
          1
        FROM (
          SELECT
            `c`.*,
            CRC32(
              CONCAT_WS(
                '|',
                TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(`c`.`product_code`, '.', '0'), ':', '0'), ' ', '0'))
              )
            ) AS `_vf_probe`
          FROM `_vf_changed` AS `c`
          LIMIT 18446744073709551614
        ) AS `c`
        WHERE
          `c`.`_vf_probe` = CRC32(
            CONCAT_WS(
              '|',
              TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(`s`.`product_code`, '.', '0'), ':', '0'), ' ', '0'))
            )
          )
          AND (
            `c`.`product_code` = `s`.`product_code`
          ) IS TRUE
      )
  ) AS `w`
  WHERE
    NOT EXISTS(
      SELECT
        1
      FROM (
        SELECT
          `o`.*,
          CRC32(
            CONCAT_WS(
              '|',
              TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(`o`.`product_code`, '.', '0'), ':', '0'), ' ', '0'))
            )
          ) AS `_vf_probe`
        FROM `_vf_stored` AS `o`
        LIMIT 18446744073709551614
      ) AS `o`
      WHERE
        `o`.`_vf_probe` = CRC32(
          CONCAT_WS(
            '|',
            TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(`w`.`product_code`, '.', '0'), ':', '0'), ' ', '0'))
          )
        )
        AND (
          `w`.`product_code` = `o`.`product_code`
        ) IS TRUE
    )
) AS `_vf_windows`;

INSERT INTO `main`.`dim_product` (`product_key`, `load_date`)
SELECT
  (
    CAST(0 AS DECIMAL(19,0)) DIV 1
  ) AS `product_key`,
  CAST('2025-02-28 23:00:00' AS DATETIME(6)) AS `load_date`
WHERE
  NOT EXISTS(
    SELECT
      1
    FROM `main`.`dim_product` AS `t`
    WHERE
      `product_key` = (
        CAST(0 AS DECIMAL(19,0)) DIV 1
      )
  );

CREATE TEMPORARY TABLE `_vf_rejected` AS
SELECT
  CAST('NULL key' AS CHAR) AS `reason`,
  CAST(
    JSON_OBJECT(
      'product_code',
      `_vf_row`.`product_code`,
      'product_name',
      `_vf_row`.`product_name`,
      'category',
      `_vf_row`.`category`,
      'list_price',
      `_vf_row`.`list_price`
    ) AS CHAR
  ) AS `content`
FROM (
  SELECT
    `s`.`product_code`,
    `s`.`product_name`,
    `s`.`category`,
    `s`.`list_price`
  FROM `_vf_source` AS `s`
  WHERE
    `s`.`product_code` IS NULL
) AS `_vf_row`;

-- Only if this returns a row: SELECT 1 FROM `_vf_rejected` LIMIT 1
INSERT INTO `main`.`vaultflow_rejects` (`table_name`, `reason`, `content`, `content_hash`, `load_date`)
SELECT DISTINCT
  'dim_product' AS `table_name`,
  `r`.`reason`,
  `r`.`content`,
  MD5(`r`.`content`) AS `content_hash`,
  CAST('2025-02-28 23:00:00' AS DATETIME(6)) AS `load_date`
FROM `_vf_rejected` AS `r`
WHERE
  NOT EXISTS(
    SELECT
      1
    FROM (
      SELECT
        `kept`.`table_name`,
        `kept`.`reason`,
        `kept`.`content_hash`,
        CRC32(
          CONCAT_WS(
            '|',
            TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(`kept`.`reason`, '.', '0'), ':', '0'), ' ', '0')),
            TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(`kept`.`content_hash`, '.', '0'), ':', '0'), ' ', '0'))
          )
        ) AS `_vf_probe`
      FROM `main`.`vaultflow_rejects` AS `kept`
      LIMIT 18446744073709551614
    ) AS `kept`
    WHERE
      `kept`.`_vf_probe` = CRC32(
        CONCAT_WS(
          '|',
          TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(`r`.`reason`, '.', '0'), ':', '0'), ' ', '0')),
          TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(MD5(`r`.`content`), '.', '0'), ':', '0'), ' ', '0'))
        )
      )
      AND (
        `kept`.`table_name` = 'dim_product'
        AND `kept`.`reason` = `r`.`reason`
        AND `kept`.`content_hash` = MD5(`r`.`content`)
      ) IS TRUE
  );

-- Rows late
SELECT
  COUNT(*)
FROM `_vf_rows`
WHERE
  `_vf_counts` AND `_vf_late`;

-- Rows superseded
SELECT
  COUNT(*)
FROM `_vf_rows`
WHERE
  NOT `_vf_counts`;

COMMIT;

-- dimension dim_date, declared at shop/models/sales.hdm:77

BEGIN;

CREATE TEMPORARY TABLE `_vf_source` AS
SELECT
  `f`.`date_key`,
  CAST(`f`.`full_date` AS DATETIME(6)) AS `full_date`,
  `f`.`year`,
  `f`.`month`,
  `f`.`month_name`,
  `f`.`is_weekend`,
  CAST(NULL AS DATETIME(6)) AS `_vf_at`
FROM (
  SELECT
    `date_key`,
    `full_date`,
    `year`,
    `month`,
    `month_name`,
    `is_weekend`
  FROM `main`.`feed_dim_date`
) AS `f`;

CREATE TEMPORARY TABLE `_vf_changed` AS
SELECT
  `s`.`date_key`
FROM `_vf_source` AS `s`
GROUP BY
  `s`.`date_key`
HAVING
  COUNT(*) > 1;

CREATE TEMPORARY TABLE `_vf_stored` AS
SELECT
  `t`.*,
  ROW_NUMBER() OVER (PARTITION BY `t`.`date_key`) AS `_vf_age`
FROM `main`.`dim_date` AS `t`
WHERE
  FALSE;

CREATE TEMPORARY TABLE `_vf_rows` AS
SELECT
  `s`.*,
  `s`.`_vf_window_3_0` = `s`.`_vf_window_3_1` AS `_vf_alone`,
  `s`.`_vf_window_3_1` = 1 AS `_vf_counts`,
  FALSE AS `_vf_late`
FROM (
  SELECT
    `s`.*,
    COUNT(*) OVER (PARTITION BY `s`.`date_key` ORDER BY `s`.`_vf_at` DESC) AS `_vf_window_3_0`,
    RANK() OVER (PARTITION BY `s`.`date_key` ORDER BY `s`.`_vf_at` DESC) AS `_vf_window_3_1`
  FROM `_vf_source` AS `s`
  WHERE
    NOT (
      `s`.`date_key` IS NULL
    )
    AND EXISTS(
      SELECT
        1
      FROM (
        SELECT
          `c`.*,
          CRC32(
            CONCAT_WS(
              '|',
              TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(`c`.`date_key`, '.', '0'), ':', '0'), ' ', '0'))
            )
          ) AS `_vf_probe`
        FROM `_vf_changed` AS `c`
        LIMIT 18446744073709551614
      ) AS `c`
      WHERE
        `c`.`_vf_probe` = CRC32(
          CONCAT_WS(
            '|',
            TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(`s`.`date_key`, '.', '0'), ':', '0'), ' ', '0'))
          )
        )
        AND (
          `c`.`date_key` = `s`.`date_key`
        ) IS TRUE
    )
) AS `s`;

CREATE TEMPORARY TABLE `_vf_ties` AS
SELECT
  `r`.*,
  MAX(CASE WHEN `_vf_tier` = 1 AND `_vf_differs` THEN 1 ELSE 0 END) OVER (PARTITION BY `r`.`date_key`) AS `_vf_undecided`
FROM (
  SELECT
    `r`.*,
    `r`.`_vf_window_1_0` AS `_vf_rank`,
    1 AS `_vf_tier`,
    NOT `r`.`_vf_window_1_1` <=> `r`.`_vf_window_1_2`
    OR NOT `r`.`_vf_window_1_3` <=> `r`.`_vf_window_1_4`
    OR NOT `r`.`_vf_window_1_5` <=> `r`.`_vf_window_1_6`
    OR NOT `r`.`_vf_window_1_7` <=> `r`.`_vf_window_1_8`
    OR NOT `r`.`_vf_window_1_9` <=> `r`.`_vf_window_1_10` AS `_vf_differs`
  FROM (
    SELECT
      `r`.*,
      ROW_NUMBER() OVER (
        PARTITION BY `r`.`date_key`
        ORDER BY `r`.`full_date` DESC, `r`.`year` DESC, `r`.`month` DESC, `r`.`month_name` DESC, `r`.`is_weekend` DESC
      ) AS `_vf_window_1_0`,
      `r`.`full_date` AS `_vf_window_1_1`,
      FIRST_VALUE(`r`.`full_date`) OVER (
        PARTITION BY `r`.`date_key`
        ORDER BY `r`.`full_date` DESC, `r`.`year` DESC, `r`.`month` DESC, `r`.`month_name` DESC, `r`.`is_weekend` DESC
      ) AS `_vf_window_1_2`,
      `r`.`year` AS `_vf_window_1_3`,
      FIRST_VALUE(`r`.`year`) OVER (
        PARTITION BY `r`.`date_key`
        ORDER BY `r`.`full_date` DESC, `r`.`year` DESC, `r`.`month` DESC, `r`.`month_name` DESC, `r`.`is_weekend` DESC
      ) AS `_vf_window_1_4`,
      `r`.`month` AS `_vf_window_1_5`,
      FIRST_VALUE(`r`.`month`) OVER (
        PARTITION BY `r`.`date_key`
        ORDER BY `r`.`full_date` DESC, `r`.`year` DESC, `r`.`month` DESC, `r`.`month_name` DESC, `r`.`is_weekend` DESC
      ) AS `_vf_window_1_6`,
      `r`.`month_name` AS `_vf_window_1_7`,
      FIRST_VALUE(`r`.`month_name`) OVER (
        PARTITION BY `r`.`date_key`
        ORDER BY `r`.`full_date` DESC, `r`.`year` DESC, `r`.`month` DESC, `r`.`month_name` DESC, `r`.`is_weekend` DESC
      ) AS `_vf_window_1_8`,
      `r`.`is_weekend` AS `_vf_window_1_9`,
      FIRST_VALUE(`r`.`is_weekend`) OVER (
        PARTITION BY `r`.`date_key`
        ORDER BY `r`.`full_date` DESC, `r`.`year` DESC, `r`.`month` DESC, `r`.`month_name` DESC, `r`.`is_weekend` DESC
      ) AS `_vf_window_1_10`
    FROM `_vf_rows` AS `r`
    WHERE
      `r`.`_vf_counts` AND NOT `r`.`_vf_late` AND NOT `r`.`_vf_alone`
  ) AS `r`
) AS `r`;

-- Only if this returns a row: SELECT 1 FROM `_vf_ties` LIMIT 1
-- Fails if it returns a row: its source has different rows for one key, and nothing says which is newer
SELECT
  *
FROM (
  SELECT
    `r`.`date_key`,
    `r`.`full_date`,
    `r`.`year`,
    `r`.`month`,
    `r`.`month_name`,
    `r`.`is_weekend`
  FROM `_vf_ties` AS `r`
  WHERE
    `_vf_undecided` = 1 AND `_vf_tier` = 1
  ORDER BY
    `r`.`date_key` IS NULL,
    `r`.`date_key`
  LIMIT 18446744073709551614
) AS `faults`
LIMIT 5;

INSERT INTO `main`.`dim_date` (`date_key`, `full_date`, `year`, `month`, `month_name`, `is_weekend`, `load_date`)
SELECT
  `w`.`date_key`,
  `w`.`full_date`,
  `w`.`year`,
  `w`.`month`,
  `w`.`month_name`,
  `w`.`is_weekend`,
  CAST('2025-02-28 23:00:00' AS DATETIME(6)) AS `load_date`
FROM (
  SELECT
    `r`.`date_key`,
    `r`.`full_date`,
    `r`.`year`,
    `r`.`month`,
    `r`.`month_name`,
    `r`.`is_weekend`,
    `r`.`_vf_at`
  FROM `_vf_rows` AS `r`
  WHERE
    `r`.`_vf_counts` AND NOT `r`.`_vf_late` AND `r`.`_vf_alone`
  UNION ALL
  SELECT
    `r`.`date_key`,
    `r`.`full_date`,
    `r`.`year`,
    `r`.`month`,
    `r`.`month_name`,
    `r`.`is_weekend`,
    `r`.`_vf_at`
  FROM `_vf_ties` AS `r`
  WHERE
    `_vf_rank` = 1 AND NOT FALSE
  UNION ALL
  SELECT
    `s`.`date_key`,
    `s`.`full_date`,
    `s`.`year`,
    `s`.`month`,
    `s`.`month_name`,
    `s`.`is_weekend`,
    `s`.`_vf_at`
  FROM `_vf_source` AS `s`
  WHERE
    NOT (
      `s`.`date_key` IS NULL
    )
    AND NOT EXISTS(
      SELECT
        1
      FROM (
        SELECT
          `c`.*,
          CRC32(
            CONCAT_WS(
              '|',
              TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(`c`.`date_key`, '.', '0'), ':', '0'), ' ', '0'))
            )
          ) AS `_vf_probe`
        FROM `_vf_changed` AS `c`
        LIMIT 18446744073709551614
      ) AS `c`
      WHERE
        `c`.`_vf_probe` = CRC32(
          CONCAT_WS(
            '|',
            TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(`s`.`date_key`, '.', '0'), ':', '0'), ' ', '0'))
          )
        )
        AND (
          `c`.`date_key` = `s`.`date_key`
        ) IS TRUE
    )
) AS `w`
WHERE
  NOT EXISTS(
    SELECT
      1
    FROM (
      SELECT
        `o`.*,
        CRC32(
          CONCAT_WS(
            '|',
            TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(`o`.`date_key`, '.', '0'), ':', '0'), ' ', '0'))
          )
        ) AS `_vf_probe`
      FROM `_vf_stored` AS `o`
      LIMIT 18446744073709551614
    ) AS `o`
    WHERE
      `o`.`_vf_probe` = CRC32(
        CONCAT_WS(
          '|',
          TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(`w`.`date_key`, '.', '0'), ':', '0'), ' ', '0'))
        )
      )
      AND (
        `w`.`date_key` = `o`.`date_key`
      ) IS TRUE
  );

CREATE TEMPORARY TABLE `_vf_rejected` AS
SELECT
  CAST('NULL key' AS CHAR) AS `reason`,
  CAST(
    JSON_OBJECT(
      'date_key',
      `_vf_row`.`date_key`,
      'full_date',
      CASE
        WHEN INSTR(CAST(CAST(`_vf_row`.`full_date` AS DATETIME(6)) AS CHAR), '.') > 0
        THEN TRIM(TRAILING '.' FROM TRIM(TRAILING '0' FROM CAST(CAST(`_vf_row`.`full_date` AS DATETIME(6)) AS CHAR)))
        ELSE CAST(CAST(`_vf_row`.`full_date` AS DATETIME(6)) AS CHAR)
      END,
      'year',
      `_vf_row`.`year`,
      'month',
      `_vf_row`.`month`,
      'month_name',
      `_vf_row`.`month_name`,
      'is_weekend',
      (
        `_vf_row`.`is_weekend` <> 0
      )
    ) AS CHAR
  ) AS `content`
FROM (
  SELECT
    `s`.`date_key`,
    `s`.`full_date`,
    `s`.`year`,
    `s`.`month`,
    `s`.`month_name`,
    `s`.`is_weekend`
  FROM `_vf_source` AS `s`
  WHERE
    `s`.`date_key` IS NULL
) AS `_vf_row`;

-- Only if this returns a row: SELECT 1 FROM `_vf_rejected` LIMIT 1
INSERT INTO `main`.`vaultflow_rejects` (`table_name`, `reason`, `content`, `content_hash`, `load_date`)
SELECT DISTINCT
  'dim_date' AS `table_name`,
  `r`.`reason`,
  `r`.`content`,
  MD5(`r`.`content`) AS `content_hash`,
  CAST('2025-02-28 23:00:00' AS DATETIME(6)) AS `load_date`
FROM `_vf_rejected` AS `r`
WHERE
  NOT EXISTS(
    SELECT
      1
    FROM (
      SELECT
        `kept`.`table_name`,
        `kept`.`reason`,
        `kept`.`content_hash`,
        CRC32(
          CONCAT_WS(
            '|',
            TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(`kept`.`reason`, '.', '0'), ':', '0'), ' ', '0')),
            TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(`kept`.`content_hash`, '.', '0'), ':', '0'), ' ', '0'))
          )
        ) AS `_vf_probe`
      FROM `main`.`vaultflow_rejects` AS `kept`
      LIMIT 18446744073709551614
    ) AS `kept`
    WHERE
      `kept`.`_vf_probe` = CRC32(
        CONCAT_WS(
          '|',
          TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(`r`.`reason`, '.', '0'), ':', '0'), ' ', '0')),
          TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(MD5(`r`.`content`), '.', '0'), ':', '0'), ' ', '0'))
        )
      )
      AND (
        `kept`.`table_name` = 'dim_date'
        AND `kept`.`reason` = `r`.`reason`
        AND `kept`.`content_hash` = MD5(`r`.`content`)
      ) IS TRUE
  );

-- Rows late
SELECT
  COUNT(*)
FROM `_vf_rows`
WHERE
  `_vf_counts` AND `_vf_late`;

-- Rows superseded
SELECT
  COUNT(*)
FROM `_vf_rows`
WHERE
  NOT `_vf_counts`;

COMMIT;

-- fact fact_sales, declared at shop/models/sales.hdm:153

BEGIN;

CREATE TEMPORARY TABLE `_vf_source` AS
SELECT
  `f`.`order_no`,
  `f`.`line_no`,
  `f`.`quantity`,
  `f`.`amount`,
  `f`.`ordered_at`,
  `f`.`customer_no`,
  `f`.`product_code`
FROM (
  SELECT
    `order_no`,
    `line_no`,
    `quantity`,
    `amount`,
    `ordered_at`,
    `customer_no`,
    `product_code`
  FROM `main`.`feed_fact_sales`
) AS `f`;

INSERT INTO `main`.`fact_sales` (`date_key`, `customer_key`, `product_key`, `order_no`, `line_no`, `quantity`, `amount`)
SELECT
  (
    CAST(
      (
        (
          YEAR(CAST(`f`.`ordered_at` AS DATETIME(6))) * 10000
        ) + (
          MONTH(CAST(`f`.`ordered_at` AS DATETIME(6))) * 100
        )
      ) + DAY(CAST(`f`.`ordered_at` AS DATETIME(6))) AS DECIMAL(19,0)
    ) DIV 1
  ) AS `date_key`,
  COALESCE(`d1`.`_vf_key`, (
    CAST(0 AS DECIMAL(19,0)) DIV 1
  )) AS `customer_key`,
  COALESCE(
    CASE
      WHEN `d2`.`_vf_twins` > 1
      THEN (
        CAST(
          EXP(
            1000 + CHAR_LENGTH(
              (
                @vaultflow_failure := CONCAT(
                  CONCAT(
                    '<vaultflow>',
                    COALESCE(
                      CONCAT(
                        CONCAT('dimension ''dim_product'' holds the member ''', CAST(`d2`.`product_code` AS CHAR)),
                        ''' twice\nDelete one of the two rows.'
                      ),
                      'a member is there twice'
                    )
                  ),
                  '<vaultflow>'
                )
              )
            )
          ) AS DECIMAL(19,0)
        ) DIV 1
      )
      ELSE `d2`.`_vf_key`
    END,
    (
      CAST(0 AS DECIMAL(19,0)) DIV 1
    )
  ) AS `product_key`,
  `f`.`order_no`,
  `f`.`line_no`,
  `f`.`quantity`,
  CAST(`f`.`amount` AS DECIMAL(14,2)) AS `amount`
FROM `_vf_source` AS `f`
LEFT JOIN (
  SELECT
    `d1`.*,
    CRC32(
      CONCAT_WS(
        '|',
        TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(`d1`.`customer_no`, '.', '0'), ':', '0'), ' ', '0'))
      )
    ) AS `_vf_probe`
  FROM (
    SELECT
      `_vf_windows`.`_vf_window_1_0` AS `customer_no`,
      `_vf_windows`.`_vf_window_1_1` AS `_vf_key`,
      CASE
        WHEN `_vf_windows`.`_vf_window_1_2` > 1
        THEN `_vf_windows`.`_vf_window_1_3`
      END AS `_vf_from`,
      COALESCE(
        LEAST(
          CASE
            WHEN `_vf_windows`.`_vf_window_1_4` <= CAST('2025-02-28 23:00:00' AS DATETIME(6))
            THEN `_vf_windows`.`_vf_window_1_4`
          END,
          `_vf_windows`.`_vf_window_1_5`
        ),
        CASE
          WHEN `_vf_windows`.`_vf_window_1_4` <= CAST('2025-02-28 23:00:00' AS DATETIME(6))
          THEN `_vf_windows`.`_vf_window_1_4`
        END,
        `_vf_windows`.`_vf_window_1_5`
      ) AS `_vf_to`
    FROM (
      SELECT
        `d`.`customer_no` AS `_vf_window_1_0`,
        `d`.`customer_key` AS `_vf_window_1_1`,
        ROW_NUMBER() OVER (PARTITION BY `d`.`customer_no` ORDER BY `d`.`date_from`, `d`.`version`) AS `_vf_window_1_2`,
        `d`.`date_from` AS `_vf_window_1_3`,
        `d`.`date_to` AS `_vf_window_1_4`,
        LEAD(`d`.`date_from`) OVER (PARTITION BY `d`.`customer_no` ORDER BY `d`.`date_from`, `d`.`version`) AS `_vf_window_1_5`
      FROM `main`.`dim_customer` AS `d`
      WHERE
        NOT (
          `d`.`customer_no` IS NULL
        )
    ) AS `_vf_windows`
  ) AS `d1`
  LIMIT 18446744073709551614
) AS `d1`
  ON `d1`.`_vf_probe` = CRC32(
    CONCAT_WS(
      '|',
      TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(`f`.`customer_no`, '.', '0'), ':', '0'), ' ', '0'))
    )
  )
  AND (
    `f`.`customer_no` = `d1`.`customer_no`
    AND (
      `d1`.`_vf_from` IS NULL
      OR `d1`.`_vf_from` <= COALESCE(CAST(`f`.`ordered_at` AS DATETIME(6)), CAST('9999-12-31 23:59:59' AS DATETIME(6)))
    )
    AND (
      `d1`.`_vf_to` IS NULL
      OR COALESCE(CAST(`f`.`ordered_at` AS DATETIME(6)), CAST('9999-12-31 23:59:59' AS DATETIME(6))) < `d1`.`_vf_to`
    )
  ) IS TRUE
LEFT JOIN (
  SELECT
    `d2`.*,
    CRC32(
      CONCAT_WS(
        '|',
        TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(`d2`.`product_code`, '.', '0'), ':', '0'), ' ', '0'))
      )
    ) AS `_vf_probe`
  FROM (
    SELECT
      `d`.`product_code`,
      `d`.`product_key` AS `_vf_key`,
      COUNT(*) OVER (PARTITION BY `d`.`product_code`) AS `_vf_twins`
    FROM `main`.`dim_product` AS `d`
    WHERE
      NOT (
        `d`.`product_code` IS NULL
      )
  ) AS `d2`
  LIMIT 18446744073709551614
) AS `d2`
  ON `d2`.`_vf_probe` = CRC32(
    CONCAT_WS(
      '|',
      TRIM(TRAILING '0' FROM REPLACE(REPLACE(REPLACE(`f`.`product_code`, '.', '0'), ':', '0'), ' ', '0'))
    )
  )
  AND (
    `f`.`product_code` = `d2`.`product_code`
  ) IS TRUE;

-- Rows unknown
SELECT
  COUNT(*)
FROM `main`.`fact_sales` AS `b`
WHERE
  `b`.`customer_key` IS NULL
  OR `b`.`customer_key` = (
    CAST(0 AS DECIMAL(19,0)) DIV 1
  )
  OR `b`.`product_key` IS NULL
  OR `b`.`product_key` = (
    CAST(0 AS DECIMAL(19,0)) DIV 1
  );

COMMIT;
