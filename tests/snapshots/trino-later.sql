-- hub hub_customer, declared at shop/models/shop.hdv:7
-- Trino has no temporary tables, and commits each statement. So each _vf_ table is made under a
-- name of its own, which starts with vaultflow_work_, and is dropped at the end. A table named "vf
-- ..." is the stored one with the changes so far. A query is sent behind a WITH clause that defines
-- these names. The last statements write the stored tables, and leave out the _vf_ tables that were
-- skipped or are empty.

-- Hash a sample of the stored keys again; a row here fails the load
WITH "rehashed" AS (
  SELECT "customer_hk"
    IS DISTINCT FROM LOWER(TO_HEX(MD5(TO_UTF8(CASE
      WHEN REGEXP_LIKE("customer_no", '\A[!-~]([ -~]*[!-~])?\z') THEN UPPER("customer_no")
      WHEN "customer_no" <> ''
        THEN NULLIF(UPPER(REGEXP_REPLACE(REGEXP_REPLACE(
          "customer_no", '\A[\x00-\x20]+|[\x00-\x20]+\z'),
          '([ßŉǰΐΰևẖẗẘẙẚὐὒὔὖᾀᾁᾂᾃᾄᾅᾆᾇᾈᾉᾊᾋᾌᾍᾎᾏᾐᾑᾒᾓᾔᾕᾖᾗᾘᾙᾚᾛᾜᾝᾞᾟᾠᾡᾢᾣᾤᾥᾦᾧᾨᾩᾪᾫᾬᾭᾮᾯᾲᾳᾴᾶᾷᾼῂῃῄῆῇῌῒΐῖῗῢΰῤῦῧῲῳῴῶῷῼﬀﬁﬂﬃﬄﬅﬆﬓﬔﬕﬖﬗ])',
          _vf_groups -> SPLIT_PART('SS ʼN J̌ Ϊ́ Ϋ́ ԵՒ H̱ T̈ W̊ Y̊ Aʾ Υ̓ Υ̓̀ Υ̓́ Υ̓͂ ἈΙ ἉΙ ἊΙ ἋΙ ἌΙ ἍΙ ἎΙ ἏΙ ἈΙ ἉΙ ἊΙ ἋΙ ἌΙ ἍΙ ἎΙ ἏΙ ἨΙ ἩΙ ἪΙ ἫΙ ἬΙ ἭΙ ἮΙ ἯΙ ἨΙ ἩΙ ἪΙ ἫΙ ἬΙ ἭΙ ἮΙ ἯΙ ὨΙ ὩΙ ὪΙ ὫΙ ὬΙ ὭΙ ὮΙ ὯΙ ὨΙ ὩΙ ὪΙ ὫΙ ὬΙ ὭΙ ὮΙ ὯΙ ᾺΙ ΑΙ ΆΙ Α͂ Α͂Ι ΑΙ ῊΙ ΗΙ ΉΙ Η͂ Η͂Ι ΗΙ Ϊ̀ Ϊ́ Ι͂ Ϊ͂ Ϋ̀ Ϋ́ Ρ̓ Υ͂ Ϋ͂ ῺΙ ΩΙ ΏΙ Ω͂ Ω͂Ι ΩΙ FF FI FL FFI FFL ST ST ՄՆ ՄԵ ՄԻ ՎՆ ՄԽ',
            ' ',
            STRPOS('ßŉǰΐΰևẖẗẘẙẚὐὒὔὖᾀᾁᾂᾃᾄᾅᾆᾇᾈᾉᾊᾋᾌᾍᾎᾏᾐᾑᾒᾓᾔᾕᾖᾗᾘᾙᾚᾛᾜᾝᾞᾟᾠᾡᾢᾣᾤᾥᾦᾧᾨᾩᾪᾫᾬᾭᾮᾯᾲᾳᾴᾶᾷᾼῂῃῄῆῇῌῒΐῖῗῢΰῤῦῧῲῳῴῶῷῼﬀﬁﬂﬃﬄﬅﬆﬓﬔﬕﬖﬗ',
              ELEMENT_AT(_vf_groups, 1))))),
          '')
      ELSE '^^'
    END)))) AS _vf_has_other_hash
  FROM "vf main.hub_customer" AS "hub_customer"
  WHERE "customer_hk" NOT IN (CAST('00000000000000000000000000000000' AS VARCHAR))
    AND "customer_no" IS NOT NULL AND "record_source" IS DISTINCT FROM 'UNKNOWN'
  LIMIT 100
),
"faults" AS (
  SELECT COUNT(*) AS "keys tried",
    COUNT(CASE WHEN _vf_has_other_hash THEN 1 END) AS "with another hash"
  FROM "rehashed" HAVING (COUNT(CASE WHEN _vf_has_other_hash THEN 1 END) * 2) > COUNT(*)
)
SELECT * FROM "faults" LIMIT 5;

-- Add the unknown record, if it is missing
CREATE TABLE "_vf_add_2" AS
WITH "given_rows" AS (
  SELECT CAST('00000000000000000000000000000000' AS VARCHAR) AS "customer_hk",
    'UNKNOWN' AS "customer_no", 'UNKNOWN' AS "record_source",
    CAST('2025-02-28 23:00:00' AS TIMESTAMP(6)) AS "load_date"
  WHERE NOT EXISTS(
    SELECT 1 FROM "vf main.hub_customer" AS "_t"
    WHERE "_t"."customer_hk" = CAST('00000000000000000000000000000000' AS VARCHAR)
  )
)
SELECT CAST("_s"."customer_hk" AS VARCHAR) AS _vf_new_0,
  CAST("_s"."customer_no" AS VARCHAR) AS _vf_new_1,
  CAST("_s"."record_source" AS VARCHAR) AS _vf_new_2,
  CAST("_s"."load_date" AS TIMESTAMP(6)) AS _vf_new_3
FROM "given_rows" AS "_s";

-- Hash the rows of feed 'customers' whose business keys are not stored
CREATE TABLE "_vf_new_1" AS
WITH "known_keys" AS (
  SELECT "_p"."customer_no" AS _vf_key_1 FROM "vf main.hub_customer" AS "_p"
  WHERE "_p"."customer_hk" NOT IN (CAST('00000000000000000000000000000000' AS VARCHAR))
)
SELECT "_f"."customer_no",
  LOWER(TO_HEX(MD5(TO_UTF8(CASE
    WHEN REGEXP_LIKE("_f"."customer_no", '\A[!-~]([ -~]*[!-~])?\z') THEN UPPER("_f"."customer_no")
    WHEN "_f"."customer_no" <> ''
      THEN NULLIF(UPPER(REGEXP_REPLACE(REGEXP_REPLACE(
        "_f"."customer_no", '\A[\x00-\x20]+|[\x00-\x20]+\z'),
        '([ßŉǰΐΰևẖẗẘẙẚὐὒὔὖᾀᾁᾂᾃᾄᾅᾆᾇᾈᾉᾊᾋᾌᾍᾎᾏᾐᾑᾒᾓᾔᾕᾖᾗᾘᾙᾚᾛᾜᾝᾞᾟᾠᾡᾢᾣᾤᾥᾦᾧᾨᾩᾪᾫᾬᾭᾮᾯᾲᾳᾴᾶᾷᾼῂῃῄῆῇῌῒΐῖῗῢΰῤῦῧῲῳῴῶῷῼﬀﬁﬂﬃﬄﬅﬆﬓﬔﬕﬖﬗ])',
        _vf_groups -> SPLIT_PART('SS ʼN J̌ Ϊ́ Ϋ́ ԵՒ H̱ T̈ W̊ Y̊ Aʾ Υ̓ Υ̓̀ Υ̓́ Υ̓͂ ἈΙ ἉΙ ἊΙ ἋΙ ἌΙ ἍΙ ἎΙ ἏΙ ἈΙ ἉΙ ἊΙ ἋΙ ἌΙ ἍΙ ἎΙ ἏΙ ἨΙ ἩΙ ἪΙ ἫΙ ἬΙ ἭΙ ἮΙ ἯΙ ἨΙ ἩΙ ἪΙ ἫΙ ἬΙ ἭΙ ἮΙ ἯΙ ὨΙ ὩΙ ὪΙ ὫΙ ὬΙ ὭΙ ὮΙ ὯΙ ὨΙ ὩΙ ὪΙ ὫΙ ὬΙ ὭΙ ὮΙ ὯΙ ᾺΙ ΑΙ ΆΙ Α͂ Α͂Ι ΑΙ ῊΙ ΗΙ ΉΙ Η͂ Η͂Ι ΗΙ Ϊ̀ Ϊ́ Ι͂ Ϊ͂ Ϋ̀ Ϋ́ Ρ̓ Υ͂ Ϋ͂ ῺΙ ΩΙ ΏΙ Ω͂ Ω͂Ι ΩΙ FF FI FL FFI FFL ST ST ՄՆ ՄԵ ՄԻ ՎՆ ՄԽ',
          ' ',
          STRPOS('ßŉǰΐΰևẖẗẘẙẚὐὒὔὖᾀᾁᾂᾃᾄᾅᾆᾇᾈᾉᾊᾋᾌᾍᾎᾏᾐᾑᾒᾓᾔᾕᾖᾗᾘᾙᾚᾛᾜᾝᾞᾟᾠᾡᾢᾣᾤᾥᾦᾧᾨᾩᾪᾫᾬᾭᾮᾯᾲᾳᾴᾶᾷᾼῂῃῄῆῇῌῒΐῖῗῢΰῤῦῧῲῳῴῶῷῼﬀﬁﬂﬃﬄﬅﬆﬓﬔﬕﬖﬗ',
            ELEMENT_AT(_vf_groups, 1))))),
        '')
  END)))) AS _vf_hash
FROM "main"."feed_customers" AS "_f"
WHERE NOT EXISTS(SELECT 1 FROM "known_keys" AS "_k" WHERE "_f"."customer_no" = "_k"._vf_key_1);

-- Collect the rejected rows: NULL key (only if _vf_new_1 has rows)
CREATE TABLE "_vf_new_1_rejected" AS
WITH "rejected_rows" AS (
  SELECT "_f"."customer_no", CAST('NULL key' AS VARCHAR) AS _vf_reason FROM "_vf_new_1" AS "_f"
  WHERE "_f"._vf_hash IS NULL
)
SELECT _vf_reason AS "reason",
  JSON_FORMAT(
    CAST(MAP(ARRAY['customer_no'], ARRAY[CAST("_r"."customer_no" AS JSON)]) AS JSON)) AS "content"
FROM "rejected_rows" AS "_r";

-- Store the rejects that are not stored yet (only if _vf_new_1_rejected has rows)
CREATE TABLE "_vf_add_5" AS
WITH "given_rows" AS (
  SELECT DISTINCT 'hub_customer' AS "table_name", "_r"."reason", "_r"."content",
    LOWER(TO_HEX(MD5(TO_UTF8("_r"."content")))) AS "content_hash",
    CAST('2025-02-28 23:00:00' AS TIMESTAMP(6)) AS "load_date"
  FROM "_vf_new_1_rejected" AS "_r"
  WHERE NOT EXISTS(
    SELECT 1 FROM "vf main.vaultflow_rejects" AS "kept"
    WHERE "kept"."table_name" = 'hub_customer' AND "kept"."reason" = "_r"."reason"
      AND "kept"."content_hash" = LOWER(TO_HEX(MD5(TO_UTF8("_r"."content"))))
  )
)
SELECT CAST("_s"."table_name" AS VARCHAR) AS _vf_new_0, CAST("_s"."reason" AS VARCHAR) AS _vf_new_1,
  CAST("_s"."content" AS VARCHAR) AS _vf_new_2, CAST("_s"."content_hash" AS VARCHAR) AS _vf_new_3,
  CAST("_s"."load_date" AS TIMESTAMP(6)) AS _vf_new_4
FROM "given_rows" AS "_s";

-- Find the hash keys that have several rows (this and the next 1 only if _vf_new_1 has rows)
CREATE TABLE "_vf_new_1_duplicated_hash" AS
WITH "compared" AS (
  SELECT "_f"._vf_hash AS _vf_fingerprint FROM "_vf_new_1" AS "_f" WHERE "_f"._vf_hash IS NOT NULL
)
SELECT _vf_fingerprint FROM "compared" AS "_v"
GROUP BY _vf_fingerprint HAVING COUNT(*) > 1;

-- Add to hub_customer the new keys that have one row
CREATE TABLE "_vf_add_7" AS
WITH "given_rows" AS (
  SELECT "_f"._vf_hash AS "customer_hk", "_f"."customer_no",
    CAST('shop.customers' AS VARCHAR) AS "record_source",
    CAST('2025-02-28 23:00:00' AS TIMESTAMP(6)) AS "load_date"
  FROM "_vf_new_1" AS "_f"
  WHERE "_f"._vf_hash IS NOT NULL
    AND NOT EXISTS(
      SELECT 1 FROM "vf main.hub_customer" AS "_t" WHERE "_t"."customer_hk" = "_f"._vf_hash
    )
    AND NOT EXISTS(
      SELECT 1 FROM "_vf_new_1_duplicated_hash" AS "_d" WHERE "_d"._vf_fingerprint = "_f"._vf_hash
    )
)
SELECT CAST("_s"."customer_hk" AS VARCHAR) AS _vf_new_0,
  CAST("_s"."customer_no" AS VARCHAR) AS _vf_new_1,
  CAST("_s"."record_source" AS VARCHAR) AS _vf_new_2,
  CAST("_s"."load_date" AS TIMESTAMP(6)) AS _vf_new_3
FROM "given_rows" AS "_s";

-- Add to hub_customer the first row of each other new key (only if _vf_new_1_duplicated_hash has
-- rows)
CREATE TABLE "_vf_add_8" AS
WITH "ranked" AS (
  SELECT "_f".*,
    ROW_NUMBER() OVER (PARTITION BY "_f"._vf_hash ORDER BY "_f"."customer_no") AS _vf_place
  FROM "_vf_new_1" AS "_f"
  WHERE "_f"._vf_hash IS NOT NULL
    AND NOT EXISTS(
      SELECT 1 FROM "vf main.hub_customer" AS "_t" WHERE "_t"."customer_hk" = "_f"._vf_hash
    )
    AND EXISTS(
      SELECT 1 FROM "_vf_new_1_duplicated_hash" AS "_d" WHERE "_d"._vf_fingerprint = "_f"._vf_hash
    )
),
"given_rows" AS (
  SELECT "_f"._vf_hash AS "customer_hk", "_f"."customer_no",
    CAST('shop.customers' AS VARCHAR) AS "record_source",
    CAST('2025-02-28 23:00:00' AS TIMESTAMP(6)) AS "load_date"
  FROM "ranked" AS "_f"
  WHERE _vf_place = 1
)
SELECT CAST("_s"."customer_hk" AS VARCHAR) AS _vf_new_0,
  CAST("_s"."customer_no" AS VARCHAR) AS _vf_new_1,
  CAST("_s"."record_source" AS VARCHAR) AS _vf_new_2,
  CAST("_s"."load_date" AS TIMESTAMP(6)) AS _vf_new_3
FROM "given_rows" AS "_s";

-- Hash the rows of feed 'addresses' whose business keys are not stored
CREATE TABLE "_vf_new_2" AS
WITH "known_keys" AS (
  SELECT "_p"."customer_no" AS _vf_key_1 FROM "vf main.hub_customer" AS "_p"
  WHERE "_p"."customer_hk" NOT IN (CAST('00000000000000000000000000000000' AS VARCHAR))
)
SELECT "_f"."customer_no",
  LOWER(TO_HEX(MD5(TO_UTF8(CASE
    WHEN REGEXP_LIKE("_f"."customer_no", '\A[!-~]([ -~]*[!-~])?\z') THEN UPPER("_f"."customer_no")
    WHEN "_f"."customer_no" <> ''
      THEN NULLIF(UPPER(REGEXP_REPLACE(REGEXP_REPLACE(
        "_f"."customer_no", '\A[\x00-\x20]+|[\x00-\x20]+\z'),
        '([ßŉǰΐΰևẖẗẘẙẚὐὒὔὖᾀᾁᾂᾃᾄᾅᾆᾇᾈᾉᾊᾋᾌᾍᾎᾏᾐᾑᾒᾓᾔᾕᾖᾗᾘᾙᾚᾛᾜᾝᾞᾟᾠᾡᾢᾣᾤᾥᾦᾧᾨᾩᾪᾫᾬᾭᾮᾯᾲᾳᾴᾶᾷᾼῂῃῄῆῇῌῒΐῖῗῢΰῤῦῧῲῳῴῶῷῼﬀﬁﬂﬃﬄﬅﬆﬓﬔﬕﬖﬗ])',
        _vf_groups -> SPLIT_PART('SS ʼN J̌ Ϊ́ Ϋ́ ԵՒ H̱ T̈ W̊ Y̊ Aʾ Υ̓ Υ̓̀ Υ̓́ Υ̓͂ ἈΙ ἉΙ ἊΙ ἋΙ ἌΙ ἍΙ ἎΙ ἏΙ ἈΙ ἉΙ ἊΙ ἋΙ ἌΙ ἍΙ ἎΙ ἏΙ ἨΙ ἩΙ ἪΙ ἫΙ ἬΙ ἭΙ ἮΙ ἯΙ ἨΙ ἩΙ ἪΙ ἫΙ ἬΙ ἭΙ ἮΙ ἯΙ ὨΙ ὩΙ ὪΙ ὫΙ ὬΙ ὭΙ ὮΙ ὯΙ ὨΙ ὩΙ ὪΙ ὫΙ ὬΙ ὭΙ ὮΙ ὯΙ ᾺΙ ΑΙ ΆΙ Α͂ Α͂Ι ΑΙ ῊΙ ΗΙ ΉΙ Η͂ Η͂Ι ΗΙ Ϊ̀ Ϊ́ Ι͂ Ϊ͂ Ϋ̀ Ϋ́ Ρ̓ Υ͂ Ϋ͂ ῺΙ ΩΙ ΏΙ Ω͂ Ω͂Ι ΩΙ FF FI FL FFI FFL ST ST ՄՆ ՄԵ ՄԻ ՎՆ ՄԽ',
          ' ',
          STRPOS('ßŉǰΐΰևẖẗẘẙẚὐὒὔὖᾀᾁᾂᾃᾄᾅᾆᾇᾈᾉᾊᾋᾌᾍᾎᾏᾐᾑᾒᾓᾔᾕᾖᾗᾘᾙᾚᾛᾜᾝᾞᾟᾠᾡᾢᾣᾤᾥᾦᾧᾨᾩᾪᾫᾬᾭᾮᾯᾲᾳᾴᾶᾷᾼῂῃῄῆῇῌῒΐῖῗῢΰῤῦῧῲῳῴῶῷῼﬀﬁﬂﬃﬄﬅﬆﬓﬔﬕﬖﬗ',
            ELEMENT_AT(_vf_groups, 1))))),
        '')
  END)))) AS _vf_hash
FROM "main"."feed_addresses" AS "_f"
WHERE NOT EXISTS(SELECT 1 FROM "known_keys" AS "_k" WHERE "_f"."customer_no" = "_k"._vf_key_1);

-- Collect the rejected rows: NULL key (only if _vf_new_2 has rows)
CREATE TABLE "_vf_new_2_rejected" AS
WITH "rejected_rows" AS (
  SELECT "_f"."customer_no", CAST('NULL key' AS VARCHAR) AS _vf_reason FROM "_vf_new_2" AS "_f"
  WHERE "_f"._vf_hash IS NULL
)
SELECT _vf_reason AS "reason",
  JSON_FORMAT(
    CAST(MAP(ARRAY['customer_no'], ARRAY[CAST("_r"."customer_no" AS JSON)]) AS JSON)) AS "content"
FROM "rejected_rows" AS "_r";

-- Store the rejects that are not stored yet (only if _vf_new_2_rejected has rows)
CREATE TABLE "_vf_add_11" AS
WITH "given_rows" AS (
  SELECT DISTINCT 'hub_customer' AS "table_name", "_r"."reason", "_r"."content",
    LOWER(TO_HEX(MD5(TO_UTF8("_r"."content")))) AS "content_hash",
    CAST('2025-02-28 23:00:00' AS TIMESTAMP(6)) AS "load_date"
  FROM "_vf_new_2_rejected" AS "_r"
  WHERE NOT EXISTS(
    SELECT 1 FROM "vf main.vaultflow_rejects" AS "kept"
    WHERE "kept"."table_name" = 'hub_customer' AND "kept"."reason" = "_r"."reason"
      AND "kept"."content_hash" = LOWER(TO_HEX(MD5(TO_UTF8("_r"."content"))))
  )
)
SELECT CAST("_s"."table_name" AS VARCHAR) AS _vf_new_0, CAST("_s"."reason" AS VARCHAR) AS _vf_new_1,
  CAST("_s"."content" AS VARCHAR) AS _vf_new_2, CAST("_s"."content_hash" AS VARCHAR) AS _vf_new_3,
  CAST("_s"."load_date" AS TIMESTAMP(6)) AS _vf_new_4
FROM "given_rows" AS "_s";

-- Find the hash keys that have several rows (this and the next 1 only if _vf_new_2 has rows)
CREATE TABLE "_vf_new_2_duplicated_hash" AS
WITH "compared" AS (
  SELECT "_f"._vf_hash AS _vf_fingerprint FROM "_vf_new_2" AS "_f" WHERE "_f"._vf_hash IS NOT NULL
)
SELECT _vf_fingerprint FROM "compared" AS "_v"
GROUP BY _vf_fingerprint HAVING COUNT(*) > 1;

-- Add to hub_customer the new keys that have one row
CREATE TABLE "_vf_add_13" AS
WITH "given_rows" AS (
  SELECT "_f"._vf_hash AS "customer_hk", "_f"."customer_no",
    CAST('shop.addresses' AS VARCHAR) AS "record_source",
    CAST('2025-02-28 23:00:00' AS TIMESTAMP(6)) AS "load_date"
  FROM "_vf_new_2" AS "_f"
  WHERE "_f"._vf_hash IS NOT NULL
    AND NOT EXISTS(
      SELECT 1 FROM "vf main.hub_customer" AS "_t" WHERE "_t"."customer_hk" = "_f"._vf_hash
    )
    AND NOT EXISTS(
      SELECT 1 FROM "_vf_new_2_duplicated_hash" AS "_d" WHERE "_d"._vf_fingerprint = "_f"._vf_hash
    )
)
SELECT CAST("_s"."customer_hk" AS VARCHAR) AS _vf_new_0,
  CAST("_s"."customer_no" AS VARCHAR) AS _vf_new_1,
  CAST("_s"."record_source" AS VARCHAR) AS _vf_new_2,
  CAST("_s"."load_date" AS TIMESTAMP(6)) AS _vf_new_3
FROM "given_rows" AS "_s";

-- Add to hub_customer the first row of each other new key (only if _vf_new_2_duplicated_hash has
-- rows)
CREATE TABLE "_vf_add_14" AS
WITH "ranked" AS (
  SELECT "_f".*,
    ROW_NUMBER() OVER (PARTITION BY "_f"._vf_hash ORDER BY "_f"."customer_no") AS _vf_place
  FROM "_vf_new_2" AS "_f"
  WHERE "_f"._vf_hash IS NOT NULL
    AND NOT EXISTS(
      SELECT 1 FROM "vf main.hub_customer" AS "_t" WHERE "_t"."customer_hk" = "_f"._vf_hash
    )
    AND EXISTS(
      SELECT 1 FROM "_vf_new_2_duplicated_hash" AS "_d" WHERE "_d"._vf_fingerprint = "_f"._vf_hash
    )
),
"given_rows" AS (
  SELECT "_f"._vf_hash AS "customer_hk", "_f"."customer_no",
    CAST('shop.addresses' AS VARCHAR) AS "record_source",
    CAST('2025-02-28 23:00:00' AS TIMESTAMP(6)) AS "load_date"
  FROM "ranked" AS "_f"
  WHERE _vf_place = 1
)
SELECT CAST("_s"."customer_hk" AS VARCHAR) AS _vf_new_0,
  CAST("_s"."customer_no" AS VARCHAR) AS _vf_new_1,
  CAST("_s"."record_source" AS VARCHAR) AS _vf_new_2,
  CAST("_s"."load_date" AS TIMESTAMP(6)) AS _vf_new_3
FROM "given_rows" AS "_s";

-- Count the rows read
SELECT (SELECT COUNT(*) FROM "main"."feed_customers" AS "_f")
  + (SELECT COUNT(*) FROM "main"."feed_addresses" AS "_f");

-- Write to main.vaultflow_rejects
INSERT INTO "main"."vaultflow_rejects" (
  "table_name", "reason", "content", "content_hash", "load_date")
SELECT "table_name", "reason", "content", "content_hash", "load_date"
FROM "main"."vaultflow_rejects"
WHERE FALSE
UNION ALL
SELECT _vf_new_0 AS "table_name", _vf_new_1 AS "reason", _vf_new_2 AS "content",
  _vf_new_3 AS "content_hash", _vf_new_4 AS "load_date"
FROM "_vf_add_5"
UNION ALL
SELECT _vf_new_0 AS "table_name", _vf_new_1 AS "reason", _vf_new_2 AS "content",
  _vf_new_3 AS "content_hash", _vf_new_4 AS "load_date"
FROM "_vf_add_11";

-- Write to main.hub_customer
INSERT INTO "main"."hub_customer" ("customer_hk", "customer_no", "record_source", "load_date")
SELECT "customer_hk", "customer_no", "record_source", "load_date" FROM "main"."hub_customer"
WHERE FALSE
UNION ALL
SELECT _vf_new_0 AS "customer_hk", _vf_new_1 AS "customer_no", _vf_new_2 AS "record_source",
  _vf_new_3 AS "load_date"
FROM "_vf_add_2"
UNION ALL
SELECT _vf_new_0 AS "customer_hk", _vf_new_1 AS "customer_no", _vf_new_2 AS "record_source",
  _vf_new_3 AS "load_date"
FROM "_vf_add_7"
UNION ALL
SELECT _vf_new_0 AS "customer_hk", _vf_new_1 AS "customer_no", _vf_new_2 AS "record_source",
  _vf_new_3 AS "load_date"
FROM "_vf_add_8"
UNION ALL
SELECT _vf_new_0 AS "customer_hk", _vf_new_1 AS "customer_no", _vf_new_2 AS "record_source",
  _vf_new_3 AS "load_date"
FROM "_vf_add_13"
UNION ALL
SELECT _vf_new_0 AS "customer_hk", _vf_new_1 AS "customer_no", _vf_new_2 AS "record_source",
  _vf_new_3 AS "load_date"
FROM "_vf_add_14";

-- hub hub_order, declared at shop/models/shop.hdv:33
-- Trino has no temporary tables, and commits each statement. So each _vf_ table is made under a
-- name of its own, which starts with vaultflow_work_, and is dropped at the end. A table named "vf
-- ..." is the stored one with the changes so far. A query is sent behind a WITH clause that defines
-- these names. The last statements write the stored tables, and leave out the _vf_ tables that were
-- skipped or are empty.

-- Hash a sample of the stored keys again; a row here fails the load
WITH "rehashed" AS (
  SELECT "order_hk"
    IS DISTINCT FROM LOWER(TO_HEX(MD5(TO_UTF8(CASE
      WHEN REGEXP_LIKE("order_no", '\A[!-~]([ -~]*[!-~])?\z') THEN UPPER("order_no")
      WHEN "order_no" <> ''
        THEN NULLIF(UPPER(REGEXP_REPLACE(REGEXP_REPLACE(
          "order_no", '\A[\x00-\x20]+|[\x00-\x20]+\z'),
          '([ßŉǰΐΰևẖẗẘẙẚὐὒὔὖᾀᾁᾂᾃᾄᾅᾆᾇᾈᾉᾊᾋᾌᾍᾎᾏᾐᾑᾒᾓᾔᾕᾖᾗᾘᾙᾚᾛᾜᾝᾞᾟᾠᾡᾢᾣᾤᾥᾦᾧᾨᾩᾪᾫᾬᾭᾮᾯᾲᾳᾴᾶᾷᾼῂῃῄῆῇῌῒΐῖῗῢΰῤῦῧῲῳῴῶῷῼﬀﬁﬂﬃﬄﬅﬆﬓﬔﬕﬖﬗ])',
          _vf_groups -> SPLIT_PART('SS ʼN J̌ Ϊ́ Ϋ́ ԵՒ H̱ T̈ W̊ Y̊ Aʾ Υ̓ Υ̓̀ Υ̓́ Υ̓͂ ἈΙ ἉΙ ἊΙ ἋΙ ἌΙ ἍΙ ἎΙ ἏΙ ἈΙ ἉΙ ἊΙ ἋΙ ἌΙ ἍΙ ἎΙ ἏΙ ἨΙ ἩΙ ἪΙ ἫΙ ἬΙ ἭΙ ἮΙ ἯΙ ἨΙ ἩΙ ἪΙ ἫΙ ἬΙ ἭΙ ἮΙ ἯΙ ὨΙ ὩΙ ὪΙ ὫΙ ὬΙ ὭΙ ὮΙ ὯΙ ὨΙ ὩΙ ὪΙ ὫΙ ὬΙ ὭΙ ὮΙ ὯΙ ᾺΙ ΑΙ ΆΙ Α͂ Α͂Ι ΑΙ ῊΙ ΗΙ ΉΙ Η͂ Η͂Ι ΗΙ Ϊ̀ Ϊ́ Ι͂ Ϊ͂ Ϋ̀ Ϋ́ Ρ̓ Υ͂ Ϋ͂ ῺΙ ΩΙ ΏΙ Ω͂ Ω͂Ι ΩΙ FF FI FL FFI FFL ST ST ՄՆ ՄԵ ՄԻ ՎՆ ՄԽ',
            ' ',
            STRPOS('ßŉǰΐΰևẖẗẘẙẚὐὒὔὖᾀᾁᾂᾃᾄᾅᾆᾇᾈᾉᾊᾋᾌᾍᾎᾏᾐᾑᾒᾓᾔᾕᾖᾗᾘᾙᾚᾛᾜᾝᾞᾟᾠᾡᾢᾣᾤᾥᾦᾧᾨᾩᾪᾫᾬᾭᾮᾯᾲᾳᾴᾶᾷᾼῂῃῄῆῇῌῒΐῖῗῢΰῤῦῧῲῳῴῶῷῼﬀﬁﬂﬃﬄﬅﬆﬓﬔﬕﬖﬗ',
              ELEMENT_AT(_vf_groups, 1))))),
          '')
      ELSE '^^'
    END)))) AS _vf_has_other_hash
  FROM "vf main.hub_order" AS "hub_order"
  WHERE "order_hk" NOT IN (CAST('00000000000000000000000000000000' AS VARCHAR))
    AND "order_no" IS NOT NULL AND "record_source" IS DISTINCT FROM 'UNKNOWN'
  LIMIT 100
),
"faults" AS (
  SELECT COUNT(*) AS "keys tried",
    COUNT(CASE WHEN _vf_has_other_hash THEN 1 END) AS "with another hash"
  FROM "rehashed" HAVING (COUNT(CASE WHEN _vf_has_other_hash THEN 1 END) * 2) > COUNT(*)
)
SELECT * FROM "faults" LIMIT 5;

-- Add the unknown record, if it is missing
CREATE TABLE "_vf_add_2" AS
WITH "given_rows" AS (
  SELECT CAST('00000000000000000000000000000000' AS VARCHAR) AS "order_hk", 'UNKNOWN' AS "order_no",
    'UNKNOWN' AS "record_source", CAST('2025-02-28 23:00:00' AS TIMESTAMP(6)) AS "load_date"
  WHERE NOT EXISTS(
    SELECT 1 FROM "vf main.hub_order" AS "_t"
    WHERE "_t"."order_hk" = CAST('00000000000000000000000000000000' AS VARCHAR)
  )
)
SELECT CAST("_s"."order_hk" AS VARCHAR) AS _vf_new_0, CAST("_s"."order_no" AS VARCHAR) AS _vf_new_1,
  CAST("_s"."record_source" AS VARCHAR) AS _vf_new_2,
  CAST("_s"."load_date" AS TIMESTAMP(6)) AS _vf_new_3
FROM "given_rows" AS "_s";

-- Hash the rows of feed 'orders' whose business keys are not stored
CREATE TABLE "_vf_new_1" AS
WITH "known_keys" AS (
  SELECT "_p"."order_no" AS _vf_key_1 FROM "vf main.hub_order" AS "_p"
  WHERE "_p"."order_hk" NOT IN (CAST('00000000000000000000000000000000' AS VARCHAR))
)
SELECT "_f"."order_no",
  LOWER(TO_HEX(MD5(TO_UTF8(CASE
    WHEN REGEXP_LIKE("_f"."order_no", '\A[!-~]([ -~]*[!-~])?\z') THEN UPPER("_f"."order_no")
    WHEN "_f"."order_no" <> ''
      THEN NULLIF(UPPER(REGEXP_REPLACE(REGEXP_REPLACE(
        "_f"."order_no", '\A[\x00-\x20]+|[\x00-\x20]+\z'),
        '([ßŉǰΐΰևẖẗẘẙẚὐὒὔὖᾀᾁᾂᾃᾄᾅᾆᾇᾈᾉᾊᾋᾌᾍᾎᾏᾐᾑᾒᾓᾔᾕᾖᾗᾘᾙᾚᾛᾜᾝᾞᾟᾠᾡᾢᾣᾤᾥᾦᾧᾨᾩᾪᾫᾬᾭᾮᾯᾲᾳᾴᾶᾷᾼῂῃῄῆῇῌῒΐῖῗῢΰῤῦῧῲῳῴῶῷῼﬀﬁﬂﬃﬄﬅﬆﬓﬔﬕﬖﬗ])',
        _vf_groups -> SPLIT_PART('SS ʼN J̌ Ϊ́ Ϋ́ ԵՒ H̱ T̈ W̊ Y̊ Aʾ Υ̓ Υ̓̀ Υ̓́ Υ̓͂ ἈΙ ἉΙ ἊΙ ἋΙ ἌΙ ἍΙ ἎΙ ἏΙ ἈΙ ἉΙ ἊΙ ἋΙ ἌΙ ἍΙ ἎΙ ἏΙ ἨΙ ἩΙ ἪΙ ἫΙ ἬΙ ἭΙ ἮΙ ἯΙ ἨΙ ἩΙ ἪΙ ἫΙ ἬΙ ἭΙ ἮΙ ἯΙ ὨΙ ὩΙ ὪΙ ὫΙ ὬΙ ὭΙ ὮΙ ὯΙ ὨΙ ὩΙ ὪΙ ὫΙ ὬΙ ὭΙ ὮΙ ὯΙ ᾺΙ ΑΙ ΆΙ Α͂ Α͂Ι ΑΙ ῊΙ ΗΙ ΉΙ Η͂ Η͂Ι ΗΙ Ϊ̀ Ϊ́ Ι͂ Ϊ͂ Ϋ̀ Ϋ́ Ρ̓ Υ͂ Ϋ͂ ῺΙ ΩΙ ΏΙ Ω͂ Ω͂Ι ΩΙ FF FI FL FFI FFL ST ST ՄՆ ՄԵ ՄԻ ՎՆ ՄԽ',
          ' ',
          STRPOS('ßŉǰΐΰևẖẗẘẙẚὐὒὔὖᾀᾁᾂᾃᾄᾅᾆᾇᾈᾉᾊᾋᾌᾍᾎᾏᾐᾑᾒᾓᾔᾕᾖᾗᾘᾙᾚᾛᾜᾝᾞᾟᾠᾡᾢᾣᾤᾥᾦᾧᾨᾩᾪᾫᾬᾭᾮᾯᾲᾳᾴᾶᾷᾼῂῃῄῆῇῌῒΐῖῗῢΰῤῦῧῲῳῴῶῷῼﬀﬁﬂﬃﬄﬅﬆﬓﬔﬕﬖﬗ',
            ELEMENT_AT(_vf_groups, 1))))),
        '')
  END)))) AS _vf_hash
FROM "main"."feed_orders" AS "_f"
WHERE NOT EXISTS(SELECT 1 FROM "known_keys" AS "_k" WHERE "_f"."order_no" = "_k"._vf_key_1);

-- Collect the rejected rows: NULL key (only if _vf_new_1 has rows)
CREATE TABLE "_vf_new_1_rejected" AS
WITH "rejected_rows" AS (
  SELECT "_f"."order_no", CAST('NULL key' AS VARCHAR) AS _vf_reason FROM "_vf_new_1" AS "_f"
  WHERE "_f"._vf_hash IS NULL
)
SELECT _vf_reason AS "reason",
  JSON_FORMAT(
    CAST(MAP(ARRAY['order_no'], ARRAY[CAST("_r"."order_no" AS JSON)]) AS JSON)) AS "content"
FROM "rejected_rows" AS "_r";

-- Store the rejects that are not stored yet (only if _vf_new_1_rejected has rows)
CREATE TABLE "_vf_add_5" AS
WITH "given_rows" AS (
  SELECT DISTINCT 'hub_order' AS "table_name", "_r"."reason", "_r"."content",
    LOWER(TO_HEX(MD5(TO_UTF8("_r"."content")))) AS "content_hash",
    CAST('2025-02-28 23:00:00' AS TIMESTAMP(6)) AS "load_date"
  FROM "_vf_new_1_rejected" AS "_r"
  WHERE NOT EXISTS(
    SELECT 1 FROM "vf main.vaultflow_rejects" AS "kept"
    WHERE "kept"."table_name" = 'hub_order' AND "kept"."reason" = "_r"."reason"
      AND "kept"."content_hash" = LOWER(TO_HEX(MD5(TO_UTF8("_r"."content"))))
  )
)
SELECT CAST("_s"."table_name" AS VARCHAR) AS _vf_new_0, CAST("_s"."reason" AS VARCHAR) AS _vf_new_1,
  CAST("_s"."content" AS VARCHAR) AS _vf_new_2, CAST("_s"."content_hash" AS VARCHAR) AS _vf_new_3,
  CAST("_s"."load_date" AS TIMESTAMP(6)) AS _vf_new_4
FROM "given_rows" AS "_s";

-- Find the hash keys that have several rows (this and the next 1 only if _vf_new_1 has rows)
CREATE TABLE "_vf_new_1_duplicated_hash" AS
WITH "compared" AS (
  SELECT "_f"._vf_hash AS _vf_fingerprint FROM "_vf_new_1" AS "_f" WHERE "_f"._vf_hash IS NOT NULL
)
SELECT _vf_fingerprint FROM "compared" AS "_v"
GROUP BY _vf_fingerprint HAVING COUNT(*) > 1;

-- Add to hub_order the new keys that have one row
CREATE TABLE "_vf_add_7" AS
WITH "given_rows" AS (
  SELECT "_f"._vf_hash AS "order_hk", "_f"."order_no",
    CAST('shop.orders' AS VARCHAR) AS "record_source",
    CAST('2025-02-28 23:00:00' AS TIMESTAMP(6)) AS "load_date"
  FROM "_vf_new_1" AS "_f"
  WHERE "_f"._vf_hash IS NOT NULL
    AND NOT EXISTS(SELECT 1 FROM "vf main.hub_order" AS "_t" WHERE "_t"."order_hk" = "_f"._vf_hash)
    AND NOT EXISTS(
      SELECT 1 FROM "_vf_new_1_duplicated_hash" AS "_d" WHERE "_d"._vf_fingerprint = "_f"._vf_hash
    )
)
SELECT CAST("_s"."order_hk" AS VARCHAR) AS _vf_new_0, CAST("_s"."order_no" AS VARCHAR) AS _vf_new_1,
  CAST("_s"."record_source" AS VARCHAR) AS _vf_new_2,
  CAST("_s"."load_date" AS TIMESTAMP(6)) AS _vf_new_3
FROM "given_rows" AS "_s";

-- Add to hub_order the first row of each other new key (only if _vf_new_1_duplicated_hash has rows)
CREATE TABLE "_vf_add_8" AS
WITH "ranked" AS (
  SELECT "_f".*,
    ROW_NUMBER() OVER (PARTITION BY "_f"._vf_hash ORDER BY "_f"."order_no") AS _vf_place
  FROM "_vf_new_1" AS "_f"
  WHERE "_f"._vf_hash IS NOT NULL
    AND NOT EXISTS(SELECT 1 FROM "vf main.hub_order" AS "_t" WHERE "_t"."order_hk" = "_f"._vf_hash)
    AND EXISTS(
      SELECT 1 FROM "_vf_new_1_duplicated_hash" AS "_d" WHERE "_d"._vf_fingerprint = "_f"._vf_hash
    )
),
"given_rows" AS (
  SELECT "_f"._vf_hash AS "order_hk", "_f"."order_no",
    CAST('shop.orders' AS VARCHAR) AS "record_source",
    CAST('2025-02-28 23:00:00' AS TIMESTAMP(6)) AS "load_date"
  FROM "ranked" AS "_f"
  WHERE _vf_place = 1
)
SELECT CAST("_s"."order_hk" AS VARCHAR) AS _vf_new_0, CAST("_s"."order_no" AS VARCHAR) AS _vf_new_1,
  CAST("_s"."record_source" AS VARCHAR) AS _vf_new_2,
  CAST("_s"."load_date" AS TIMESTAMP(6)) AS _vf_new_3
FROM "given_rows" AS "_s";

-- Count the rows read
SELECT COUNT(*) FROM "main"."feed_orders" AS "_f";

-- Write to main.vaultflow_rejects
INSERT INTO "main"."vaultflow_rejects" (
  "table_name", "reason", "content", "content_hash", "load_date")
SELECT "table_name", "reason", "content", "content_hash", "load_date"
FROM "main"."vaultflow_rejects"
WHERE FALSE
UNION ALL
SELECT _vf_new_0 AS "table_name", _vf_new_1 AS "reason", _vf_new_2 AS "content",
  _vf_new_3 AS "content_hash", _vf_new_4 AS "load_date"
FROM "_vf_add_5";

-- Write to main.hub_order
INSERT INTO "main"."hub_order" ("order_hk", "order_no", "record_source", "load_date")
SELECT "order_hk", "order_no", "record_source", "load_date" FROM "main"."hub_order"
WHERE FALSE
UNION ALL
SELECT _vf_new_0 AS "order_hk", _vf_new_1 AS "order_no", _vf_new_2 AS "record_source",
  _vf_new_3 AS "load_date"
FROM "_vf_add_2"
UNION ALL
SELECT _vf_new_0 AS "order_hk", _vf_new_1 AS "order_no", _vf_new_2 AS "record_source",
  _vf_new_3 AS "load_date"
FROM "_vf_add_7"
UNION ALL
SELECT _vf_new_0 AS "order_hk", _vf_new_1 AS "order_no", _vf_new_2 AS "record_source",
  _vf_new_3 AS "load_date"
FROM "_vf_add_8";

-- hub hub_product, declared at shop/models/shop.hdv:51
-- Trino has no temporary tables, and commits each statement. So each _vf_ table is made under a
-- name of its own, which starts with vaultflow_work_, and is dropped at the end. A table named "vf
-- ..." is the stored one with the changes so far. A query is sent behind a WITH clause that defines
-- these names. The last statements write the stored tables, and leave out the _vf_ tables that were
-- skipped or are empty.

-- Hash a sample of the stored keys again; a row here fails the load
WITH "rehashed" AS (
  SELECT "product_hk"
    IS DISTINCT FROM LOWER(TO_HEX(MD5(TO_UTF8(CASE
      WHEN REGEXP_LIKE("product_code", '\A[!-~]([ -~]*[!-~])?\z') THEN UPPER("product_code")
      WHEN "product_code" <> ''
        THEN NULLIF(UPPER(REGEXP_REPLACE(REGEXP_REPLACE(
          "product_code", '\A[\x00-\x20]+|[\x00-\x20]+\z'),
          '([ßŉǰΐΰևẖẗẘẙẚὐὒὔὖᾀᾁᾂᾃᾄᾅᾆᾇᾈᾉᾊᾋᾌᾍᾎᾏᾐᾑᾒᾓᾔᾕᾖᾗᾘᾙᾚᾛᾜᾝᾞᾟᾠᾡᾢᾣᾤᾥᾦᾧᾨᾩᾪᾫᾬᾭᾮᾯᾲᾳᾴᾶᾷᾼῂῃῄῆῇῌῒΐῖῗῢΰῤῦῧῲῳῴῶῷῼﬀﬁﬂﬃﬄﬅﬆﬓﬔﬕﬖﬗ])',
          _vf_groups -> SPLIT_PART('SS ʼN J̌ Ϊ́ Ϋ́ ԵՒ H̱ T̈ W̊ Y̊ Aʾ Υ̓ Υ̓̀ Υ̓́ Υ̓͂ ἈΙ ἉΙ ἊΙ ἋΙ ἌΙ ἍΙ ἎΙ ἏΙ ἈΙ ἉΙ ἊΙ ἋΙ ἌΙ ἍΙ ἎΙ ἏΙ ἨΙ ἩΙ ἪΙ ἫΙ ἬΙ ἭΙ ἮΙ ἯΙ ἨΙ ἩΙ ἪΙ ἫΙ ἬΙ ἭΙ ἮΙ ἯΙ ὨΙ ὩΙ ὪΙ ὫΙ ὬΙ ὭΙ ὮΙ ὯΙ ὨΙ ὩΙ ὪΙ ὫΙ ὬΙ ὭΙ ὮΙ ὯΙ ᾺΙ ΑΙ ΆΙ Α͂ Α͂Ι ΑΙ ῊΙ ΗΙ ΉΙ Η͂ Η͂Ι ΗΙ Ϊ̀ Ϊ́ Ι͂ Ϊ͂ Ϋ̀ Ϋ́ Ρ̓ Υ͂ Ϋ͂ ῺΙ ΩΙ ΏΙ Ω͂ Ω͂Ι ΩΙ FF FI FL FFI FFL ST ST ՄՆ ՄԵ ՄԻ ՎՆ ՄԽ',
            ' ',
            STRPOS('ßŉǰΐΰևẖẗẘẙẚὐὒὔὖᾀᾁᾂᾃᾄᾅᾆᾇᾈᾉᾊᾋᾌᾍᾎᾏᾐᾑᾒᾓᾔᾕᾖᾗᾘᾙᾚᾛᾜᾝᾞᾟᾠᾡᾢᾣᾤᾥᾦᾧᾨᾩᾪᾫᾬᾭᾮᾯᾲᾳᾴᾶᾷᾼῂῃῄῆῇῌῒΐῖῗῢΰῤῦῧῲῳῴῶῷῼﬀﬁﬂﬃﬄﬅﬆﬓﬔﬕﬖﬗ',
              ELEMENT_AT(_vf_groups, 1))))),
          '')
      ELSE '^^'
    END)))) AS _vf_has_other_hash
  FROM "vf main.hub_product" AS "hub_product"
  WHERE "product_hk" NOT IN (CAST('00000000000000000000000000000000' AS VARCHAR))
    AND "product_code" IS NOT NULL AND "record_source" IS DISTINCT FROM 'UNKNOWN'
  LIMIT 100
),
"faults" AS (
  SELECT COUNT(*) AS "keys tried",
    COUNT(CASE WHEN _vf_has_other_hash THEN 1 END) AS "with another hash"
  FROM "rehashed" HAVING (COUNT(CASE WHEN _vf_has_other_hash THEN 1 END) * 2) > COUNT(*)
)
SELECT * FROM "faults" LIMIT 5;

-- Add the unknown record, if it is missing
CREATE TABLE "_vf_add_2" AS
WITH "given_rows" AS (
  SELECT CAST('00000000000000000000000000000000' AS VARCHAR) AS "product_hk",
    'UNKNOWN' AS "product_code", 'UNKNOWN' AS "record_source",
    CAST('2025-02-28 23:00:00' AS TIMESTAMP(6)) AS "load_date"
  WHERE NOT EXISTS(
    SELECT 1 FROM "vf main.hub_product" AS "_t"
    WHERE "_t"."product_hk" = CAST('00000000000000000000000000000000' AS VARCHAR)
  )
)
SELECT CAST("_s"."product_hk" AS VARCHAR) AS _vf_new_0,
  CAST("_s"."product_code" AS VARCHAR) AS _vf_new_1,
  CAST("_s"."record_source" AS VARCHAR) AS _vf_new_2,
  CAST("_s"."load_date" AS TIMESTAMP(6)) AS _vf_new_3
FROM "given_rows" AS "_s";

-- Hash the rows of feed 'products' whose business keys are not stored
CREATE TABLE "_vf_new_1" AS
WITH "known_keys" AS (
  SELECT "_p"."product_code" AS _vf_key_1 FROM "vf main.hub_product" AS "_p"
  WHERE "_p"."product_hk" NOT IN (CAST('00000000000000000000000000000000' AS VARCHAR))
)
SELECT "_f"."product_code",
  LOWER(TO_HEX(MD5(TO_UTF8(CASE
    WHEN REGEXP_LIKE("_f"."product_code", '\A[!-~]([ -~]*[!-~])?\z') THEN UPPER("_f"."product_code")
    WHEN "_f"."product_code" <> ''
      THEN NULLIF(UPPER(REGEXP_REPLACE(REGEXP_REPLACE(
        "_f"."product_code", '\A[\x00-\x20]+|[\x00-\x20]+\z'),
        '([ßŉǰΐΰևẖẗẘẙẚὐὒὔὖᾀᾁᾂᾃᾄᾅᾆᾇᾈᾉᾊᾋᾌᾍᾎᾏᾐᾑᾒᾓᾔᾕᾖᾗᾘᾙᾚᾛᾜᾝᾞᾟᾠᾡᾢᾣᾤᾥᾦᾧᾨᾩᾪᾫᾬᾭᾮᾯᾲᾳᾴᾶᾷᾼῂῃῄῆῇῌῒΐῖῗῢΰῤῦῧῲῳῴῶῷῼﬀﬁﬂﬃﬄﬅﬆﬓﬔﬕﬖﬗ])',
        _vf_groups -> SPLIT_PART('SS ʼN J̌ Ϊ́ Ϋ́ ԵՒ H̱ T̈ W̊ Y̊ Aʾ Υ̓ Υ̓̀ Υ̓́ Υ̓͂ ἈΙ ἉΙ ἊΙ ἋΙ ἌΙ ἍΙ ἎΙ ἏΙ ἈΙ ἉΙ ἊΙ ἋΙ ἌΙ ἍΙ ἎΙ ἏΙ ἨΙ ἩΙ ἪΙ ἫΙ ἬΙ ἭΙ ἮΙ ἯΙ ἨΙ ἩΙ ἪΙ ἫΙ ἬΙ ἭΙ ἮΙ ἯΙ ὨΙ ὩΙ ὪΙ ὫΙ ὬΙ ὭΙ ὮΙ ὯΙ ὨΙ ὩΙ ὪΙ ὫΙ ὬΙ ὭΙ ὮΙ ὯΙ ᾺΙ ΑΙ ΆΙ Α͂ Α͂Ι ΑΙ ῊΙ ΗΙ ΉΙ Η͂ Η͂Ι ΗΙ Ϊ̀ Ϊ́ Ι͂ Ϊ͂ Ϋ̀ Ϋ́ Ρ̓ Υ͂ Ϋ͂ ῺΙ ΩΙ ΏΙ Ω͂ Ω͂Ι ΩΙ FF FI FL FFI FFL ST ST ՄՆ ՄԵ ՄԻ ՎՆ ՄԽ',
          ' ',
          STRPOS('ßŉǰΐΰևẖẗẘẙẚὐὒὔὖᾀᾁᾂᾃᾄᾅᾆᾇᾈᾉᾊᾋᾌᾍᾎᾏᾐᾑᾒᾓᾔᾕᾖᾗᾘᾙᾚᾛᾜᾝᾞᾟᾠᾡᾢᾣᾤᾥᾦᾧᾨᾩᾪᾫᾬᾭᾮᾯᾲᾳᾴᾶᾷᾼῂῃῄῆῇῌῒΐῖῗῢΰῤῦῧῲῳῴῶῷῼﬀﬁﬂﬃﬄﬅﬆﬓﬔﬕﬖﬗ',
            ELEMENT_AT(_vf_groups, 1))))),
        '')
  END)))) AS _vf_hash
FROM "main"."feed_products" AS "_f"
WHERE NOT EXISTS(SELECT 1 FROM "known_keys" AS "_k" WHERE "_f"."product_code" = "_k"._vf_key_1);

-- Collect the rejected rows: NULL key (only if _vf_new_1 has rows)
CREATE TABLE "_vf_new_1_rejected" AS
WITH "rejected_rows" AS (
  SELECT "_f"."product_code", CAST('NULL key' AS VARCHAR) AS _vf_reason FROM "_vf_new_1" AS "_f"
  WHERE "_f"._vf_hash IS NULL
)
SELECT _vf_reason AS "reason",
  JSON_FORMAT(
    CAST(MAP(ARRAY['product_code'], ARRAY[CAST("_r"."product_code" AS JSON)]) AS JSON)) AS "content"
FROM "rejected_rows" AS "_r";

-- Store the rejects that are not stored yet (only if _vf_new_1_rejected has rows)
CREATE TABLE "_vf_add_5" AS
WITH "given_rows" AS (
  SELECT DISTINCT 'hub_product' AS "table_name", "_r"."reason", "_r"."content",
    LOWER(TO_HEX(MD5(TO_UTF8("_r"."content")))) AS "content_hash",
    CAST('2025-02-28 23:00:00' AS TIMESTAMP(6)) AS "load_date"
  FROM "_vf_new_1_rejected" AS "_r"
  WHERE NOT EXISTS(
    SELECT 1 FROM "vf main.vaultflow_rejects" AS "kept"
    WHERE "kept"."table_name" = 'hub_product' AND "kept"."reason" = "_r"."reason"
      AND "kept"."content_hash" = LOWER(TO_HEX(MD5(TO_UTF8("_r"."content"))))
  )
)
SELECT CAST("_s"."table_name" AS VARCHAR) AS _vf_new_0, CAST("_s"."reason" AS VARCHAR) AS _vf_new_1,
  CAST("_s"."content" AS VARCHAR) AS _vf_new_2, CAST("_s"."content_hash" AS VARCHAR) AS _vf_new_3,
  CAST("_s"."load_date" AS TIMESTAMP(6)) AS _vf_new_4
FROM "given_rows" AS "_s";

-- Find the hash keys that have several rows (this and the next 1 only if _vf_new_1 has rows)
CREATE TABLE "_vf_new_1_duplicated_hash" AS
WITH "compared" AS (
  SELECT "_f"._vf_hash AS _vf_fingerprint FROM "_vf_new_1" AS "_f" WHERE "_f"._vf_hash IS NOT NULL
)
SELECT _vf_fingerprint FROM "compared" AS "_v"
GROUP BY _vf_fingerprint HAVING COUNT(*) > 1;

-- Add to hub_product the new keys that have one row
CREATE TABLE "_vf_add_7" AS
WITH "given_rows" AS (
  SELECT "_f"._vf_hash AS "product_hk", "_f"."product_code",
    CAST('products.csv' AS VARCHAR) AS "record_source",
    CAST('2025-02-28 23:00:00' AS TIMESTAMP(6)) AS "load_date"
  FROM "_vf_new_1" AS "_f"
  WHERE "_f"._vf_hash IS NOT NULL
    AND NOT EXISTS(
      SELECT 1 FROM "vf main.hub_product" AS "_t" WHERE "_t"."product_hk" = "_f"._vf_hash
    )
    AND NOT EXISTS(
      SELECT 1 FROM "_vf_new_1_duplicated_hash" AS "_d" WHERE "_d"._vf_fingerprint = "_f"._vf_hash
    )
)
SELECT CAST("_s"."product_hk" AS VARCHAR) AS _vf_new_0,
  CAST("_s"."product_code" AS VARCHAR) AS _vf_new_1,
  CAST("_s"."record_source" AS VARCHAR) AS _vf_new_2,
  CAST("_s"."load_date" AS TIMESTAMP(6)) AS _vf_new_3
FROM "given_rows" AS "_s";

-- Add to hub_product the first row of each other new key (only if _vf_new_1_duplicated_hash has
-- rows)
CREATE TABLE "_vf_add_8" AS
WITH "ranked" AS (
  SELECT "_f".*,
    ROW_NUMBER() OVER (PARTITION BY "_f"._vf_hash ORDER BY "_f"."product_code") AS _vf_place
  FROM "_vf_new_1" AS "_f"
  WHERE "_f"._vf_hash IS NOT NULL
    AND NOT EXISTS(
      SELECT 1 FROM "vf main.hub_product" AS "_t" WHERE "_t"."product_hk" = "_f"._vf_hash
    )
    AND EXISTS(
      SELECT 1 FROM "_vf_new_1_duplicated_hash" AS "_d" WHERE "_d"._vf_fingerprint = "_f"._vf_hash
    )
),
"given_rows" AS (
  SELECT "_f"._vf_hash AS "product_hk", "_f"."product_code",
    CAST('products.csv' AS VARCHAR) AS "record_source",
    CAST('2025-02-28 23:00:00' AS TIMESTAMP(6)) AS "load_date"
  FROM "ranked" AS "_f"
  WHERE _vf_place = 1
)
SELECT CAST("_s"."product_hk" AS VARCHAR) AS _vf_new_0,
  CAST("_s"."product_code" AS VARCHAR) AS _vf_new_1,
  CAST("_s"."record_source" AS VARCHAR) AS _vf_new_2,
  CAST("_s"."load_date" AS TIMESTAMP(6)) AS _vf_new_3
FROM "given_rows" AS "_s";

-- Count the rows read
SELECT COUNT(*) FROM "main"."feed_products" AS "_f";

-- Write to main.vaultflow_rejects
INSERT INTO "main"."vaultflow_rejects" (
  "table_name", "reason", "content", "content_hash", "load_date")
SELECT "table_name", "reason", "content", "content_hash", "load_date"
FROM "main"."vaultflow_rejects"
WHERE FALSE
UNION ALL
SELECT _vf_new_0 AS "table_name", _vf_new_1 AS "reason", _vf_new_2 AS "content",
  _vf_new_3 AS "content_hash", _vf_new_4 AS "load_date"
FROM "_vf_add_5";

-- Write to main.hub_product
INSERT INTO "main"."hub_product" ("product_hk", "product_code", "record_source", "load_date")
SELECT "product_hk", "product_code", "record_source", "load_date" FROM "main"."hub_product"
WHERE FALSE
UNION ALL
SELECT _vf_new_0 AS "product_hk", _vf_new_1 AS "product_code", _vf_new_2 AS "record_source",
  _vf_new_3 AS "load_date"
FROM "_vf_add_2"
UNION ALL
SELECT _vf_new_0 AS "product_hk", _vf_new_1 AS "product_code", _vf_new_2 AS "record_source",
  _vf_new_3 AS "load_date"
FROM "_vf_add_7"
UNION ALL
SELECT _vf_new_0 AS "product_hk", _vf_new_1 AS "product_code", _vf_new_2 AS "record_source",
  _vf_new_3 AS "load_date"
FROM "_vf_add_8";

-- link lnk_order_customer, declared at shop/models/shop.hdv:69
-- Trino has no temporary tables, and commits each statement. So each _vf_ table is made under a
-- name of its own, which starts with vaultflow_work_, and is dropped at the end. A table named "vf
-- ..." is the stored one with the changes so far. A query is sent behind a WITH clause that defines
-- these names. The last statements write the stored tables, and leave out the _vf_ tables that were
-- skipped or are empty.

-- Add the unknown record, if it is missing
CREATE TABLE "_vf_add_1" AS
WITH "given_rows" AS (
  SELECT CAST('00000000000000000000000000000000' AS VARCHAR) AS "order_customer_hk",
    CAST('00000000000000000000000000000000' AS VARCHAR) AS "order_hk",
    CAST('00000000000000000000000000000000' AS VARCHAR) AS "customer_hk",
    'UNKNOWN' AS "record_source", CAST('2025-02-28 23:00:00' AS TIMESTAMP(6)) AS "load_date"
  WHERE NOT EXISTS(
    SELECT 1 FROM "vf main.lnk_order_customer" AS "_t"
    WHERE "_t"."order_customer_hk" = CAST('00000000000000000000000000000000' AS VARCHAR)
  )
)
SELECT CAST("_s"."order_customer_hk" AS VARCHAR) AS _vf_new_0,
  CAST("_s"."order_hk" AS VARCHAR) AS _vf_new_1, CAST("_s"."customer_hk" AS VARCHAR) AS _vf_new_2,
  CAST("_s"."record_source" AS VARCHAR) AS _vf_new_3,
  CAST("_s"."load_date" AS TIMESTAMP(6)) AS _vf_new_4
FROM "given_rows" AS "_s";

-- Hash the rows of feed 'orders' whose business keys are not stored
CREATE TABLE "_vf_new_1" AS
WITH "known_keys" AS (
  SELECT h1."order_no" AS _vf_key_1, h2."customer_no" AS _vf_key_2
  FROM "vf main.lnk_order_customer" AS "_p"
  JOIN "main"."hub_order" AS h1 ON h1."order_hk" = "_p"."order_hk"
  JOIN "main"."hub_customer" AS h2 ON h2."customer_hk" = "_p"."customer_hk"
  WHERE h1."order_hk" NOT IN (CAST('00000000000000000000000000000000' AS VARCHAR))
    AND h2."customer_hk" NOT IN (CAST('00000000000000000000000000000000' AS VARCHAR))
),
"hashed_rows" AS (
  SELECT "_f"."order_no", "_f"."customer_no",
    LOWER(TO_HEX(MD5(TO_UTF8(CASE
      WHEN REGEXP_LIKE("_f"."order_no", '\A[!-~]([ -~]*[!-~])?\z') THEN UPPER("_f"."order_no")
      WHEN "_f"."order_no" <> ''
        THEN NULLIF(UPPER(REGEXP_REPLACE(REGEXP_REPLACE(
          "_f"."order_no", '\A[\x00-\x20]+|[\x00-\x20]+\z'),
          '([ßŉǰΐΰևẖẗẘẙẚὐὒὔὖᾀᾁᾂᾃᾄᾅᾆᾇᾈᾉᾊᾋᾌᾍᾎᾏᾐᾑᾒᾓᾔᾕᾖᾗᾘᾙᾚᾛᾜᾝᾞᾟᾠᾡᾢᾣᾤᾥᾦᾧᾨᾩᾪᾫᾬᾭᾮᾯᾲᾳᾴᾶᾷᾼῂῃῄῆῇῌῒΐῖῗῢΰῤῦῧῲῳῴῶῷῼﬀﬁﬂﬃﬄﬅﬆﬓﬔﬕﬖﬗ])',
          _vf_groups -> SPLIT_PART('SS ʼN J̌ Ϊ́ Ϋ́ ԵՒ H̱ T̈ W̊ Y̊ Aʾ Υ̓ Υ̓̀ Υ̓́ Υ̓͂ ἈΙ ἉΙ ἊΙ ἋΙ ἌΙ ἍΙ ἎΙ ἏΙ ἈΙ ἉΙ ἊΙ ἋΙ ἌΙ ἍΙ ἎΙ ἏΙ ἨΙ ἩΙ ἪΙ ἫΙ ἬΙ ἭΙ ἮΙ ἯΙ ἨΙ ἩΙ ἪΙ ἫΙ ἬΙ ἭΙ ἮΙ ἯΙ ὨΙ ὩΙ ὪΙ ὫΙ ὬΙ ὭΙ ὮΙ ὯΙ ὨΙ ὩΙ ὪΙ ὫΙ ὬΙ ὭΙ ὮΙ ὯΙ ᾺΙ ΑΙ ΆΙ Α͂ Α͂Ι ΑΙ ῊΙ ΗΙ ΉΙ Η͂ Η͂Ι ΗΙ Ϊ̀ Ϊ́ Ι͂ Ϊ͂ Ϋ̀ Ϋ́ Ρ̓ Υ͂ Ϋ͂ ῺΙ ΩΙ ΏΙ Ω͂ Ω͂Ι ΩΙ FF FI FL FFI FFL ST ST ՄՆ ՄԵ ՄԻ ՎՆ ՄԽ',
            ' ',
            STRPOS('ßŉǰΐΰևẖẗẘẙẚὐὒὔὖᾀᾁᾂᾃᾄᾅᾆᾇᾈᾉᾊᾋᾌᾍᾎᾏᾐᾑᾒᾓᾔᾕᾖᾗᾘᾙᾚᾛᾜᾝᾞᾟᾠᾡᾢᾣᾤᾥᾦᾧᾨᾩᾪᾫᾬᾭᾮᾯᾲᾳᾴᾶᾷᾼῂῃῄῆῇῌῒΐῖῗῢΰῤῦῧῲῳῴῶῷῼﬀﬁﬂﬃﬄﬅﬆﬓﬔﬕﬖﬗ',
              ELEMENT_AT(_vf_groups, 1))))),
          '')
      ELSE '^^'
    END)))) AS _vf_hub_1,
    CASE
      WHEN CODEPOINT(CAST(CONCAT("_f"."order_no", CHR(0)) AS VARCHAR(1))) > 32 THEN FALSE
      ELSE COALESCE(REGEXP_REPLACE("_f"."order_no", '\A[\x00-\x20]+|[\x00-\x20]+\z'), '') = ''
    END AS _vf_hub_1_keyless,
    LOWER(TO_HEX(MD5(TO_UTF8(CASE
      WHEN REGEXP_LIKE("_f"."customer_no", '\A[!-~]([ -~]*[!-~])?\z') THEN UPPER("_f"."customer_no")
      WHEN "_f"."customer_no" <> ''
        THEN NULLIF(UPPER(REGEXP_REPLACE(REGEXP_REPLACE(
          "_f"."customer_no", '\A[\x00-\x20]+|[\x00-\x20]+\z'),
          '([ßŉǰΐΰևẖẗẘẙẚὐὒὔὖᾀᾁᾂᾃᾄᾅᾆᾇᾈᾉᾊᾋᾌᾍᾎᾏᾐᾑᾒᾓᾔᾕᾖᾗᾘᾙᾚᾛᾜᾝᾞᾟᾠᾡᾢᾣᾤᾥᾦᾧᾨᾩᾪᾫᾬᾭᾮᾯᾲᾳᾴᾶᾷᾼῂῃῄῆῇῌῒΐῖῗῢΰῤῦῧῲῳῴῶῷῼﬀﬁﬂﬃﬄﬅﬆﬓﬔﬕﬖﬗ])',
          _vf_groups -> SPLIT_PART('SS ʼN J̌ Ϊ́ Ϋ́ ԵՒ H̱ T̈ W̊ Y̊ Aʾ Υ̓ Υ̓̀ Υ̓́ Υ̓͂ ἈΙ ἉΙ ἊΙ ἋΙ ἌΙ ἍΙ ἎΙ ἏΙ ἈΙ ἉΙ ἊΙ ἋΙ ἌΙ ἍΙ ἎΙ ἏΙ ἨΙ ἩΙ ἪΙ ἫΙ ἬΙ ἭΙ ἮΙ ἯΙ ἨΙ ἩΙ ἪΙ ἫΙ ἬΙ ἭΙ ἮΙ ἯΙ ὨΙ ὩΙ ὪΙ ὫΙ ὬΙ ὭΙ ὮΙ ὯΙ ὨΙ ὩΙ ὪΙ ὫΙ ὬΙ ὭΙ ὮΙ ὯΙ ᾺΙ ΑΙ ΆΙ Α͂ Α͂Ι ΑΙ ῊΙ ΗΙ ΉΙ Η͂ Η͂Ι ΗΙ Ϊ̀ Ϊ́ Ι͂ Ϊ͂ Ϋ̀ Ϋ́ Ρ̓ Υ͂ Ϋ͂ ῺΙ ΩΙ ΏΙ Ω͂ Ω͂Ι ΩΙ FF FI FL FFI FFL ST ST ՄՆ ՄԵ ՄԻ ՎՆ ՄԽ',
            ' ',
            STRPOS('ßŉǰΐΰևẖẗẘẙẚὐὒὔὖᾀᾁᾂᾃᾄᾅᾆᾇᾈᾉᾊᾋᾌᾍᾎᾏᾐᾑᾒᾓᾔᾕᾖᾗᾘᾙᾚᾛᾜᾝᾞᾟᾠᾡᾢᾣᾤᾥᾦᾧᾨᾩᾪᾫᾬᾭᾮᾯᾲᾳᾴᾶᾷᾼῂῃῄῆῇῌῒΐῖῗῢΰῤῦῧῲῳῴῶῷῼﬀﬁﬂﬃﬄﬅﬆﬓﬔﬕﬖﬗ',
              ELEMENT_AT(_vf_groups, 1))))),
          '')
      ELSE '^^'
    END)))) AS _vf_hub_2,
    CASE
      WHEN CODEPOINT(CAST(CONCAT("_f"."customer_no", CHR(0)) AS VARCHAR(1))) > 32 THEN FALSE
      ELSE COALESCE(REGEXP_REPLACE("_f"."customer_no", '\A[\x00-\x20]+|[\x00-\x20]+\z'), '') = ''
    END AS _vf_hub_2_keyless
  FROM "main"."feed_orders" AS "_f"
  WHERE NOT EXISTS(
    SELECT 1 FROM "known_keys" AS "_k"
    WHERE "_f"."order_no" = "_k"._vf_key_1 AND "_f"."customer_no" = "_k"._vf_key_2
  )
)
SELECT "_f".*,
  LOWER(TO_HEX(MD5(TO_UTF8(NULLIF(CONCAT_WS(
    '||', COALESCE(UPPER("_f"._vf_hub_1), '^^'), COALESCE(UPPER("_f"._vf_hub_2), '^^')),
    ''))))) AS _vf_hash
FROM "hashed_rows" AS "_f";

-- Find the hash keys that have several rows (this and the next 1 only if _vf_new_1 has rows)
CREATE TABLE "_vf_new_1_duplicated_hash" AS
WITH "compared" AS (SELECT "_f"._vf_hash AS _vf_fingerprint FROM "_vf_new_1" AS "_f")
SELECT _vf_fingerprint FROM "compared" AS "_v"
GROUP BY _vf_fingerprint HAVING COUNT(*) > 1;

-- Add to lnk_order_customer the new keys that have one row
CREATE TABLE "_vf_add_4" AS
WITH "given_rows" AS (
  SELECT "_f"._vf_hash AS "order_customer_hk",
    CASE
      WHEN "_f"._vf_hub_1_keyless THEN CAST('00000000000000000000000000000000' AS VARCHAR)
      ELSE "_f"._vf_hub_1
    END AS "order_hk",
    CASE
      WHEN "_f"._vf_hub_2_keyless THEN CAST('00000000000000000000000000000000' AS VARCHAR)
      ELSE "_f"._vf_hub_2
    END AS "customer_hk",
    CAST('shop.orders' AS VARCHAR) AS "record_source",
    CAST('2025-02-28 23:00:00' AS TIMESTAMP(6)) AS "load_date"
  FROM "_vf_new_1" AS "_f"
  WHERE NOT EXISTS(
    SELECT 1 FROM "vf main.lnk_order_customer" AS "_t"
    WHERE "_t"."order_customer_hk" = "_f"._vf_hash
  )
    AND NOT EXISTS(
      SELECT 1 FROM "_vf_new_1_duplicated_hash" AS "_d" WHERE "_d"._vf_fingerprint = "_f"._vf_hash
    )
)
SELECT CAST("_s"."order_customer_hk" AS VARCHAR) AS _vf_new_0,
  CAST("_s"."order_hk" AS VARCHAR) AS _vf_new_1, CAST("_s"."customer_hk" AS VARCHAR) AS _vf_new_2,
  CAST("_s"."record_source" AS VARCHAR) AS _vf_new_3,
  CAST("_s"."load_date" AS TIMESTAMP(6)) AS _vf_new_4
FROM "given_rows" AS "_s";

-- Add to lnk_order_customer the first row of each other new key (only if _vf_new_1_duplicated_hash
-- has rows)
CREATE TABLE "_vf_add_5" AS
WITH "ranked" AS (
  SELECT "_f".*,
    ROW_NUMBER() OVER (
      PARTITION BY "_f"._vf_hash ORDER BY "_f"."order_no", "_f"."customer_no") AS _vf_place
  FROM "_vf_new_1" AS "_f"
  WHERE NOT EXISTS(
    SELECT 1 FROM "vf main.lnk_order_customer" AS "_t"
    WHERE "_t"."order_customer_hk" = "_f"._vf_hash
  )
    AND EXISTS(
      SELECT 1 FROM "_vf_new_1_duplicated_hash" AS "_d" WHERE "_d"._vf_fingerprint = "_f"._vf_hash
    )
),
"given_rows" AS (
  SELECT "_f"._vf_hash AS "order_customer_hk",
    CASE
      WHEN "_f"._vf_hub_1_keyless THEN CAST('00000000000000000000000000000000' AS VARCHAR)
      ELSE "_f"._vf_hub_1
    END AS "order_hk",
    CASE
      WHEN "_f"._vf_hub_2_keyless THEN CAST('00000000000000000000000000000000' AS VARCHAR)
      ELSE "_f"._vf_hub_2
    END AS "customer_hk",
    CAST('shop.orders' AS VARCHAR) AS "record_source",
    CAST('2025-02-28 23:00:00' AS TIMESTAMP(6)) AS "load_date"
  FROM "ranked" AS "_f"
  WHERE _vf_place = 1
)
SELECT CAST("_s"."order_customer_hk" AS VARCHAR) AS _vf_new_0,
  CAST("_s"."order_hk" AS VARCHAR) AS _vf_new_1, CAST("_s"."customer_hk" AS VARCHAR) AS _vf_new_2,
  CAST("_s"."record_source" AS VARCHAR) AS _vf_new_3,
  CAST("_s"."load_date" AS TIMESTAMP(6)) AS _vf_new_4
FROM "given_rows" AS "_s";

-- Count the rows read
SELECT COUNT(*) FROM "main"."feed_orders" AS "_f";

-- Write to main.lnk_order_customer
INSERT INTO "main"."lnk_order_customer" (
  "order_customer_hk", "order_hk", "customer_hk", "record_source", "load_date")
SELECT "order_customer_hk", "order_hk", "customer_hk", "record_source", "load_date"
FROM "main"."lnk_order_customer"
WHERE FALSE
UNION ALL
SELECT _vf_new_0 AS "order_customer_hk", _vf_new_1 AS "order_hk", _vf_new_2 AS "customer_hk",
  _vf_new_3 AS "record_source", _vf_new_4 AS "load_date"
FROM "_vf_add_1"
UNION ALL
SELECT _vf_new_0 AS "order_customer_hk", _vf_new_1 AS "order_hk", _vf_new_2 AS "customer_hk",
  _vf_new_3 AS "record_source", _vf_new_4 AS "load_date"
FROM "_vf_add_4"
UNION ALL
SELECT _vf_new_0 AS "order_customer_hk", _vf_new_1 AS "order_hk", _vf_new_2 AS "customer_hk",
  _vf_new_3 AS "record_source", _vf_new_4 AS "load_date"
FROM "_vf_add_5";

-- link lnk_order_line, declared at shop/models/shop.hdv:104
-- Trino has no temporary tables, and commits each statement. So each _vf_ table is made under a
-- name of its own, which starts with vaultflow_work_, and is dropped at the end. A table named "vf
-- ..." is the stored one with the changes so far. A query is sent behind a WITH clause that defines
-- these names. The last statements write the stored tables, and leave out the _vf_ tables that were
-- skipped or are empty.

-- Add the unknown record, if it is missing
CREATE TABLE "_vf_add_1" AS
WITH "given_rows" AS (
  SELECT CAST('00000000000000000000000000000000' AS VARCHAR) AS "order_line_hk",
    CAST('00000000000000000000000000000000' AS VARCHAR) AS "order_hk",
    CAST('00000000000000000000000000000000' AS VARCHAR) AS "product_hk",
    'UNKNOWN' AS "record_source", CAST('2025-02-28 23:00:00' AS TIMESTAMP(6)) AS "load_date"
  WHERE NOT EXISTS(
    SELECT 1 FROM "vf main.lnk_order_line" AS "_t"
    WHERE "_t"."order_line_hk" = CAST('00000000000000000000000000000000' AS VARCHAR)
  )
)
SELECT CAST("_s"."order_line_hk" AS VARCHAR) AS _vf_new_0,
  CAST("_s"."order_hk" AS VARCHAR) AS _vf_new_1, CAST("_s"."product_hk" AS VARCHAR) AS _vf_new_2,
  CAST(NULL AS INTEGER) AS _vf_new_3, CAST("_s"."record_source" AS VARCHAR) AS _vf_new_4,
  CAST("_s"."load_date" AS TIMESTAMP(6)) AS _vf_new_5
FROM "given_rows" AS "_s";

-- Hash the rows of feed 'order_lines' whose business keys are not stored
CREATE TABLE "_vf_new_1" AS
WITH "known_keys" AS (
  SELECT h1."order_no" AS _vf_key_1, h2."product_code" AS _vf_key_2, "_p"."line_no" AS _vf_key_3
  FROM "vf main.lnk_order_line" AS "_p"
  JOIN "main"."hub_order" AS h1 ON h1."order_hk" = "_p"."order_hk"
  JOIN "main"."hub_product" AS h2 ON h2."product_hk" = "_p"."product_hk"
  WHERE h1."order_hk" NOT IN (CAST('00000000000000000000000000000000' AS VARCHAR))
    AND h2."product_hk" NOT IN (CAST('00000000000000000000000000000000' AS VARCHAR))
),
"hashed_rows" AS (
  SELECT "_f"."order_no", "_f"."product_code", "_f"."line_no",
    LOWER(TO_HEX(MD5(TO_UTF8(CASE
      WHEN REGEXP_LIKE("_f"."order_no", '\A[!-~]([ -~]*[!-~])?\z') THEN UPPER("_f"."order_no")
      WHEN "_f"."order_no" <> ''
        THEN NULLIF(UPPER(REGEXP_REPLACE(REGEXP_REPLACE(
          "_f"."order_no", '\A[\x00-\x20]+|[\x00-\x20]+\z'),
          '([ßŉǰΐΰևẖẗẘẙẚὐὒὔὖᾀᾁᾂᾃᾄᾅᾆᾇᾈᾉᾊᾋᾌᾍᾎᾏᾐᾑᾒᾓᾔᾕᾖᾗᾘᾙᾚᾛᾜᾝᾞᾟᾠᾡᾢᾣᾤᾥᾦᾧᾨᾩᾪᾫᾬᾭᾮᾯᾲᾳᾴᾶᾷᾼῂῃῄῆῇῌῒΐῖῗῢΰῤῦῧῲῳῴῶῷῼﬀﬁﬂﬃﬄﬅﬆﬓﬔﬕﬖﬗ])',
          _vf_groups -> SPLIT_PART('SS ʼN J̌ Ϊ́ Ϋ́ ԵՒ H̱ T̈ W̊ Y̊ Aʾ Υ̓ Υ̓̀ Υ̓́ Υ̓͂ ἈΙ ἉΙ ἊΙ ἋΙ ἌΙ ἍΙ ἎΙ ἏΙ ἈΙ ἉΙ ἊΙ ἋΙ ἌΙ ἍΙ ἎΙ ἏΙ ἨΙ ἩΙ ἪΙ ἫΙ ἬΙ ἭΙ ἮΙ ἯΙ ἨΙ ἩΙ ἪΙ ἫΙ ἬΙ ἭΙ ἮΙ ἯΙ ὨΙ ὩΙ ὪΙ ὫΙ ὬΙ ὭΙ ὮΙ ὯΙ ὨΙ ὩΙ ὪΙ ὫΙ ὬΙ ὭΙ ὮΙ ὯΙ ᾺΙ ΑΙ ΆΙ Α͂ Α͂Ι ΑΙ ῊΙ ΗΙ ΉΙ Η͂ Η͂Ι ΗΙ Ϊ̀ Ϊ́ Ι͂ Ϊ͂ Ϋ̀ Ϋ́ Ρ̓ Υ͂ Ϋ͂ ῺΙ ΩΙ ΏΙ Ω͂ Ω͂Ι ΩΙ FF FI FL FFI FFL ST ST ՄՆ ՄԵ ՄԻ ՎՆ ՄԽ',
            ' ',
            STRPOS('ßŉǰΐΰևẖẗẘẙẚὐὒὔὖᾀᾁᾂᾃᾄᾅᾆᾇᾈᾉᾊᾋᾌᾍᾎᾏᾐᾑᾒᾓᾔᾕᾖᾗᾘᾙᾚᾛᾜᾝᾞᾟᾠᾡᾢᾣᾤᾥᾦᾧᾨᾩᾪᾫᾬᾭᾮᾯᾲᾳᾴᾶᾷᾼῂῃῄῆῇῌῒΐῖῗῢΰῤῦῧῲῳῴῶῷῼﬀﬁﬂﬃﬄﬅﬆﬓﬔﬕﬖﬗ',
              ELEMENT_AT(_vf_groups, 1))))),
          '')
      ELSE '^^'
    END)))) AS _vf_hub_1,
    CASE
      WHEN CODEPOINT(CAST(CONCAT("_f"."order_no", CHR(0)) AS VARCHAR(1))) > 32 THEN FALSE
      ELSE COALESCE(REGEXP_REPLACE("_f"."order_no", '\A[\x00-\x20]+|[\x00-\x20]+\z'), '') = ''
    END AS _vf_hub_1_keyless,
    LOWER(TO_HEX(MD5(TO_UTF8(CASE
      WHEN REGEXP_LIKE("_f"."product_code", '\A[!-~]([ -~]*[!-~])?\z')
        THEN UPPER("_f"."product_code")
      WHEN "_f"."product_code" <> ''
        THEN NULLIF(UPPER(REGEXP_REPLACE(REGEXP_REPLACE(
          "_f"."product_code", '\A[\x00-\x20]+|[\x00-\x20]+\z'),
          '([ßŉǰΐΰևẖẗẘẙẚὐὒὔὖᾀᾁᾂᾃᾄᾅᾆᾇᾈᾉᾊᾋᾌᾍᾎᾏᾐᾑᾒᾓᾔᾕᾖᾗᾘᾙᾚᾛᾜᾝᾞᾟᾠᾡᾢᾣᾤᾥᾦᾧᾨᾩᾪᾫᾬᾭᾮᾯᾲᾳᾴᾶᾷᾼῂῃῄῆῇῌῒΐῖῗῢΰῤῦῧῲῳῴῶῷῼﬀﬁﬂﬃﬄﬅﬆﬓﬔﬕﬖﬗ])',
          _vf_groups -> SPLIT_PART('SS ʼN J̌ Ϊ́ Ϋ́ ԵՒ H̱ T̈ W̊ Y̊ Aʾ Υ̓ Υ̓̀ Υ̓́ Υ̓͂ ἈΙ ἉΙ ἊΙ ἋΙ ἌΙ ἍΙ ἎΙ ἏΙ ἈΙ ἉΙ ἊΙ ἋΙ ἌΙ ἍΙ ἎΙ ἏΙ ἨΙ ἩΙ ἪΙ ἫΙ ἬΙ ἭΙ ἮΙ ἯΙ ἨΙ ἩΙ ἪΙ ἫΙ ἬΙ ἭΙ ἮΙ ἯΙ ὨΙ ὩΙ ὪΙ ὫΙ ὬΙ ὭΙ ὮΙ ὯΙ ὨΙ ὩΙ ὪΙ ὫΙ ὬΙ ὭΙ ὮΙ ὯΙ ᾺΙ ΑΙ ΆΙ Α͂ Α͂Ι ΑΙ ῊΙ ΗΙ ΉΙ Η͂ Η͂Ι ΗΙ Ϊ̀ Ϊ́ Ι͂ Ϊ͂ Ϋ̀ Ϋ́ Ρ̓ Υ͂ Ϋ͂ ῺΙ ΩΙ ΏΙ Ω͂ Ω͂Ι ΩΙ FF FI FL FFI FFL ST ST ՄՆ ՄԵ ՄԻ ՎՆ ՄԽ',
            ' ',
            STRPOS('ßŉǰΐΰևẖẗẘẙẚὐὒὔὖᾀᾁᾂᾃᾄᾅᾆᾇᾈᾉᾊᾋᾌᾍᾎᾏᾐᾑᾒᾓᾔᾕᾖᾗᾘᾙᾚᾛᾜᾝᾞᾟᾠᾡᾢᾣᾤᾥᾦᾧᾨᾩᾪᾫᾬᾭᾮᾯᾲᾳᾴᾶᾷᾼῂῃῄῆῇῌῒΐῖῗῢΰῤῦῧῲῳῴῶῷῼﬀﬁﬂﬃﬄﬅﬆﬓﬔﬕﬖﬗ',
              ELEMENT_AT(_vf_groups, 1))))),
          '')
      ELSE '^^'
    END)))) AS _vf_hub_2,
    CASE
      WHEN CODEPOINT(CAST(CONCAT("_f"."product_code", CHR(0)) AS VARCHAR(1))) > 32 THEN FALSE
      ELSE COALESCE(REGEXP_REPLACE("_f"."product_code", '\A[\x00-\x20]+|[\x00-\x20]+\z'), '') = ''
    END AS _vf_hub_2_keyless
  FROM "main"."feed_order_lines" AS "_f"
  WHERE NOT EXISTS(
    SELECT 1 FROM "known_keys" AS "_k"
    WHERE "_f"."order_no" = "_k"._vf_key_1 AND "_f"."product_code" = "_k"._vf_key_2
      AND CAST("_f"."line_no" AS INTEGER) = "_k"._vf_key_3
  )
)
SELECT "_f".*,
  LOWER(TO_HEX(MD5(TO_UTF8(NULLIF(CONCAT_WS('||', COALESCE(UPPER("_f"._vf_hub_1), '^^'),
    COALESCE(UPPER("_f"._vf_hub_2), '^^'), COALESCE(CAST("_f"."line_no" AS VARCHAR), '^^')),
    ''))))) AS _vf_hash
FROM "hashed_rows" AS "_f";

-- Find the hash keys that have several rows (this and the next 1 only if _vf_new_1 has rows)
CREATE TABLE "_vf_new_1_duplicated_hash" AS
WITH "compared" AS (SELECT "_f"._vf_hash AS _vf_fingerprint FROM "_vf_new_1" AS "_f")
SELECT _vf_fingerprint FROM "compared" AS "_v"
GROUP BY _vf_fingerprint HAVING COUNT(*) > 1;

-- Add to lnk_order_line the new keys that have one row
CREATE TABLE "_vf_add_4" AS
WITH "given_rows" AS (
  SELECT "_f"._vf_hash AS "order_line_hk",
    CASE
      WHEN "_f"._vf_hub_1_keyless THEN CAST('00000000000000000000000000000000' AS VARCHAR)
      ELSE "_f"._vf_hub_1
    END AS "order_hk",
    CASE
      WHEN "_f"._vf_hub_2_keyless THEN CAST('00000000000000000000000000000000' AS VARCHAR)
      ELSE "_f"._vf_hub_2
    END AS "product_hk",
    CAST("_f"."line_no" AS INTEGER) AS "line_no",
    CAST('shop.order_lines' AS VARCHAR) AS "record_source",
    CAST('2025-02-28 23:00:00' AS TIMESTAMP(6)) AS "load_date"
  FROM "_vf_new_1" AS "_f"
  WHERE NOT EXISTS(
    SELECT 1 FROM "vf main.lnk_order_line" AS "_t" WHERE "_t"."order_line_hk" = "_f"._vf_hash
  )
    AND NOT EXISTS(
      SELECT 1 FROM "_vf_new_1_duplicated_hash" AS "_d" WHERE "_d"._vf_fingerprint = "_f"._vf_hash
    )
)
SELECT CAST("_s"."order_line_hk" AS VARCHAR) AS _vf_new_0,
  CAST("_s"."order_hk" AS VARCHAR) AS _vf_new_1, CAST("_s"."product_hk" AS VARCHAR) AS _vf_new_2,
  CAST("_s"."line_no" AS INTEGER) AS _vf_new_3, CAST("_s"."record_source" AS VARCHAR) AS _vf_new_4,
  CAST("_s"."load_date" AS TIMESTAMP(6)) AS _vf_new_5
FROM "given_rows" AS "_s";

-- Add to lnk_order_line the first row of each other new key (only if _vf_new_1_duplicated_hash has
-- rows)
CREATE TABLE "_vf_add_5" AS
WITH "ranked" AS (
  SELECT "_f".*,
    ROW_NUMBER() OVER (
      PARTITION BY "_f"._vf_hash
      ORDER BY "_f"."order_no", "_f"."product_code", "_f"."line_no") AS _vf_place
  FROM "_vf_new_1" AS "_f"
  WHERE NOT EXISTS(
    SELECT 1 FROM "vf main.lnk_order_line" AS "_t" WHERE "_t"."order_line_hk" = "_f"._vf_hash
  )
    AND EXISTS(
      SELECT 1 FROM "_vf_new_1_duplicated_hash" AS "_d" WHERE "_d"._vf_fingerprint = "_f"._vf_hash
    )
),
"given_rows" AS (
  SELECT "_f"._vf_hash AS "order_line_hk",
    CASE
      WHEN "_f"._vf_hub_1_keyless THEN CAST('00000000000000000000000000000000' AS VARCHAR)
      ELSE "_f"._vf_hub_1
    END AS "order_hk",
    CASE
      WHEN "_f"._vf_hub_2_keyless THEN CAST('00000000000000000000000000000000' AS VARCHAR)
      ELSE "_f"._vf_hub_2
    END AS "product_hk",
    CAST("_f"."line_no" AS INTEGER) AS "line_no",
    CAST('shop.order_lines' AS VARCHAR) AS "record_source",
    CAST('2025-02-28 23:00:00' AS TIMESTAMP(6)) AS "load_date"
  FROM "ranked" AS "_f"
  WHERE _vf_place = 1
)
SELECT CAST("_s"."order_line_hk" AS VARCHAR) AS _vf_new_0,
  CAST("_s"."order_hk" AS VARCHAR) AS _vf_new_1, CAST("_s"."product_hk" AS VARCHAR) AS _vf_new_2,
  CAST("_s"."line_no" AS INTEGER) AS _vf_new_3, CAST("_s"."record_source" AS VARCHAR) AS _vf_new_4,
  CAST("_s"."load_date" AS TIMESTAMP(6)) AS _vf_new_5
FROM "given_rows" AS "_s";

-- Count the rows read
SELECT COUNT(*) FROM "main"."feed_order_lines" AS "_f";

-- Write to main.lnk_order_line
INSERT INTO "main"."lnk_order_line" (
  "order_line_hk", "order_hk", "product_hk", "line_no", "record_source", "load_date")
SELECT "order_line_hk", "order_hk", "product_hk", "line_no", "record_source", "load_date"
FROM "main"."lnk_order_line"
WHERE FALSE
UNION ALL
SELECT _vf_new_0 AS "order_line_hk", _vf_new_1 AS "order_hk", _vf_new_2 AS "product_hk",
  _vf_new_3 AS "line_no", _vf_new_4 AS "record_source", _vf_new_5 AS "load_date"
FROM "_vf_add_1"
UNION ALL
SELECT _vf_new_0 AS "order_line_hk", _vf_new_1 AS "order_hk", _vf_new_2 AS "product_hk",
  _vf_new_3 AS "line_no", _vf_new_4 AS "record_source", _vf_new_5 AS "load_date"
FROM "_vf_add_4"
UNION ALL
SELECT _vf_new_0 AS "order_line_hk", _vf_new_1 AS "order_hk", _vf_new_2 AS "product_hk",
  _vf_new_3 AS "line_no", _vf_new_4 AS "record_source", _vf_new_5 AS "load_date"
FROM "_vf_add_5";

-- satellite sat_customer, declared at shop/models/shop.hdv:169
-- Trino has no temporary tables, and commits each statement. So each _vf_ table is made under a
-- name of its own, which starts with vaultflow_work_, and is dropped at the end. A table named "vf
-- ..." is the stored one with the changes so far. A query is sent behind a WITH clause that defines
-- these names. The last statements write the stored tables, and leave out the _vf_ tables that were
-- skipped or are empty.

-- Hash the rows of feed 'customers' that differ from their key's current row
CREATE TABLE "_vf_differing" AS
WITH "last_changes" AS (
  SELECT "customer_hk" AS _vf_hash, MAX("load_date") AS _vf_date
  FROM "vf main.sat_customer" AS "sat_customer"
  WHERE "load_date" > (SELECT MIN("load_date") FROM "vf main.sat_customer" AS "sat_customer")
  GROUP BY "customer_hk"
),
"current_rows" AS (
  SELECT "_s"."customer_hk" AS _vf_hash, "_s"."customer_name", "_s"."segment", "_s"."changed_at"
  FROM "vf main.sat_customer" AS "_s"
  LEFT JOIN "last_changes" AS "_n" ON "_s"."customer_hk" = "_n"._vf_hash
  WHERE "_s"."load_date" >= COALESCE("_n"._vf_date, "_s"."load_date")
),
"current_by_key" AS (
  SELECT "_p"."customer_no" AS _vf_key_1, "_c"."customer_name", "_c"."segment", "_c"."changed_at"
  FROM "main"."hub_customer" AS "_p"
  JOIN "current_rows" AS "_c" ON "_p"."customer_hk" = "_c"._vf_hash
  WHERE "_p"."customer_hk" NOT IN (CAST('00000000000000000000000000000000' AS VARCHAR))
)
SELECT "_f"."customer_no", "_f"."customer_name", "_f"."segment", "_f"."changed_at",
  CAST('2025-02-28 23:00:00' AS TIMESTAMP(6)) AS _vf_date,
  LOWER(TO_HEX(MD5(TO_UTF8(CASE
    WHEN REGEXP_LIKE("_f"."customer_no", '\A[!-~]([ -~]*[!-~])?\z') THEN UPPER("_f"."customer_no")
    WHEN "_f"."customer_no" <> ''
      THEN NULLIF(UPPER(REGEXP_REPLACE(REGEXP_REPLACE(
        "_f"."customer_no", '\A[\x00-\x20]+|[\x00-\x20]+\z'),
        '([ßŉǰΐΰևẖẗẘẙẚὐὒὔὖᾀᾁᾂᾃᾄᾅᾆᾇᾈᾉᾊᾋᾌᾍᾎᾏᾐᾑᾒᾓᾔᾕᾖᾗᾘᾙᾚᾛᾜᾝᾞᾟᾠᾡᾢᾣᾤᾥᾦᾧᾨᾩᾪᾫᾬᾭᾮᾯᾲᾳᾴᾶᾷᾼῂῃῄῆῇῌῒΐῖῗῢΰῤῦῧῲῳῴῶῷῼﬀﬁﬂﬃﬄﬅﬆﬓﬔﬕﬖﬗ])',
        _vf_groups -> SPLIT_PART('SS ʼN J̌ Ϊ́ Ϋ́ ԵՒ H̱ T̈ W̊ Y̊ Aʾ Υ̓ Υ̓̀ Υ̓́ Υ̓͂ ἈΙ ἉΙ ἊΙ ἋΙ ἌΙ ἍΙ ἎΙ ἏΙ ἈΙ ἉΙ ἊΙ ἋΙ ἌΙ ἍΙ ἎΙ ἏΙ ἨΙ ἩΙ ἪΙ ἫΙ ἬΙ ἭΙ ἮΙ ἯΙ ἨΙ ἩΙ ἪΙ ἫΙ ἬΙ ἭΙ ἮΙ ἯΙ ὨΙ ὩΙ ὪΙ ὫΙ ὬΙ ὭΙ ὮΙ ὯΙ ὨΙ ὩΙ ὪΙ ὫΙ ὬΙ ὭΙ ὮΙ ὯΙ ᾺΙ ΑΙ ΆΙ Α͂ Α͂Ι ΑΙ ῊΙ ΗΙ ΉΙ Η͂ Η͂Ι ΗΙ Ϊ̀ Ϊ́ Ι͂ Ϊ͂ Ϋ̀ Ϋ́ Ρ̓ Υ͂ Ϋ͂ ῺΙ ΩΙ ΏΙ Ω͂ Ω͂Ι ΩΙ FF FI FL FFI FFL ST ST ՄՆ ՄԵ ՄԻ ՎՆ ՄԽ',
          ' ',
          STRPOS('ßŉǰΐΰևẖẗẘẙẚὐὒὔὖᾀᾁᾂᾃᾄᾅᾆᾇᾈᾉᾊᾋᾌᾍᾎᾏᾐᾑᾒᾓᾔᾕᾖᾗᾘᾙᾚᾛᾜᾝᾞᾟᾠᾡᾢᾣᾤᾥᾦᾧᾨᾩᾪᾫᾬᾭᾮᾯᾲᾳᾴᾶᾷᾼῂῃῄῆῇῌῒΐῖῗῢΰῤῦῧῲῳῴῶῷῼﬀﬁﬂﬃﬄﬅﬆﬓﬔﬕﬖﬗ',
            ELEMENT_AT(_vf_groups, 1))))),
        '')
  END)))) AS _vf_hash
FROM "main"."feed_customers" AS "_f"
WHERE NOT EXISTS(
  SELECT 1 FROM "current_by_key" AS "_k"
  WHERE "_f"."customer_no" = "_k"._vf_key_1
    AND "_f"."customer_name" IS NOT DISTINCT FROM "_k"."customer_name"
    AND "_f"."segment" IS NOT DISTINCT FROM "_k"."segment"
    AND CAST("_f"."changed_at" AS TIMESTAMP(6)) IS NOT DISTINCT FROM "_k"."changed_at"
);

-- Fetch the stored rows of those keys (this and the next 1 only if _vf_differing has rows)
CREATE TABLE "_vf_stored" AS
SELECT "customer_hk", "load_date", "customer_name", "segment", "changed_at", "record_source"
FROM "vf main.sat_customer" AS "_s"
WHERE "_s"."customer_hk" IN (SELECT _vf_hash FROM "_vf_differing");

-- Add those keys' unchanged rows, which compete with the changed ones
CREATE TABLE "_vf_batch" AS
WITH "last_changes" AS (
  SELECT "customer_hk" AS _vf_hash, MAX("load_date") AS _vf_date FROM "_vf_stored"
  WHERE "load_date" > (SELECT MIN("load_date") FROM "_vf_stored")
  GROUP BY "customer_hk"
),
"current_rows" AS (
  SELECT "_s"."customer_hk" AS _vf_hash, "_s"."customer_name", "_s"."segment", "_s"."changed_at"
  FROM "_vf_stored" AS "_s"
  LEFT JOIN "last_changes" AS "_n" ON "_s"."customer_hk" = "_n"._vf_hash
  WHERE "_s"."load_date" >= COALESCE("_n"._vf_date, "_s"."load_date")
),
"current_by_key" AS (
  SELECT DISTINCT "_p"."customer_no" AS _vf_key_1, "_c"._vf_hash, "_c"."customer_name",
    "_c"."segment", "_c"."changed_at"
  FROM "main"."hub_customer" AS "_p"
  JOIN "current_rows" AS "_c" ON "_p"."customer_hk" = "_c"._vf_hash
  WHERE "_p"."customer_hk" NOT IN (CAST('00000000000000000000000000000000' AS VARCHAR))
)
SELECT "customer_no", "customer_name", "segment", "changed_at", _vf_date, _vf_hash
FROM "_vf_differing"
UNION ALL
SELECT "_f"."customer_no", "_f"."customer_name", "_f"."segment", "_f"."changed_at",
  CAST('2025-02-28 23:00:00' AS TIMESTAMP(6)) AS _vf_date, "_k"._vf_hash
FROM "main"."feed_customers" AS "_f"
JOIN "current_by_key" AS "_k"
  ON "_f"."customer_no" = "_k"._vf_key_1
    AND "_f"."customer_name" IS NOT DISTINCT FROM "_k"."customer_name"
    AND "_f"."segment" IS NOT DISTINCT FROM "_k"."segment"
    AND CAST("_f"."changed_at" AS TIMESTAMP(6)) IS NOT DISTINCT FROM "_k"."changed_at";

-- Rank the rows of the keys that have several (only if _vf_batch has rows)
CREATE TABLE "_vf_duplicated" AS
WITH "compared" AS (SELECT "_f"._vf_hash AS _vf_fingerprint FROM "_vf_batch" AS "_f"),
"duplicated_keys" AS (
  SELECT _vf_fingerprint FROM "compared" AS "_v" GROUP BY _vf_fingerprint HAVING COUNT(*) > 1
),
"ranked_rows" AS (
  SELECT "_f".*,
    ROW_NUMBER() OVER (
      PARTITION BY "_f"._vf_hash
      ORDER BY "_f"."customer_name" DESC, "_f"."segment" DESC, "_f"."changed_at" DESC,
        "_f"."customer_no" DESC) AS _vf_rank,
    TRUE AS _vf_is_newest
  FROM "_vf_batch" AS "_f"
  WHERE "_f"._vf_hash IS NOT NULL
    AND "_f"._vf_hash IN (SELECT _vf_fingerprint FROM "duplicated_keys" AS "_d")
),
"beside_winner" AS (
  SELECT "_f".*,
    "_f"."customer_name" IS DISTINCT FROM FIRST_VALUE("_f"."customer_name") OVER w1
      OR "_f"."segment" IS DISTINCT FROM FIRST_VALUE("_f"."segment") OVER w1
      OR "_f"."changed_at"
        IS DISTINCT FROM FIRST_VALUE("_f"."changed_at") OVER w1 AS _vf_differs_from_winner
  FROM "ranked_rows" AS "_f"
  WINDOW w1 AS (PARTITION BY "_f"._vf_hash ORDER BY _vf_rank)
)
SELECT "_f".*,
  MAX(CASE WHEN _vf_is_newest AND _vf_differs_from_winner THEN 1 ELSE 0 END) OVER (
    PARTITION BY "_f"._vf_hash) AS _vf_undecided
FROM "beside_winner" AS "_f";

-- Refuse different rows for one key, if nothing says which is newer; a row here fails the load
-- (only if _vf_duplicated has rows)
WITH "faults" AS (
  SELECT "_f"."customer_no", "_f"."customer_name", "_f"."segment", "_f"."changed_at"
  FROM "_vf_duplicated" AS "_f"
  WHERE _vf_undecided = 1 AND _vf_is_newest
)
SELECT * FROM "faults" LIMIT 5;

-- Collect the rejected rows: NULL key (only if _vf_batch has rows)
CREATE TABLE "_vf_rejected" AS
WITH "rejected_rows" AS (
  SELECT "_f"."customer_no", "_f"."customer_name", "_f"."segment", "_f"."changed_at",
    CAST('NULL key' AS VARCHAR) AS _vf_reason
  FROM "_vf_batch" AS "_f"
  WHERE "_f"._vf_hash IS NULL
)
SELECT _vf_reason AS "reason",
  JSON_FORMAT(CAST(MAP(ARRAY['customer_no', 'customer_name', 'segment', 'changed_at'],
    ARRAY[CAST("_r"."customer_no" AS JSON), CAST("_r"."customer_name" AS JSON),
      CAST("_r"."segment" AS JSON),
      CAST(CASE
        WHEN STRPOS(CAST(CAST("_r"."changed_at" AS TIMESTAMP(6)) AS VARCHAR), '.') > 0
          THEN RTRIM(RTRIM(CAST(CAST("_r"."changed_at" AS TIMESTAMP(6)) AS VARCHAR), '0'), '.')
        ELSE CAST(CAST("_r"."changed_at" AS TIMESTAMP(6)) AS VARCHAR)
      END AS JSON)]) AS JSON)) AS "content"
FROM "rejected_rows" AS "_r";

-- Store the rejects that are not stored yet (only if _vf_rejected has rows)
CREATE TABLE "_vf_add_7" AS
WITH "given_rows" AS (
  SELECT DISTINCT 'sat_customer' AS "table_name", "_r"."reason", "_r"."content",
    LOWER(TO_HEX(MD5(TO_UTF8("_r"."content")))) AS "content_hash",
    CAST('2025-02-28 23:00:00' AS TIMESTAMP(6)) AS "load_date"
  FROM "_vf_rejected" AS "_r"
  WHERE NOT EXISTS(
    SELECT 1 FROM "vf main.vaultflow_rejects" AS "kept"
    WHERE "kept"."table_name" = 'sat_customer' AND "kept"."reason" = "_r"."reason"
      AND "kept"."content_hash" = LOWER(TO_HEX(MD5(TO_UTF8("_r"."content"))))
  )
)
SELECT CAST("_s"."table_name" AS VARCHAR) AS _vf_new_0, CAST("_s"."reason" AS VARCHAR) AS _vf_new_1,
  CAST("_s"."content" AS VARCHAR) AS _vf_new_2, CAST("_s"."content_hash" AS VARCHAR) AS _vf_new_3,
  CAST("_s"."load_date" AS TIMESTAMP(6)) AS _vf_new_4
FROM "given_rows" AS "_s";

-- Keep the rows that differ from the one before them (only if _vf_batch has rows)
CREATE TABLE "_vf_changes" AS
WITH "winners" AS (
  SELECT "customer_no", "customer_name", "segment", "changed_at", _vf_hash, _vf_date
  FROM "_vf_batch" AS "_f"
  WHERE "_f"._vf_hash IS NOT NULL
    AND NOT EXISTS(SELECT 1 FROM "_vf_duplicated" AS "_d" WHERE "_d"._vf_hash = "_f"._vf_hash)
  UNION ALL
  SELECT "customer_no", "customer_name", "segment", "changed_at", _vf_hash, _vf_date
  FROM "_vf_duplicated" AS "_f"
  WHERE _vf_rank = 1
),
"timeline" AS (
  SELECT "customer_hk" AS _vf_hash, "load_date" AS _vf_date, "customer_name", "segment",
    "changed_at", "record_source", 0 AS _vf_origin,
    ROW_NUMBER() OVER (
      PARTITION BY "customer_hk", "load_date"
      ORDER BY "customer_name", "segment", "changed_at") AS _vf_place
  FROM "_vf_stored"
  UNION ALL
  SELECT "_f"._vf_hash, "_f"._vf_date, "_f"."customer_name", "_f"."segment",
    CAST("_f"."changed_at" AS TIMESTAMP(6)) AS "changed_at",
    CAST('shop.customers' AS VARCHAR) AS "record_source", 2 AS _vf_origin, 1 AS _vf_place
  FROM "winners" AS "_f"
),
"compared" AS (
  SELECT "_e".*,
    MAX(CASE WHEN _vf_origin = 0 THEN _vf_date END) OVER (
      PARTITION BY _vf_hash) AS _vf_stored_up_to,
    LAG(_vf_date) OVER w1 AS _vf_previous_date,
    "customer_name" IS DISTINCT FROM LAG("customer_name") OVER w1
      OR "segment" IS DISTINCT FROM LAG("segment") OVER w1
      OR "changed_at" IS DISTINCT FROM LAG("changed_at") OVER w1 AS _vf_differs
  FROM "timeline" AS "_e"
  WINDOW w1 AS (PARTITION BY _vf_hash ORDER BY _vf_date, _vf_origin, _vf_place)
)
SELECT * FROM "compared" AS "_e"
WHERE _vf_origin = 2 AND (_vf_previous_date IS NULL OR _vf_differs);

-- Refuse late rows; a row here fails the load (this and the next 1 only if _vf_changes has rows)
WITH "faults" AS (
  SELECT "_c"._vf_hash AS "customer_hk", "_c"._vf_date AS "dated",
    "_c"._vf_stored_up_to AS "stored up to"
  FROM "_vf_changes" AS "_c"
  WHERE "_c"._vf_date <= "_c"._vf_stored_up_to
    AND NOT EXISTS(
      SELECT 1 FROM "_vf_stored" AS "_s"
      WHERE "_s"."customer_hk" = "_c"._vf_hash AND "_s"."load_date" = "_c"._vf_stored_up_to
        AND "_s"."customer_name" IS NOT DISTINCT FROM "_c"."customer_name"
        AND "_s"."segment" IS NOT DISTINCT FROM "_c"."segment"
        AND "_s"."changed_at" IS NOT DISTINCT FROM "_c"."changed_at"
    )
)
SELECT * FROM "faults" LIMIT 5;

-- Add the changed rows
CREATE TABLE "_vf_add_10" AS
WITH "given_rows" AS (
  SELECT "_c"._vf_hash AS "customer_hk", "_c"._vf_date AS "load_date", "_c"."customer_name",
    "_c"."segment", "_c"."changed_at", "_c"."record_source"
  FROM "_vf_changes" AS "_c"
  WHERE _vf_stored_up_to IS NULL OR _vf_date > _vf_stored_up_to
)
SELECT CAST("_s"."customer_hk" AS VARCHAR) AS _vf_new_0,
  CAST("_s"."customer_name" AS VARCHAR) AS _vf_new_1, CAST("_s"."segment" AS VARCHAR) AS _vf_new_2,
  CAST("_s"."changed_at" AS TIMESTAMP(6)) AS _vf_new_3,
  CAST("_s"."record_source" AS VARCHAR) AS _vf_new_4,
  CAST("_s"."load_date" AS TIMESTAMP(6)) AS _vf_new_5
FROM "given_rows" AS "_s";

-- Count the rows read
SELECT COUNT(*) FROM "main"."feed_customers" AS "_f";

-- Write to main.vaultflow_rejects
INSERT INTO "main"."vaultflow_rejects" (
  "table_name", "reason", "content", "content_hash", "load_date")
SELECT "table_name", "reason", "content", "content_hash", "load_date"
FROM "main"."vaultflow_rejects"
WHERE FALSE
UNION ALL
SELECT _vf_new_0 AS "table_name", _vf_new_1 AS "reason", _vf_new_2 AS "content",
  _vf_new_3 AS "content_hash", _vf_new_4 AS "load_date"
FROM "_vf_add_7";

-- Write to main.sat_customer
INSERT INTO "main"."sat_customer" (
  "customer_hk", "customer_name", "segment", "changed_at", "record_source", "load_date")
SELECT "customer_hk", "customer_name", "segment", "changed_at", "record_source", "load_date"
FROM "main"."sat_customer"
WHERE FALSE
UNION ALL
SELECT _vf_new_0 AS "customer_hk", _vf_new_1 AS "customer_name", _vf_new_2 AS "segment",
  _vf_new_3 AS "changed_at", _vf_new_4 AS "record_source", _vf_new_5 AS "load_date"
FROM "_vf_add_10";

-- satellite sat_address, declared at shop/models/shop.hdv:195
-- Trino has no temporary tables, and commits each statement. So each _vf_ table is made under a
-- name of its own, which starts with vaultflow_work_, and is dropped at the end. A table named "vf
-- ..." is the stored one with the changes so far. A query is sent behind a WITH clause that defines
-- these names. The last statements write the stored tables, and leave out the _vf_ tables that were
-- skipped or are empty.

-- Hash the rows of feed 'addresses' that differ from their key's current row
CREATE TABLE "_vf_differing" AS
WITH "last_changes" AS (
  SELECT "customer_hk" AS _vf_hash, MAX("load_date") AS _vf_date
  FROM "vf main.sat_address" AS "sat_address"
  WHERE "load_date" > (SELECT MIN("load_date") FROM "vf main.sat_address" AS "sat_address")
  GROUP BY "customer_hk"
),
"current_rows" AS (
  SELECT "_s"."customer_hk" AS _vf_hash, "_s"."city", "_s"."country", "_s"."changed_at"
  FROM "vf main.sat_address" AS "_s"
  LEFT JOIN "last_changes" AS "_n" ON "_s"."customer_hk" = "_n"._vf_hash
  WHERE "_s"."load_date" >= COALESCE("_n"._vf_date, "_s"."load_date")
),
"current_by_key" AS (
  SELECT "_p"."customer_no" AS _vf_key_1, "_c"."city", "_c"."country", "_c"."changed_at"
  FROM "main"."hub_customer" AS "_p"
  JOIN "current_rows" AS "_c" ON "_p"."customer_hk" = "_c"._vf_hash
  WHERE "_p"."customer_hk" NOT IN (CAST('00000000000000000000000000000000' AS VARCHAR))
)
SELECT "_f"."customer_no", "_f"."city", "_f"."country", "_f"."changed_at",
  CAST('2025-02-28 23:00:00' AS TIMESTAMP(6)) AS _vf_date,
  LOWER(TO_HEX(MD5(TO_UTF8(CASE
    WHEN REGEXP_LIKE("_f"."customer_no", '\A[!-~]([ -~]*[!-~])?\z') THEN UPPER("_f"."customer_no")
    WHEN "_f"."customer_no" <> ''
      THEN NULLIF(UPPER(REGEXP_REPLACE(REGEXP_REPLACE(
        "_f"."customer_no", '\A[\x00-\x20]+|[\x00-\x20]+\z'),
        '([ßŉǰΐΰևẖẗẘẙẚὐὒὔὖᾀᾁᾂᾃᾄᾅᾆᾇᾈᾉᾊᾋᾌᾍᾎᾏᾐᾑᾒᾓᾔᾕᾖᾗᾘᾙᾚᾛᾜᾝᾞᾟᾠᾡᾢᾣᾤᾥᾦᾧᾨᾩᾪᾫᾬᾭᾮᾯᾲᾳᾴᾶᾷᾼῂῃῄῆῇῌῒΐῖῗῢΰῤῦῧῲῳῴῶῷῼﬀﬁﬂﬃﬄﬅﬆﬓﬔﬕﬖﬗ])',
        _vf_groups -> SPLIT_PART('SS ʼN J̌ Ϊ́ Ϋ́ ԵՒ H̱ T̈ W̊ Y̊ Aʾ Υ̓ Υ̓̀ Υ̓́ Υ̓͂ ἈΙ ἉΙ ἊΙ ἋΙ ἌΙ ἍΙ ἎΙ ἏΙ ἈΙ ἉΙ ἊΙ ἋΙ ἌΙ ἍΙ ἎΙ ἏΙ ἨΙ ἩΙ ἪΙ ἫΙ ἬΙ ἭΙ ἮΙ ἯΙ ἨΙ ἩΙ ἪΙ ἫΙ ἬΙ ἭΙ ἮΙ ἯΙ ὨΙ ὩΙ ὪΙ ὫΙ ὬΙ ὭΙ ὮΙ ὯΙ ὨΙ ὩΙ ὪΙ ὫΙ ὬΙ ὭΙ ὮΙ ὯΙ ᾺΙ ΑΙ ΆΙ Α͂ Α͂Ι ΑΙ ῊΙ ΗΙ ΉΙ Η͂ Η͂Ι ΗΙ Ϊ̀ Ϊ́ Ι͂ Ϊ͂ Ϋ̀ Ϋ́ Ρ̓ Υ͂ Ϋ͂ ῺΙ ΩΙ ΏΙ Ω͂ Ω͂Ι ΩΙ FF FI FL FFI FFL ST ST ՄՆ ՄԵ ՄԻ ՎՆ ՄԽ',
          ' ',
          STRPOS('ßŉǰΐΰևẖẗẘẙẚὐὒὔὖᾀᾁᾂᾃᾄᾅᾆᾇᾈᾉᾊᾋᾌᾍᾎᾏᾐᾑᾒᾓᾔᾕᾖᾗᾘᾙᾚᾛᾜᾝᾞᾟᾠᾡᾢᾣᾤᾥᾦᾧᾨᾩᾪᾫᾬᾭᾮᾯᾲᾳᾴᾶᾷᾼῂῃῄῆῇῌῒΐῖῗῢΰῤῦῧῲῳῴῶῷῼﬀﬁﬂﬃﬄﬅﬆﬓﬔﬕﬖﬗ',
            ELEMENT_AT(_vf_groups, 1))))),
        '')
  END)))) AS _vf_hash
FROM "main"."feed_addresses" AS "_f"
WHERE NOT EXISTS(
  SELECT 1 FROM "current_by_key" AS "_k"
  WHERE "_f"."customer_no" = "_k"._vf_key_1 AND "_f"."city" IS NOT DISTINCT FROM "_k"."city"
    AND "_f"."country" IS NOT DISTINCT FROM "_k"."country"
    AND CAST("_f"."changed_at" AS TIMESTAMP(6)) IS NOT DISTINCT FROM "_k"."changed_at"
);

-- Fetch the stored rows of those keys (this and the next 1 only if _vf_differing has rows)
CREATE TABLE "_vf_stored" AS
SELECT "customer_hk", "load_date", "city", "country", "changed_at", "record_source"
FROM "vf main.sat_address" AS "_s"
WHERE "_s"."customer_hk" IN (SELECT _vf_hash FROM "_vf_differing");

-- Add those keys' unchanged rows, which compete with the changed ones
CREATE TABLE "_vf_batch" AS
WITH "last_changes" AS (
  SELECT "customer_hk" AS _vf_hash, MAX("load_date") AS _vf_date FROM "_vf_stored"
  WHERE "load_date" > (SELECT MIN("load_date") FROM "_vf_stored")
  GROUP BY "customer_hk"
),
"current_rows" AS (
  SELECT "_s"."customer_hk" AS _vf_hash, "_s"."city", "_s"."country", "_s"."changed_at"
  FROM "_vf_stored" AS "_s"
  LEFT JOIN "last_changes" AS "_n" ON "_s"."customer_hk" = "_n"._vf_hash
  WHERE "_s"."load_date" >= COALESCE("_n"._vf_date, "_s"."load_date")
),
"current_by_key" AS (
  SELECT DISTINCT "_p"."customer_no" AS _vf_key_1, "_c"._vf_hash, "_c"."city", "_c"."country",
    "_c"."changed_at"
  FROM "main"."hub_customer" AS "_p"
  JOIN "current_rows" AS "_c" ON "_p"."customer_hk" = "_c"._vf_hash
  WHERE "_p"."customer_hk" NOT IN (CAST('00000000000000000000000000000000' AS VARCHAR))
)
SELECT "customer_no", "city", "country", "changed_at", _vf_date, _vf_hash FROM "_vf_differing"
UNION ALL
SELECT "_f"."customer_no", "_f"."city", "_f"."country", "_f"."changed_at",
  CAST('2025-02-28 23:00:00' AS TIMESTAMP(6)) AS _vf_date, "_k"._vf_hash
FROM "main"."feed_addresses" AS "_f"
JOIN "current_by_key" AS "_k"
  ON "_f"."customer_no" = "_k"._vf_key_1 AND "_f"."city" IS NOT DISTINCT FROM "_k"."city"
    AND "_f"."country" IS NOT DISTINCT FROM "_k"."country"
    AND CAST("_f"."changed_at" AS TIMESTAMP(6)) IS NOT DISTINCT FROM "_k"."changed_at";

-- Rank the rows of the keys that have several (only if _vf_batch has rows)
CREATE TABLE "_vf_duplicated" AS
WITH "compared" AS (SELECT "_f"._vf_hash AS _vf_fingerprint FROM "_vf_batch" AS "_f"),
"duplicated_keys" AS (
  SELECT _vf_fingerprint FROM "compared" AS "_v" GROUP BY _vf_fingerprint HAVING COUNT(*) > 1
),
"ranked_rows" AS (
  SELECT "_f".*,
    ROW_NUMBER() OVER (
      PARTITION BY "_f"._vf_hash
      ORDER BY "_f"."city" DESC, "_f"."country" DESC, "_f"."changed_at" DESC,
        "_f"."customer_no" DESC) AS _vf_rank,
    TRUE AS _vf_is_newest
  FROM "_vf_batch" AS "_f"
  WHERE "_f"._vf_hash IS NOT NULL
    AND "_f"._vf_hash IN (SELECT _vf_fingerprint FROM "duplicated_keys" AS "_d")
),
"beside_winner" AS (
  SELECT "_f".*,
    "_f"."city" IS DISTINCT FROM FIRST_VALUE("_f"."city") OVER w1
      OR "_f"."country" IS DISTINCT FROM FIRST_VALUE("_f"."country") OVER w1
      OR "_f"."changed_at"
        IS DISTINCT FROM FIRST_VALUE("_f"."changed_at") OVER w1 AS _vf_differs_from_winner
  FROM "ranked_rows" AS "_f"
  WINDOW w1 AS (PARTITION BY "_f"._vf_hash ORDER BY _vf_rank)
)
SELECT "_f".*,
  MAX(CASE WHEN _vf_is_newest AND _vf_differs_from_winner THEN 1 ELSE 0 END) OVER (
    PARTITION BY "_f"._vf_hash) AS _vf_undecided
FROM "beside_winner" AS "_f";

-- Refuse different rows for one key, if nothing says which is newer; a row here fails the load
-- (only if _vf_duplicated has rows)
WITH "faults" AS (
  SELECT "_f"."customer_no", "_f"."city", "_f"."country", "_f"."changed_at"
  FROM "_vf_duplicated" AS "_f"
  WHERE _vf_undecided = 1 AND _vf_is_newest
)
SELECT * FROM "faults" LIMIT 5;

-- Collect the rejected rows: NULL key (only if _vf_batch has rows)
CREATE TABLE "_vf_rejected" AS
WITH "rejected_rows" AS (
  SELECT "_f"."customer_no", "_f"."city", "_f"."country", "_f"."changed_at",
    CAST('NULL key' AS VARCHAR) AS _vf_reason
  FROM "_vf_batch" AS "_f"
  WHERE "_f"._vf_hash IS NULL
)
SELECT _vf_reason AS "reason",
  JSON_FORMAT(CAST(MAP(ARRAY['customer_no', 'city', 'country', 'changed_at'],
    ARRAY[CAST("_r"."customer_no" AS JSON), CAST("_r"."city" AS JSON), CAST("_r"."country" AS JSON),
      CAST(CASE
        WHEN STRPOS(CAST(CAST("_r"."changed_at" AS TIMESTAMP(6)) AS VARCHAR), '.') > 0
          THEN RTRIM(RTRIM(CAST(CAST("_r"."changed_at" AS TIMESTAMP(6)) AS VARCHAR), '0'), '.')
        ELSE CAST(CAST("_r"."changed_at" AS TIMESTAMP(6)) AS VARCHAR)
      END AS JSON)]) AS JSON)) AS "content"
FROM "rejected_rows" AS "_r";

-- Store the rejects that are not stored yet (only if _vf_rejected has rows)
CREATE TABLE "_vf_add_7" AS
WITH "given_rows" AS (
  SELECT DISTINCT 'sat_address' AS "table_name", "_r"."reason", "_r"."content",
    LOWER(TO_HEX(MD5(TO_UTF8("_r"."content")))) AS "content_hash",
    CAST('2025-02-28 23:00:00' AS TIMESTAMP(6)) AS "load_date"
  FROM "_vf_rejected" AS "_r"
  WHERE NOT EXISTS(
    SELECT 1 FROM "vf main.vaultflow_rejects" AS "kept"
    WHERE "kept"."table_name" = 'sat_address' AND "kept"."reason" = "_r"."reason"
      AND "kept"."content_hash" = LOWER(TO_HEX(MD5(TO_UTF8("_r"."content"))))
  )
)
SELECT CAST("_s"."table_name" AS VARCHAR) AS _vf_new_0, CAST("_s"."reason" AS VARCHAR) AS _vf_new_1,
  CAST("_s"."content" AS VARCHAR) AS _vf_new_2, CAST("_s"."content_hash" AS VARCHAR) AS _vf_new_3,
  CAST("_s"."load_date" AS TIMESTAMP(6)) AS _vf_new_4
FROM "given_rows" AS "_s";

-- Keep the rows that differ from the one before them (only if _vf_batch has rows)
CREATE TABLE "_vf_changes" AS
WITH "winners" AS (
  SELECT "customer_no", "city", "country", "changed_at", _vf_hash, _vf_date FROM "_vf_batch" AS "_f"
  WHERE "_f"._vf_hash IS NOT NULL
    AND NOT EXISTS(SELECT 1 FROM "_vf_duplicated" AS "_d" WHERE "_d"._vf_hash = "_f"._vf_hash)
  UNION ALL
  SELECT "customer_no", "city", "country", "changed_at", _vf_hash, _vf_date
  FROM "_vf_duplicated" AS "_f"
  WHERE _vf_rank = 1
),
"timeline" AS (
  SELECT "customer_hk" AS _vf_hash, "load_date" AS _vf_date, "city", "country", "changed_at",
    "record_source", 0 AS _vf_origin,
    ROW_NUMBER() OVER (
      PARTITION BY "customer_hk", "load_date" ORDER BY "city", "country", "changed_at") AS _vf_place
  FROM "_vf_stored"
  UNION ALL
  SELECT "_f"._vf_hash, "_f"._vf_date, "_f"."city", "_f"."country",
    CAST("_f"."changed_at" AS TIMESTAMP(6)) AS "changed_at",
    CAST('shop.addresses' AS VARCHAR) AS "record_source", 2 AS _vf_origin, 1 AS _vf_place
  FROM "winners" AS "_f"
),
"compared" AS (
  SELECT "_e".*,
    MAX(CASE WHEN _vf_origin = 0 THEN _vf_date END) OVER (
      PARTITION BY _vf_hash) AS _vf_stored_up_to,
    LAG(_vf_date) OVER w1 AS _vf_previous_date,
    "city" IS DISTINCT FROM LAG("city") OVER w1 OR "country" IS DISTINCT FROM LAG("country") OVER w1
      OR "changed_at" IS DISTINCT FROM LAG("changed_at") OVER w1 AS _vf_differs
  FROM "timeline" AS "_e"
  WINDOW w1 AS (PARTITION BY _vf_hash ORDER BY _vf_date, _vf_origin, _vf_place)
)
SELECT * FROM "compared" AS "_e"
WHERE _vf_origin = 2 AND (_vf_previous_date IS NULL OR _vf_differs);

-- Refuse late rows; a row here fails the load (this and the next 1 only if _vf_changes has rows)
WITH "faults" AS (
  SELECT "_c"._vf_hash AS "customer_hk", "_c"._vf_date AS "dated",
    "_c"._vf_stored_up_to AS "stored up to"
  FROM "_vf_changes" AS "_c"
  WHERE "_c"._vf_date <= "_c"._vf_stored_up_to
    AND NOT EXISTS(
      SELECT 1 FROM "_vf_stored" AS "_s"
      WHERE "_s"."customer_hk" = "_c"._vf_hash AND "_s"."load_date" = "_c"._vf_stored_up_to
        AND "_s"."city" IS NOT DISTINCT FROM "_c"."city"
        AND "_s"."country" IS NOT DISTINCT FROM "_c"."country"
        AND "_s"."changed_at" IS NOT DISTINCT FROM "_c"."changed_at"
    )
)
SELECT * FROM "faults" LIMIT 5;

-- Add the changed rows
CREATE TABLE "_vf_add_10" AS
WITH "given_rows" AS (
  SELECT "_c"._vf_hash AS "customer_hk", "_c"._vf_date AS "load_date", "_c"."city", "_c"."country",
    "_c"."changed_at", "_c"."record_source"
  FROM "_vf_changes" AS "_c"
  WHERE _vf_stored_up_to IS NULL OR _vf_date > _vf_stored_up_to
)
SELECT CAST("_s"."customer_hk" AS VARCHAR) AS _vf_new_0, CAST("_s"."city" AS VARCHAR) AS _vf_new_1,
  CAST("_s"."country" AS VARCHAR) AS _vf_new_2,
  CAST("_s"."changed_at" AS TIMESTAMP(6)) AS _vf_new_3,
  CAST("_s"."record_source" AS VARCHAR) AS _vf_new_4,
  CAST("_s"."load_date" AS TIMESTAMP(6)) AS _vf_new_5
FROM "given_rows" AS "_s";

-- Count the rows read
SELECT COUNT(*) FROM "main"."feed_addresses" AS "_f";

-- Write to main.vaultflow_rejects
INSERT INTO "main"."vaultflow_rejects" (
  "table_name", "reason", "content", "content_hash", "load_date")
SELECT "table_name", "reason", "content", "content_hash", "load_date"
FROM "main"."vaultflow_rejects"
WHERE FALSE
UNION ALL
SELECT _vf_new_0 AS "table_name", _vf_new_1 AS "reason", _vf_new_2 AS "content",
  _vf_new_3 AS "content_hash", _vf_new_4 AS "load_date"
FROM "_vf_add_7";

-- Write to main.sat_address
INSERT INTO "main"."sat_address" (
  "customer_hk", "city", "country", "changed_at", "record_source", "load_date")
SELECT "customer_hk", "city", "country", "changed_at", "record_source", "load_date"
FROM "main"."sat_address"
WHERE FALSE
UNION ALL
SELECT _vf_new_0 AS "customer_hk", _vf_new_1 AS "city", _vf_new_2 AS "country",
  _vf_new_3 AS "changed_at", _vf_new_4 AS "record_source", _vf_new_5 AS "load_date"
FROM "_vf_add_10";

-- satellite sat_order, declared at shop/models/shop.hdv:221
-- Trino has no temporary tables, and commits each statement. So each _vf_ table is made under a
-- name of its own, which starts with vaultflow_work_, and is dropped at the end. A table named "vf
-- ..." is the stored one with the changes so far. A query is sent behind a WITH clause that defines
-- these names. The last statements write the stored tables, and leave out the _vf_ tables that were
-- skipped or are empty.

-- Hash the rows of feed 'orders' that differ from their key's current row
CREATE TABLE "_vf_differing" AS
WITH "last_changes" AS (
  SELECT "order_hk" AS _vf_hash, MAX("load_date") AS _vf_date
  FROM "vf main.sat_order" AS "sat_order"
  WHERE "load_date" > (SELECT MIN("load_date") FROM "vf main.sat_order" AS "sat_order")
  GROUP BY "order_hk"
),
"current_rows" AS (
  SELECT "_s"."order_hk" AS _vf_hash, "_s"."ordered_at", "_s"."status"
  FROM "vf main.sat_order" AS "_s"
  LEFT JOIN "last_changes" AS "_n" ON "_s"."order_hk" = "_n"._vf_hash
  WHERE "_s"."load_date" >= COALESCE("_n"._vf_date, "_s"."load_date")
),
"current_by_key" AS (
  SELECT "_p"."order_no" AS _vf_key_1, "_c"."ordered_at", "_c"."status"
  FROM "main"."hub_order" AS "_p"
  JOIN "current_rows" AS "_c" ON "_p"."order_hk" = "_c"._vf_hash
  WHERE "_p"."order_hk" NOT IN (CAST('00000000000000000000000000000000' AS VARCHAR))
)
SELECT "_f"."order_no", "_f"."ordered_at", "_f"."status",
  CAST('2025-02-28 23:00:00' AS TIMESTAMP(6)) AS _vf_date,
  LOWER(TO_HEX(MD5(TO_UTF8(CASE
    WHEN REGEXP_LIKE("_f"."order_no", '\A[!-~]([ -~]*[!-~])?\z') THEN UPPER("_f"."order_no")
    WHEN "_f"."order_no" <> ''
      THEN NULLIF(UPPER(REGEXP_REPLACE(REGEXP_REPLACE(
        "_f"."order_no", '\A[\x00-\x20]+|[\x00-\x20]+\z'),
        '([ßŉǰΐΰևẖẗẘẙẚὐὒὔὖᾀᾁᾂᾃᾄᾅᾆᾇᾈᾉᾊᾋᾌᾍᾎᾏᾐᾑᾒᾓᾔᾕᾖᾗᾘᾙᾚᾛᾜᾝᾞᾟᾠᾡᾢᾣᾤᾥᾦᾧᾨᾩᾪᾫᾬᾭᾮᾯᾲᾳᾴᾶᾷᾼῂῃῄῆῇῌῒΐῖῗῢΰῤῦῧῲῳῴῶῷῼﬀﬁﬂﬃﬄﬅﬆﬓﬔﬕﬖﬗ])',
        _vf_groups -> SPLIT_PART('SS ʼN J̌ Ϊ́ Ϋ́ ԵՒ H̱ T̈ W̊ Y̊ Aʾ Υ̓ Υ̓̀ Υ̓́ Υ̓͂ ἈΙ ἉΙ ἊΙ ἋΙ ἌΙ ἍΙ ἎΙ ἏΙ ἈΙ ἉΙ ἊΙ ἋΙ ἌΙ ἍΙ ἎΙ ἏΙ ἨΙ ἩΙ ἪΙ ἫΙ ἬΙ ἭΙ ἮΙ ἯΙ ἨΙ ἩΙ ἪΙ ἫΙ ἬΙ ἭΙ ἮΙ ἯΙ ὨΙ ὩΙ ὪΙ ὫΙ ὬΙ ὭΙ ὮΙ ὯΙ ὨΙ ὩΙ ὪΙ ὫΙ ὬΙ ὭΙ ὮΙ ὯΙ ᾺΙ ΑΙ ΆΙ Α͂ Α͂Ι ΑΙ ῊΙ ΗΙ ΉΙ Η͂ Η͂Ι ΗΙ Ϊ̀ Ϊ́ Ι͂ Ϊ͂ Ϋ̀ Ϋ́ Ρ̓ Υ͂ Ϋ͂ ῺΙ ΩΙ ΏΙ Ω͂ Ω͂Ι ΩΙ FF FI FL FFI FFL ST ST ՄՆ ՄԵ ՄԻ ՎՆ ՄԽ',
          ' ',
          STRPOS('ßŉǰΐΰևẖẗẘẙẚὐὒὔὖᾀᾁᾂᾃᾄᾅᾆᾇᾈᾉᾊᾋᾌᾍᾎᾏᾐᾑᾒᾓᾔᾕᾖᾗᾘᾙᾚᾛᾜᾝᾞᾟᾠᾡᾢᾣᾤᾥᾦᾧᾨᾩᾪᾫᾬᾭᾮᾯᾲᾳᾴᾶᾷᾼῂῃῄῆῇῌῒΐῖῗῢΰῤῦῧῲῳῴῶῷῼﬀﬁﬂﬃﬄﬅﬆﬓﬔﬕﬖﬗ',
            ELEMENT_AT(_vf_groups, 1))))),
        '')
  END)))) AS _vf_hash
FROM "main"."feed_orders" AS "_f"
WHERE NOT EXISTS(
  SELECT 1 FROM "current_by_key" AS "_k"
  WHERE "_f"."order_no" = "_k"._vf_key_1
    AND CAST("_f"."ordered_at" AS TIMESTAMP(6)) IS NOT DISTINCT FROM "_k"."ordered_at"
    AND "_f"."status" IS NOT DISTINCT FROM "_k"."status"
);

-- Fetch the stored rows of those keys (this and the next 1 only if _vf_differing has rows)
CREATE TABLE "_vf_stored" AS
SELECT "order_hk", "load_date", "ordered_at", "status", "record_source"
FROM "vf main.sat_order" AS "_s"
WHERE "_s"."order_hk" IN (SELECT _vf_hash FROM "_vf_differing");

-- Add those keys' unchanged rows, which compete with the changed ones
CREATE TABLE "_vf_batch" AS
WITH "last_changes" AS (
  SELECT "order_hk" AS _vf_hash, MAX("load_date") AS _vf_date FROM "_vf_stored"
  WHERE "load_date" > (SELECT MIN("load_date") FROM "_vf_stored")
  GROUP BY "order_hk"
),
"current_rows" AS (
  SELECT "_s"."order_hk" AS _vf_hash, "_s"."ordered_at", "_s"."status" FROM "_vf_stored" AS "_s"
  LEFT JOIN "last_changes" AS "_n" ON "_s"."order_hk" = "_n"._vf_hash
  WHERE "_s"."load_date" >= COALESCE("_n"._vf_date, "_s"."load_date")
),
"current_by_key" AS (
  SELECT DISTINCT "_p"."order_no" AS _vf_key_1, "_c"._vf_hash, "_c"."ordered_at", "_c"."status"
  FROM "main"."hub_order" AS "_p"
  JOIN "current_rows" AS "_c" ON "_p"."order_hk" = "_c"._vf_hash
  WHERE "_p"."order_hk" NOT IN (CAST('00000000000000000000000000000000' AS VARCHAR))
)
SELECT "order_no", "ordered_at", "status", _vf_date, _vf_hash FROM "_vf_differing"
UNION ALL
SELECT "_f"."order_no", "_f"."ordered_at", "_f"."status",
  CAST('2025-02-28 23:00:00' AS TIMESTAMP(6)) AS _vf_date, "_k"._vf_hash
FROM "main"."feed_orders" AS "_f"
JOIN "current_by_key" AS "_k"
  ON "_f"."order_no" = "_k"._vf_key_1
    AND CAST("_f"."ordered_at" AS TIMESTAMP(6)) IS NOT DISTINCT FROM "_k"."ordered_at"
    AND "_f"."status" IS NOT DISTINCT FROM "_k"."status";

-- Rank the rows of the keys that have several (only if _vf_batch has rows)
CREATE TABLE "_vf_duplicated" AS
WITH "compared" AS (SELECT "_f"._vf_hash AS _vf_fingerprint FROM "_vf_batch" AS "_f"),
"duplicated_keys" AS (
  SELECT _vf_fingerprint FROM "compared" AS "_v" GROUP BY _vf_fingerprint HAVING COUNT(*) > 1
),
"ranked_rows" AS (
  SELECT "_f".*,
    ROW_NUMBER() OVER (
      PARTITION BY "_f"._vf_hash
      ORDER BY "_f"."ordered_at" DESC, "_f"."status" DESC, "_f"."order_no" DESC) AS _vf_rank,
    TRUE AS _vf_is_newest
  FROM "_vf_batch" AS "_f"
  WHERE "_f"._vf_hash IS NOT NULL
    AND "_f"._vf_hash IN (SELECT _vf_fingerprint FROM "duplicated_keys" AS "_d")
),
"beside_winner" AS (
  SELECT "_f".*,
    "_f"."ordered_at" IS DISTINCT FROM FIRST_VALUE("_f"."ordered_at") OVER w1
      OR "_f"."status"
        IS DISTINCT FROM FIRST_VALUE("_f"."status") OVER w1 AS _vf_differs_from_winner
  FROM "ranked_rows" AS "_f"
  WINDOW w1 AS (PARTITION BY "_f"._vf_hash ORDER BY _vf_rank)
)
SELECT "_f".*,
  MAX(CASE WHEN _vf_is_newest AND _vf_differs_from_winner THEN 1 ELSE 0 END) OVER (
    PARTITION BY "_f"._vf_hash) AS _vf_undecided
FROM "beside_winner" AS "_f";

-- Refuse different rows for one key, if nothing says which is newer; a row here fails the load
-- (only if _vf_duplicated has rows)
WITH "faults" AS (
  SELECT "_f"."order_no", "_f"."ordered_at", "_f"."status" FROM "_vf_duplicated" AS "_f"
  WHERE _vf_undecided = 1 AND _vf_is_newest
)
SELECT * FROM "faults" LIMIT 5;

-- Collect the rejected rows: NULL key (only if _vf_batch has rows)
CREATE TABLE "_vf_rejected" AS
WITH "rejected_rows" AS (
  SELECT "_f"."order_no", "_f"."ordered_at", "_f"."status",
    CAST('NULL key' AS VARCHAR) AS _vf_reason
  FROM "_vf_batch" AS "_f"
  WHERE "_f"._vf_hash IS NULL
)
SELECT _vf_reason AS "reason",
  JSON_FORMAT(CAST(MAP(ARRAY['order_no', 'ordered_at', 'status'],
    ARRAY[CAST("_r"."order_no" AS JSON),
      CAST(CASE
        WHEN STRPOS(CAST(CAST("_r"."ordered_at" AS TIMESTAMP(6)) AS VARCHAR), '.') > 0
          THEN RTRIM(RTRIM(CAST(CAST("_r"."ordered_at" AS TIMESTAMP(6)) AS VARCHAR), '0'), '.')
        ELSE CAST(CAST("_r"."ordered_at" AS TIMESTAMP(6)) AS VARCHAR)
      END AS JSON),
      CAST("_r"."status" AS JSON)]) AS JSON)) AS "content"
FROM "rejected_rows" AS "_r";

-- Store the rejects that are not stored yet (only if _vf_rejected has rows)
CREATE TABLE "_vf_add_7" AS
WITH "given_rows" AS (
  SELECT DISTINCT 'sat_order' AS "table_name", "_r"."reason", "_r"."content",
    LOWER(TO_HEX(MD5(TO_UTF8("_r"."content")))) AS "content_hash",
    CAST('2025-02-28 23:00:00' AS TIMESTAMP(6)) AS "load_date"
  FROM "_vf_rejected" AS "_r"
  WHERE NOT EXISTS(
    SELECT 1 FROM "vf main.vaultflow_rejects" AS "kept"
    WHERE "kept"."table_name" = 'sat_order' AND "kept"."reason" = "_r"."reason"
      AND "kept"."content_hash" = LOWER(TO_HEX(MD5(TO_UTF8("_r"."content"))))
  )
)
SELECT CAST("_s"."table_name" AS VARCHAR) AS _vf_new_0, CAST("_s"."reason" AS VARCHAR) AS _vf_new_1,
  CAST("_s"."content" AS VARCHAR) AS _vf_new_2, CAST("_s"."content_hash" AS VARCHAR) AS _vf_new_3,
  CAST("_s"."load_date" AS TIMESTAMP(6)) AS _vf_new_4
FROM "given_rows" AS "_s";

-- Keep the rows that differ from the one before them (only if _vf_batch has rows)
CREATE TABLE "_vf_changes" AS
WITH "winners" AS (
  SELECT "order_no", "ordered_at", "status", _vf_hash, _vf_date FROM "_vf_batch" AS "_f"
  WHERE "_f"._vf_hash IS NOT NULL
    AND NOT EXISTS(SELECT 1 FROM "_vf_duplicated" AS "_d" WHERE "_d"._vf_hash = "_f"._vf_hash)
  UNION ALL
  SELECT "order_no", "ordered_at", "status", _vf_hash, _vf_date FROM "_vf_duplicated" AS "_f"
  WHERE _vf_rank = 1
),
"timeline" AS (
  SELECT "order_hk" AS _vf_hash, "load_date" AS _vf_date, "ordered_at", "status", "record_source",
    0 AS _vf_origin,
    ROW_NUMBER() OVER (
      PARTITION BY "order_hk", "load_date" ORDER BY "ordered_at", "status") AS _vf_place
  FROM "_vf_stored"
  UNION ALL
  SELECT "_f"._vf_hash, "_f"._vf_date, CAST("_f"."ordered_at" AS TIMESTAMP(6)) AS "ordered_at",
    "_f"."status", CAST('shop.orders' AS VARCHAR) AS "record_source", 2 AS _vf_origin,
    1 AS _vf_place
  FROM "winners" AS "_f"
),
"compared" AS (
  SELECT "_e".*,
    MAX(CASE WHEN _vf_origin = 0 THEN _vf_date END) OVER (
      PARTITION BY _vf_hash) AS _vf_stored_up_to,
    LAG(_vf_date) OVER w1 AS _vf_previous_date,
    "ordered_at" IS DISTINCT FROM LAG("ordered_at") OVER w1
      OR "status" IS DISTINCT FROM LAG("status") OVER w1 AS _vf_differs
  FROM "timeline" AS "_e"
  WINDOW w1 AS (PARTITION BY _vf_hash ORDER BY _vf_date, _vf_origin, _vf_place)
)
SELECT * FROM "compared" AS "_e"
WHERE _vf_origin = 2 AND (_vf_previous_date IS NULL OR _vf_differs);

-- Refuse late rows; a row here fails the load (this and the next 1 only if _vf_changes has rows)
WITH "faults" AS (
  SELECT "_c"._vf_hash AS "order_hk", "_c"._vf_date AS "dated",
    "_c"._vf_stored_up_to AS "stored up to"
  FROM "_vf_changes" AS "_c"
  WHERE "_c"._vf_date <= "_c"._vf_stored_up_to
    AND NOT EXISTS(
      SELECT 1 FROM "_vf_stored" AS "_s"
      WHERE "_s"."order_hk" = "_c"._vf_hash AND "_s"."load_date" = "_c"._vf_stored_up_to
        AND "_s"."ordered_at" IS NOT DISTINCT FROM "_c"."ordered_at"
        AND "_s"."status" IS NOT DISTINCT FROM "_c"."status"
    )
)
SELECT * FROM "faults" LIMIT 5;

-- Add the changed rows
CREATE TABLE "_vf_add_10" AS
WITH "given_rows" AS (
  SELECT "_c"._vf_hash AS "order_hk", "_c"._vf_date AS "load_date", "_c"."ordered_at",
    "_c"."status", "_c"."record_source"
  FROM "_vf_changes" AS "_c"
  WHERE _vf_stored_up_to IS NULL OR _vf_date > _vf_stored_up_to
)
SELECT CAST("_s"."order_hk" AS VARCHAR) AS _vf_new_0,
  CAST("_s"."ordered_at" AS TIMESTAMP(6)) AS _vf_new_1, CAST("_s"."status" AS VARCHAR) AS _vf_new_2,
  CAST("_s"."record_source" AS VARCHAR) AS _vf_new_3,
  CAST("_s"."load_date" AS TIMESTAMP(6)) AS _vf_new_4
FROM "given_rows" AS "_s";

-- Count the rows read
SELECT COUNT(*) FROM "main"."feed_orders" AS "_f";

-- Write to main.vaultflow_rejects
INSERT INTO "main"."vaultflow_rejects" (
  "table_name", "reason", "content", "content_hash", "load_date")
SELECT "table_name", "reason", "content", "content_hash", "load_date"
FROM "main"."vaultflow_rejects"
WHERE FALSE
UNION ALL
SELECT _vf_new_0 AS "table_name", _vf_new_1 AS "reason", _vf_new_2 AS "content",
  _vf_new_3 AS "content_hash", _vf_new_4 AS "load_date"
FROM "_vf_add_7";

-- Write to main.sat_order
INSERT INTO "main"."sat_order" ("order_hk", "ordered_at", "status", "record_source", "load_date")
SELECT "order_hk", "ordered_at", "status", "record_source", "load_date" FROM "main"."sat_order"
WHERE FALSE
UNION ALL
SELECT _vf_new_0 AS "order_hk", _vf_new_1 AS "ordered_at", _vf_new_2 AS "status",
  _vf_new_3 AS "record_source", _vf_new_4 AS "load_date"
FROM "_vf_add_10";

-- satellite sat_order_line, declared at shop/models/shop.hdv:241
-- Trino has no temporary tables, and commits each statement. So each _vf_ table is made under a
-- name of its own, which starts with vaultflow_work_, and is dropped at the end. A table named "vf
-- ..." is the stored one with the changes so far. A query is sent behind a WITH clause that defines
-- these names. The last statements write the stored tables, and leave out the _vf_ tables that were
-- skipped or are empty.

-- Hash the rows of feed 'order_lines' that differ from their key's current row
CREATE TABLE "_vf_differing" AS
WITH "last_changes" AS (
  SELECT "order_line_hk" AS _vf_hash, MAX("load_date") AS _vf_date
  FROM "vf main.sat_order_line" AS "sat_order_line"
  WHERE "load_date" > (SELECT MIN("load_date") FROM "vf main.sat_order_line" AS "sat_order_line")
  GROUP BY "order_line_hk"
),
"current_rows" AS (
  SELECT "_s"."order_line_hk" AS _vf_hash, "_s"."quantity", "_s"."unit_price"
  FROM "vf main.sat_order_line" AS "_s"
  LEFT JOIN "last_changes" AS "_n" ON "_s"."order_line_hk" = "_n"._vf_hash
  WHERE "_s"."load_date" >= COALESCE("_n"._vf_date, "_s"."load_date")
),
"current_by_key" AS (
  SELECT h1."order_no" AS _vf_key_1, h2."product_code" AS _vf_key_2, "_p"."line_no" AS _vf_key_3,
    "_c"."quantity", "_c"."unit_price"
  FROM "main"."lnk_order_line" AS "_p"
  JOIN "main"."hub_order" AS h1 ON h1."order_hk" = "_p"."order_hk"
  JOIN "main"."hub_product" AS h2 ON h2."product_hk" = "_p"."product_hk"
  JOIN "current_rows" AS "_c" ON "_p"."order_line_hk" = "_c"._vf_hash
  WHERE h1."order_hk" NOT IN (CAST('00000000000000000000000000000000' AS VARCHAR))
    AND h2."product_hk" NOT IN (CAST('00000000000000000000000000000000' AS VARCHAR))
),
"hashed_rows" AS (
  SELECT "_f"."order_no", "_f"."product_code", "_f"."line_no", "_f"."quantity", "_f"."unit_price",
    CAST('2025-02-28 23:00:00' AS TIMESTAMP(6)) AS _vf_date,
    LOWER(TO_HEX(MD5(TO_UTF8(CASE
      WHEN REGEXP_LIKE("_f"."order_no", '\A[!-~]([ -~]*[!-~])?\z') THEN UPPER("_f"."order_no")
      WHEN "_f"."order_no" <> ''
        THEN NULLIF(UPPER(REGEXP_REPLACE(REGEXP_REPLACE(
          "_f"."order_no", '\A[\x00-\x20]+|[\x00-\x20]+\z'),
          '([ßŉǰΐΰևẖẗẘẙẚὐὒὔὖᾀᾁᾂᾃᾄᾅᾆᾇᾈᾉᾊᾋᾌᾍᾎᾏᾐᾑᾒᾓᾔᾕᾖᾗᾘᾙᾚᾛᾜᾝᾞᾟᾠᾡᾢᾣᾤᾥᾦᾧᾨᾩᾪᾫᾬᾭᾮᾯᾲᾳᾴᾶᾷᾼῂῃῄῆῇῌῒΐῖῗῢΰῤῦῧῲῳῴῶῷῼﬀﬁﬂﬃﬄﬅﬆﬓﬔﬕﬖﬗ])',
          _vf_groups -> SPLIT_PART('SS ʼN J̌ Ϊ́ Ϋ́ ԵՒ H̱ T̈ W̊ Y̊ Aʾ Υ̓ Υ̓̀ Υ̓́ Υ̓͂ ἈΙ ἉΙ ἊΙ ἋΙ ἌΙ ἍΙ ἎΙ ἏΙ ἈΙ ἉΙ ἊΙ ἋΙ ἌΙ ἍΙ ἎΙ ἏΙ ἨΙ ἩΙ ἪΙ ἫΙ ἬΙ ἭΙ ἮΙ ἯΙ ἨΙ ἩΙ ἪΙ ἫΙ ἬΙ ἭΙ ἮΙ ἯΙ ὨΙ ὩΙ ὪΙ ὫΙ ὬΙ ὭΙ ὮΙ ὯΙ ὨΙ ὩΙ ὪΙ ὫΙ ὬΙ ὭΙ ὮΙ ὯΙ ᾺΙ ΑΙ ΆΙ Α͂ Α͂Ι ΑΙ ῊΙ ΗΙ ΉΙ Η͂ Η͂Ι ΗΙ Ϊ̀ Ϊ́ Ι͂ Ϊ͂ Ϋ̀ Ϋ́ Ρ̓ Υ͂ Ϋ͂ ῺΙ ΩΙ ΏΙ Ω͂ Ω͂Ι ΩΙ FF FI FL FFI FFL ST ST ՄՆ ՄԵ ՄԻ ՎՆ ՄԽ',
            ' ',
            STRPOS('ßŉǰΐΰևẖẗẘẙẚὐὒὔὖᾀᾁᾂᾃᾄᾅᾆᾇᾈᾉᾊᾋᾌᾍᾎᾏᾐᾑᾒᾓᾔᾕᾖᾗᾘᾙᾚᾛᾜᾝᾞᾟᾠᾡᾢᾣᾤᾥᾦᾧᾨᾩᾪᾫᾬᾭᾮᾯᾲᾳᾴᾶᾷᾼῂῃῄῆῇῌῒΐῖῗῢΰῤῦῧῲῳῴῶῷῼﬀﬁﬂﬃﬄﬅﬆﬓﬔﬕﬖﬗ',
              ELEMENT_AT(_vf_groups, 1))))),
          '')
      ELSE '^^'
    END)))) AS _vf_hub_1,
    CASE
      WHEN CODEPOINT(CAST(CONCAT("_f"."order_no", CHR(0)) AS VARCHAR(1))) > 32 THEN FALSE
      ELSE COALESCE(REGEXP_REPLACE("_f"."order_no", '\A[\x00-\x20]+|[\x00-\x20]+\z'), '') = ''
    END AS _vf_hub_1_keyless,
    LOWER(TO_HEX(MD5(TO_UTF8(CASE
      WHEN REGEXP_LIKE("_f"."product_code", '\A[!-~]([ -~]*[!-~])?\z')
        THEN UPPER("_f"."product_code")
      WHEN "_f"."product_code" <> ''
        THEN NULLIF(UPPER(REGEXP_REPLACE(REGEXP_REPLACE(
          "_f"."product_code", '\A[\x00-\x20]+|[\x00-\x20]+\z'),
          '([ßŉǰΐΰևẖẗẘẙẚὐὒὔὖᾀᾁᾂᾃᾄᾅᾆᾇᾈᾉᾊᾋᾌᾍᾎᾏᾐᾑᾒᾓᾔᾕᾖᾗᾘᾙᾚᾛᾜᾝᾞᾟᾠᾡᾢᾣᾤᾥᾦᾧᾨᾩᾪᾫᾬᾭᾮᾯᾲᾳᾴᾶᾷᾼῂῃῄῆῇῌῒΐῖῗῢΰῤῦῧῲῳῴῶῷῼﬀﬁﬂﬃﬄﬅﬆﬓﬔﬕﬖﬗ])',
          _vf_groups -> SPLIT_PART('SS ʼN J̌ Ϊ́ Ϋ́ ԵՒ H̱ T̈ W̊ Y̊ Aʾ Υ̓ Υ̓̀ Υ̓́ Υ̓͂ ἈΙ ἉΙ ἊΙ ἋΙ ἌΙ ἍΙ ἎΙ ἏΙ ἈΙ ἉΙ ἊΙ ἋΙ ἌΙ ἍΙ ἎΙ ἏΙ ἨΙ ἩΙ ἪΙ ἫΙ ἬΙ ἭΙ ἮΙ ἯΙ ἨΙ ἩΙ ἪΙ ἫΙ ἬΙ ἭΙ ἮΙ ἯΙ ὨΙ ὩΙ ὪΙ ὫΙ ὬΙ ὭΙ ὮΙ ὯΙ ὨΙ ὩΙ ὪΙ ὫΙ ὬΙ ὭΙ ὮΙ ὯΙ ᾺΙ ΑΙ ΆΙ Α͂ Α͂Ι ΑΙ ῊΙ ΗΙ ΉΙ Η͂ Η͂Ι ΗΙ Ϊ̀ Ϊ́ Ι͂ Ϊ͂ Ϋ̀ Ϋ́ Ρ̓ Υ͂ Ϋ͂ ῺΙ ΩΙ ΏΙ Ω͂ Ω͂Ι ΩΙ FF FI FL FFI FFL ST ST ՄՆ ՄԵ ՄԻ ՎՆ ՄԽ',
            ' ',
            STRPOS('ßŉǰΐΰևẖẗẘẙẚὐὒὔὖᾀᾁᾂᾃᾄᾅᾆᾇᾈᾉᾊᾋᾌᾍᾎᾏᾐᾑᾒᾓᾔᾕᾖᾗᾘᾙᾚᾛᾜᾝᾞᾟᾠᾡᾢᾣᾤᾥᾦᾧᾨᾩᾪᾫᾬᾭᾮᾯᾲᾳᾴᾶᾷᾼῂῃῄῆῇῌῒΐῖῗῢΰῤῦῧῲῳῴῶῷῼﬀﬁﬂﬃﬄﬅﬆﬓﬔﬕﬖﬗ',
              ELEMENT_AT(_vf_groups, 1))))),
          '')
      ELSE '^^'
    END)))) AS _vf_hub_2,
    CASE
      WHEN CODEPOINT(CAST(CONCAT("_f"."product_code", CHR(0)) AS VARCHAR(1))) > 32 THEN FALSE
      ELSE COALESCE(REGEXP_REPLACE("_f"."product_code", '\A[\x00-\x20]+|[\x00-\x20]+\z'), '') = ''
    END AS _vf_hub_2_keyless
  FROM "main"."feed_order_lines" AS "_f"
  WHERE NOT EXISTS(
    SELECT 1 FROM "current_by_key" AS "_k"
    WHERE "_f"."order_no" = "_k"._vf_key_1 AND "_f"."product_code" = "_k"._vf_key_2
      AND CAST("_f"."line_no" AS INTEGER) = "_k"._vf_key_3
      AND CAST("_f"."quantity" AS INTEGER) IS NOT DISTINCT FROM "_k"."quantity"
      AND CAST("_f"."unit_price" AS DECIMAL(11,2)) IS NOT DISTINCT FROM "_k"."unit_price"
  )
)
SELECT "_f".*,
  LOWER(TO_HEX(MD5(TO_UTF8(NULLIF(CONCAT_WS('||', COALESCE(UPPER("_f"._vf_hub_1), '^^'),
    COALESCE(UPPER("_f"._vf_hub_2), '^^'), COALESCE(CAST("_f"."line_no" AS VARCHAR), '^^')),
    ''))))) AS _vf_hash
FROM "hashed_rows" AS "_f";

-- Fetch the stored rows of those keys (this and the next 1 only if _vf_differing has rows)
CREATE TABLE "_vf_stored" AS
SELECT "order_line_hk", "load_date", "quantity", "unit_price", "record_source"
FROM "vf main.sat_order_line" AS "_s"
WHERE "_s"."order_line_hk" IN (SELECT _vf_hash FROM "_vf_differing");

-- Add those keys' unchanged rows, which compete with the changed ones
CREATE TABLE "_vf_batch" AS
WITH "last_changes" AS (
  SELECT "order_line_hk" AS _vf_hash, MAX("load_date") AS _vf_date FROM "_vf_stored"
  WHERE "load_date" > (SELECT MIN("load_date") FROM "_vf_stored")
  GROUP BY "order_line_hk"
),
"current_rows" AS (
  SELECT "_s"."order_line_hk" AS _vf_hash, "_s"."quantity", "_s"."unit_price"
  FROM "_vf_stored" AS "_s"
  LEFT JOIN "last_changes" AS "_n" ON "_s"."order_line_hk" = "_n"._vf_hash
  WHERE "_s"."load_date" >= COALESCE("_n"._vf_date, "_s"."load_date")
),
"current_by_key" AS (
  SELECT DISTINCT h1."order_no" AS _vf_key_1, h2."product_code" AS _vf_key_2,
    "_p"."line_no" AS _vf_key_3, "_c"._vf_hash, "_c"."quantity", "_c"."unit_price"
  FROM "main"."lnk_order_line" AS "_p"
  JOIN "main"."hub_order" AS h1 ON h1."order_hk" = "_p"."order_hk"
  JOIN "main"."hub_product" AS h2 ON h2."product_hk" = "_p"."product_hk"
  JOIN "current_rows" AS "_c" ON "_p"."order_line_hk" = "_c"._vf_hash
  WHERE h1."order_hk" NOT IN (CAST('00000000000000000000000000000000' AS VARCHAR))
    AND h2."product_hk" NOT IN (CAST('00000000000000000000000000000000' AS VARCHAR))
)
SELECT "order_no", "product_code", "line_no", "quantity", "unit_price", _vf_date, _vf_hash
FROM "_vf_differing"
UNION ALL
SELECT "_f"."order_no", "_f"."product_code", "_f"."line_no", "_f"."quantity", "_f"."unit_price",
  CAST('2025-02-28 23:00:00' AS TIMESTAMP(6)) AS _vf_date, "_k"._vf_hash
FROM "main"."feed_order_lines" AS "_f"
JOIN "current_by_key" AS "_k"
  ON "_f"."order_no" = "_k"._vf_key_1 AND "_f"."product_code" = "_k"._vf_key_2
    AND CAST("_f"."line_no" AS INTEGER) = "_k"._vf_key_3
    AND CAST("_f"."quantity" AS INTEGER) IS NOT DISTINCT FROM "_k"."quantity"
    AND CAST("_f"."unit_price" AS DECIMAL(11,2)) IS NOT DISTINCT FROM "_k"."unit_price";

-- Rank the rows of the keys that have several (only if _vf_batch has rows)
CREATE TABLE "_vf_duplicated" AS
WITH "compared" AS (SELECT "_f"._vf_hash AS _vf_fingerprint FROM "_vf_batch" AS "_f"),
"duplicated_keys" AS (
  SELECT _vf_fingerprint FROM "compared" AS "_v" GROUP BY _vf_fingerprint HAVING COUNT(*) > 1
),
"ranked_rows" AS (
  SELECT "_f".*,
    ROW_NUMBER() OVER (
      PARTITION BY "_f"._vf_hash
      ORDER BY "_f"."quantity" DESC, "_f"."unit_price" DESC, "_f"."order_no" DESC,
        "_f"."product_code" DESC, "_f"."line_no" DESC) AS _vf_rank,
    TRUE AS _vf_is_newest
  FROM "_vf_batch" AS "_f"
  WHERE "_f"._vf_hash IN (SELECT _vf_fingerprint FROM "duplicated_keys" AS "_d")
),
"beside_winner" AS (
  SELECT "_f".*,
    "_f"."quantity" IS DISTINCT FROM FIRST_VALUE("_f"."quantity") OVER w1
      OR "_f"."unit_price"
        IS DISTINCT FROM FIRST_VALUE("_f"."unit_price") OVER w1 AS _vf_differs_from_winner
  FROM "ranked_rows" AS "_f"
  WINDOW w1 AS (PARTITION BY "_f"._vf_hash ORDER BY _vf_rank)
)
SELECT "_f".*,
  MAX(CASE WHEN _vf_is_newest AND _vf_differs_from_winner THEN 1 ELSE 0 END) OVER (
    PARTITION BY "_f"._vf_hash) AS _vf_undecided
FROM "beside_winner" AS "_f";

-- Refuse different rows for one key, if nothing says which is newer; a row here fails the load
-- (only if _vf_duplicated has rows)
WITH "faults" AS (
  SELECT "_f"."order_no", "_f"."product_code", "_f"."line_no", "_f"."quantity", "_f"."unit_price"
  FROM "_vf_duplicated" AS "_f"
  WHERE _vf_undecided = 1 AND _vf_is_newest
)
SELECT * FROM "faults" LIMIT 5;

-- Keep the rows that differ from the one before them (only if _vf_batch has rows)
CREATE TABLE "_vf_changes" AS
WITH "winners" AS (
  SELECT "order_no", "product_code", "line_no", "quantity", "unit_price", _vf_hash, _vf_date
  FROM "_vf_batch" AS "_f"
  WHERE NOT EXISTS(SELECT 1 FROM "_vf_duplicated" AS "_d" WHERE "_d"._vf_hash = "_f"._vf_hash)
  UNION ALL
  SELECT "order_no", "product_code", "line_no", "quantity", "unit_price", _vf_hash, _vf_date
  FROM "_vf_duplicated" AS "_f"
  WHERE _vf_rank = 1
),
"timeline" AS (
  SELECT "order_line_hk" AS _vf_hash, "load_date" AS _vf_date, "quantity", "unit_price",
    "record_source", 0 AS _vf_origin,
    ROW_NUMBER() OVER (
      PARTITION BY "order_line_hk", "load_date" ORDER BY "quantity", "unit_price") AS _vf_place
  FROM "_vf_stored"
  UNION ALL
  SELECT "_f"._vf_hash, "_f"._vf_date, CAST("_f"."quantity" AS INTEGER) AS "quantity",
    CAST("_f"."unit_price" AS DECIMAL(11,2)) AS "unit_price",
    CAST('shop.order_lines' AS VARCHAR) AS "record_source", 2 AS _vf_origin, 1 AS _vf_place
  FROM "winners" AS "_f"
),
"compared" AS (
  SELECT "_e".*,
    MAX(CASE WHEN _vf_origin = 0 THEN _vf_date END) OVER (
      PARTITION BY _vf_hash) AS _vf_stored_up_to,
    LAG(_vf_date) OVER w1 AS _vf_previous_date,
    "quantity" IS DISTINCT FROM LAG("quantity") OVER w1
      OR "unit_price" IS DISTINCT FROM LAG("unit_price") OVER w1 AS _vf_differs
  FROM "timeline" AS "_e"
  WINDOW w1 AS (PARTITION BY _vf_hash ORDER BY _vf_date, _vf_origin, _vf_place)
)
SELECT * FROM "compared" AS "_e"
WHERE _vf_origin = 2 AND (_vf_previous_date IS NULL OR _vf_differs);

-- Refuse late rows; a row here fails the load (this and the next 1 only if _vf_changes has rows)
WITH "faults" AS (
  SELECT "_c"._vf_hash AS "order_line_hk", "_c"._vf_date AS "dated",
    "_c"._vf_stored_up_to AS "stored up to"
  FROM "_vf_changes" AS "_c"
  WHERE "_c"._vf_date <= "_c"._vf_stored_up_to
    AND NOT EXISTS(
      SELECT 1 FROM "_vf_stored" AS "_s"
      WHERE "_s"."order_line_hk" = "_c"._vf_hash AND "_s"."load_date" = "_c"._vf_stored_up_to
        AND "_s"."quantity" IS NOT DISTINCT FROM "_c"."quantity"
        AND "_s"."unit_price" IS NOT DISTINCT FROM "_c"."unit_price"
    )
)
SELECT * FROM "faults" LIMIT 5;

-- Add the changed rows
CREATE TABLE "_vf_add_8" AS
WITH "given_rows" AS (
  SELECT "_c"._vf_hash AS "order_line_hk", "_c"._vf_date AS "load_date", "_c"."quantity",
    "_c"."unit_price", "_c"."record_source"
  FROM "_vf_changes" AS "_c"
  WHERE _vf_stored_up_to IS NULL OR _vf_date > _vf_stored_up_to
)
SELECT CAST("_s"."order_line_hk" AS VARCHAR) AS _vf_new_0,
  CAST("_s"."quantity" AS INTEGER) AS _vf_new_1,
  CAST("_s"."unit_price" AS DECIMAL(11,2)) AS _vf_new_2,
  CAST("_s"."record_source" AS VARCHAR) AS _vf_new_3,
  CAST("_s"."load_date" AS TIMESTAMP(6)) AS _vf_new_4
FROM "given_rows" AS "_s";

-- Count the rows read
SELECT COUNT(*) FROM "main"."feed_order_lines" AS "_f";

-- Write to main.sat_order_line
INSERT INTO "main"."sat_order_line" (
  "order_line_hk", "quantity", "unit_price", "record_source", "load_date")
SELECT "order_line_hk", "quantity", "unit_price", "record_source", "load_date"
FROM "main"."sat_order_line"
WHERE FALSE
UNION ALL
SELECT _vf_new_0 AS "order_line_hk", _vf_new_1 AS "quantity", _vf_new_2 AS "unit_price",
  _vf_new_3 AS "record_source", _vf_new_4 AS "load_date"
FROM "_vf_add_8";

-- satellite sat_product, declared at shop/models/shop.hdv:264
-- Trino has no temporary tables, and commits each statement. So each _vf_ table is made under a
-- name of its own, which starts with vaultflow_work_, and is dropped at the end. A table named "vf
-- ..." is the stored one with the changes so far. A query is sent behind a WITH clause that defines
-- these names. The last statements write the stored tables, and leave out the _vf_ tables that were
-- skipped or are empty.

-- Hash the rows of feed 'products' that differ from their key's current row
CREATE TABLE "_vf_differing" AS
WITH "last_changes" AS (
  SELECT "product_hk" AS _vf_hash, MAX("load_date") AS _vf_date
  FROM "vf main.sat_product" AS "sat_product"
  WHERE "load_date" > (SELECT MIN("load_date") FROM "vf main.sat_product" AS "sat_product")
  GROUP BY "product_hk"
),
"current_rows" AS (
  SELECT "_s"."product_hk" AS _vf_hash, "_s"."product_name", "_s"."category", "_s"."list_price"
  FROM "vf main.sat_product" AS "_s"
  LEFT JOIN "last_changes" AS "_n" ON "_s"."product_hk" = "_n"._vf_hash
  WHERE "_s"."load_date" >= COALESCE("_n"._vf_date, "_s"."load_date")
),
"current_by_key" AS (
  SELECT "_p"."product_code" AS _vf_key_1, "_c"."product_name", "_c"."category", "_c"."list_price"
  FROM "main"."hub_product" AS "_p"
  JOIN "current_rows" AS "_c" ON "_p"."product_hk" = "_c"._vf_hash
  WHERE "_p"."product_hk" NOT IN (CAST('00000000000000000000000000000000' AS VARCHAR))
)
SELECT "_f"."product_code", "_f"."product_name", "_f"."category", "_f"."list_price",
  "_f"._vf_file_order, CAST('2025-02-28 23:00:00' AS TIMESTAMP(6)) AS _vf_date,
  LOWER(TO_HEX(MD5(TO_UTF8(CASE
    WHEN REGEXP_LIKE("_f"."product_code", '\A[!-~]([ -~]*[!-~])?\z') THEN UPPER("_f"."product_code")
    WHEN "_f"."product_code" <> ''
      THEN NULLIF(UPPER(REGEXP_REPLACE(REGEXP_REPLACE(
        "_f"."product_code", '\A[\x00-\x20]+|[\x00-\x20]+\z'),
        '([ßŉǰΐΰևẖẗẘẙẚὐὒὔὖᾀᾁᾂᾃᾄᾅᾆᾇᾈᾉᾊᾋᾌᾍᾎᾏᾐᾑᾒᾓᾔᾕᾖᾗᾘᾙᾚᾛᾜᾝᾞᾟᾠᾡᾢᾣᾤᾥᾦᾧᾨᾩᾪᾫᾬᾭᾮᾯᾲᾳᾴᾶᾷᾼῂῃῄῆῇῌῒΐῖῗῢΰῤῦῧῲῳῴῶῷῼﬀﬁﬂﬃﬄﬅﬆﬓﬔﬕﬖﬗ])',
        _vf_groups -> SPLIT_PART('SS ʼN J̌ Ϊ́ Ϋ́ ԵՒ H̱ T̈ W̊ Y̊ Aʾ Υ̓ Υ̓̀ Υ̓́ Υ̓͂ ἈΙ ἉΙ ἊΙ ἋΙ ἌΙ ἍΙ ἎΙ ἏΙ ἈΙ ἉΙ ἊΙ ἋΙ ἌΙ ἍΙ ἎΙ ἏΙ ἨΙ ἩΙ ἪΙ ἫΙ ἬΙ ἭΙ ἮΙ ἯΙ ἨΙ ἩΙ ἪΙ ἫΙ ἬΙ ἭΙ ἮΙ ἯΙ ὨΙ ὩΙ ὪΙ ὫΙ ὬΙ ὭΙ ὮΙ ὯΙ ὨΙ ὩΙ ὪΙ ὫΙ ὬΙ ὭΙ ὮΙ ὯΙ ᾺΙ ΑΙ ΆΙ Α͂ Α͂Ι ΑΙ ῊΙ ΗΙ ΉΙ Η͂ Η͂Ι ΗΙ Ϊ̀ Ϊ́ Ι͂ Ϊ͂ Ϋ̀ Ϋ́ Ρ̓ Υ͂ Ϋ͂ ῺΙ ΩΙ ΏΙ Ω͂ Ω͂Ι ΩΙ FF FI FL FFI FFL ST ST ՄՆ ՄԵ ՄԻ ՎՆ ՄԽ',
          ' ',
          STRPOS('ßŉǰΐΰևẖẗẘẙẚὐὒὔὖᾀᾁᾂᾃᾄᾅᾆᾇᾈᾉᾊᾋᾌᾍᾎᾏᾐᾑᾒᾓᾔᾕᾖᾗᾘᾙᾚᾛᾜᾝᾞᾟᾠᾡᾢᾣᾤᾥᾦᾧᾨᾩᾪᾫᾬᾭᾮᾯᾲᾳᾴᾶᾷᾼῂῃῄῆῇῌῒΐῖῗῢΰῤῦῧῲῳῴῶῷῼﬀﬁﬂﬃﬄﬅﬆﬓﬔﬕﬖﬗ',
            ELEMENT_AT(_vf_groups, 1))))),
        '')
  END)))) AS _vf_hash
FROM "main"."feed_products" AS "_f"
WHERE NOT EXISTS(
  SELECT 1 FROM "current_by_key" AS "_k"
  WHERE "_f"."product_code" = "_k"._vf_key_1
    AND "_f"."product_name" IS NOT DISTINCT FROM "_k"."product_name"
    AND "_f"."category" IS NOT DISTINCT FROM "_k"."category"
    AND CASE
      WHEN NOT (CAST("_f"."list_price" AS DECIMAL(11,2)) = "_f"."list_price")
        THEN CAST(FAIL('<vaultflow>'
          || ('field ''list_price'' of feed ''products'' holds '''
            || SUBSTR(CAST("_f"."list_price" AS VARCHAR), 1, 200)
            || ''', which does not fit the type decimal(11,2)
Correct the value, or give the model a type that holds it.')
          || '<vaultflow>') AS DECIMAL(11,2))
      ELSE CAST("_f"."list_price" AS DECIMAL(11,2))
    END
      IS NOT DISTINCT FROM "_k"."list_price"
);

-- Fetch the stored rows of those keys (this and the next 1 only if _vf_differing has rows)
CREATE TABLE "_vf_stored" AS
SELECT "product_hk", "load_date", "product_name", "category", "list_price", "record_source"
FROM "vf main.sat_product" AS "_s"
WHERE "_s"."product_hk" IN (SELECT _vf_hash FROM "_vf_differing");

-- Add those keys' unchanged rows, which compete with the changed ones
CREATE TABLE "_vf_batch" AS
WITH "last_changes" AS (
  SELECT "product_hk" AS _vf_hash, MAX("load_date") AS _vf_date FROM "_vf_stored"
  WHERE "load_date" > (SELECT MIN("load_date") FROM "_vf_stored")
  GROUP BY "product_hk"
),
"current_rows" AS (
  SELECT "_s"."product_hk" AS _vf_hash, "_s"."product_name", "_s"."category", "_s"."list_price"
  FROM "_vf_stored" AS "_s"
  LEFT JOIN "last_changes" AS "_n" ON "_s"."product_hk" = "_n"._vf_hash
  WHERE "_s"."load_date" >= COALESCE("_n"._vf_date, "_s"."load_date")
),
"current_by_key" AS (
  SELECT DISTINCT "_p"."product_code" AS _vf_key_1, "_c"._vf_hash, "_c"."product_name",
    "_c"."category", "_c"."list_price"
  FROM "main"."hub_product" AS "_p"
  JOIN "current_rows" AS "_c" ON "_p"."product_hk" = "_c"._vf_hash
  WHERE "_p"."product_hk" NOT IN (CAST('00000000000000000000000000000000' AS VARCHAR))
)
SELECT "product_code", "product_name", "category", "list_price", _vf_file_order, _vf_date, _vf_hash
FROM "_vf_differing"
UNION ALL
SELECT "_f"."product_code", "_f"."product_name", "_f"."category", "_f"."list_price",
  "_f"._vf_file_order, CAST('2025-02-28 23:00:00' AS TIMESTAMP(6)) AS _vf_date, "_k"._vf_hash
FROM "main"."feed_products" AS "_f"
JOIN "current_by_key" AS "_k"
  ON "_f"."product_code" = "_k"._vf_key_1
    AND "_f"."product_name" IS NOT DISTINCT FROM "_k"."product_name"
    AND "_f"."category" IS NOT DISTINCT FROM "_k"."category"
    AND CASE
      WHEN NOT (CAST("_f"."list_price" AS DECIMAL(11,2)) = "_f"."list_price")
        THEN CAST(FAIL('<vaultflow>'
          || ('field ''list_price'' of feed ''products'' holds '''
            || SUBSTR(CAST("_f"."list_price" AS VARCHAR), 1, 200)
            || ''', which does not fit the type decimal(11,2)
Correct the value, or give the model a type that holds it.')
          || '<vaultflow>') AS DECIMAL(11,2))
      ELSE CAST("_f"."list_price" AS DECIMAL(11,2))
    END
      IS NOT DISTINCT FROM "_k"."list_price";

-- Rank the rows of the keys that have several (this and the next 1 only if _vf_batch has rows)
CREATE TABLE "_vf_duplicated" AS
WITH "compared" AS (SELECT "_f"._vf_hash AS _vf_fingerprint FROM "_vf_batch" AS "_f"),
"duplicated_keys" AS (
  SELECT _vf_fingerprint FROM "compared" AS "_v" GROUP BY _vf_fingerprint HAVING COUNT(*) > 1
),
"ranked_rows" AS (
  SELECT "_f".*,
    ROW_NUMBER() OVER (
      PARTITION BY "_f"._vf_hash
      ORDER BY "_f"._vf_file_order DESC, "_f"."product_name" DESC, "_f"."category" DESC,
        "_f"."list_price" DESC, "_f"."product_code" DESC) AS _vf_rank,
    RANK() OVER (PARTITION BY "_f"._vf_hash ORDER BY "_f"._vf_file_order DESC) = 1 AS _vf_is_newest
  FROM "_vf_batch" AS "_f"
  WHERE "_f"._vf_hash IS NOT NULL
    AND "_f"._vf_hash IN (SELECT _vf_fingerprint FROM "duplicated_keys" AS "_d")
),
"beside_winner" AS (
  SELECT "_f".*,
    "_f"."product_name" IS DISTINCT FROM FIRST_VALUE("_f"."product_name") OVER w1
      OR "_f"."category" IS DISTINCT FROM FIRST_VALUE("_f"."category") OVER w1
      OR "_f"."list_price"
        IS DISTINCT FROM FIRST_VALUE("_f"."list_price") OVER w1 AS _vf_differs_from_winner
  FROM "ranked_rows" AS "_f"
  WINDOW w1 AS (PARTITION BY "_f"._vf_hash ORDER BY _vf_rank)
)
SELECT "_f".*,
  MAX(CASE WHEN _vf_is_newest AND _vf_differs_from_winner THEN 1 ELSE 0 END) OVER (
    PARTITION BY "_f"._vf_hash) AS _vf_undecided
FROM "beside_winner" AS "_f";

-- Collect the rejected rows: NULL key, conflicting duplicate
CREATE TABLE "_vf_rejected" AS
WITH "rejected_rows" AS (
  SELECT "_f"."product_code", "_f"."product_name", "_f"."category", "_f"."list_price",
    CAST('NULL key' AS VARCHAR) AS _vf_reason, CAST('rejected' AS VARCHAR) AS _vf_counter
  FROM "_vf_batch" AS "_f"
  WHERE "_f"._vf_hash IS NULL
  UNION ALL
  SELECT "_f"."product_code", "_f"."product_name", "_f"."category", "_f"."list_price",
    CAST('conflicting duplicate' AS VARCHAR) AS _vf_reason,
    CAST('expected rejects' AS VARCHAR) AS _vf_counter
  FROM "_vf_duplicated" AS "_f"
  WHERE _vf_differs_from_winner
)
SELECT _vf_reason AS "reason",
  JSON_FORMAT(CAST(MAP(ARRAY['product_code', 'product_name', 'category', 'list_price'],
    ARRAY[CAST("_r"."product_code" AS JSON), CAST("_r"."product_name" AS JSON),
      CAST("_r"."category" AS JSON), CAST("_r"."list_price" AS JSON)]) AS JSON)) AS "content",
  _vf_counter AS "counter"
FROM "rejected_rows" AS "_r";

-- Count the expected rejects (this and the next 1 only if _vf_rejected has rows)
CREATE TABLE "_vf_rejected_1" AS
SELECT 1 AS _vf_one FROM "_vf_rejected" WHERE "counter" = 'expected rejects';

-- Store the rejects that are not stored yet
CREATE TABLE "_vf_add_7" AS
WITH "given_rows" AS (
  SELECT DISTINCT 'sat_product' AS "table_name", "_r"."reason", "_r"."content",
    LOWER(TO_HEX(MD5(TO_UTF8("_r"."content")))) AS "content_hash",
    CAST('2025-02-28 23:00:00' AS TIMESTAMP(6)) AS "load_date"
  FROM "_vf_rejected" AS "_r"
  WHERE NOT EXISTS(
    SELECT 1 FROM "vf main.vaultflow_rejects" AS "kept"
    WHERE "kept"."table_name" = 'sat_product' AND "kept"."reason" = "_r"."reason"
      AND "kept"."content_hash" = LOWER(TO_HEX(MD5(TO_UTF8("_r"."content"))))
  )
)
SELECT CAST("_s"."table_name" AS VARCHAR) AS _vf_new_0, CAST("_s"."reason" AS VARCHAR) AS _vf_new_1,
  CAST("_s"."content" AS VARCHAR) AS _vf_new_2, CAST("_s"."content_hash" AS VARCHAR) AS _vf_new_3,
  CAST("_s"."load_date" AS TIMESTAMP(6)) AS _vf_new_4
FROM "given_rows" AS "_s";

-- Keep the rows that differ from the one before them (only if _vf_batch has rows)
CREATE TABLE "_vf_changes" AS
WITH "winners" AS (
  SELECT "product_code", "product_name", "category", "list_price", _vf_hash, _vf_date
  FROM "_vf_batch" AS "_f"
  WHERE "_f"._vf_hash IS NOT NULL
    AND NOT EXISTS(SELECT 1 FROM "_vf_duplicated" AS "_d" WHERE "_d"._vf_hash = "_f"._vf_hash)
  UNION ALL
  SELECT "product_code", "product_name", "category", "list_price", _vf_hash, _vf_date
  FROM "_vf_duplicated" AS "_f"
  WHERE _vf_rank = 1
),
"timeline" AS (
  SELECT "product_hk" AS _vf_hash, "load_date" AS _vf_date, "product_name", "category",
    "list_price", "record_source", 0 AS _vf_origin,
    ROW_NUMBER() OVER (
      PARTITION BY "product_hk", "load_date"
      ORDER BY "product_name", "category", "list_price") AS _vf_place
  FROM "_vf_stored"
  UNION ALL
  SELECT "_f"._vf_hash, "_f"._vf_date, "_f"."product_name", "_f"."category",
    CASE
      WHEN NOT (CAST("_f"."list_price" AS DECIMAL(11,2)) = "_f"."list_price")
        THEN CAST(FAIL('<vaultflow>'
          || ('field ''list_price'' of feed ''products'' holds '''
            || SUBSTR(CAST("_f"."list_price" AS VARCHAR), 1, 200)
            || ''', which does not fit the type decimal(11,2)
Correct the value, or give the model a type that holds it.')
          || '<vaultflow>') AS DECIMAL(11,2))
      ELSE CAST("_f"."list_price" AS DECIMAL(11,2))
    END AS "list_price",
    CAST('products.csv' AS VARCHAR) AS "record_source", 2 AS _vf_origin, 1 AS _vf_place
  FROM "winners" AS "_f"
),
"compared" AS (
  SELECT "_e".*,
    MAX(CASE WHEN _vf_origin = 0 THEN _vf_date END) OVER (
      PARTITION BY _vf_hash) AS _vf_stored_up_to,
    LAG(_vf_date) OVER w1 AS _vf_previous_date,
    "product_name" IS DISTINCT FROM LAG("product_name") OVER w1
      OR "category" IS DISTINCT FROM LAG("category") OVER w1
      OR "list_price" IS DISTINCT FROM LAG("list_price") OVER w1 AS _vf_differs
  FROM "timeline" AS "_e"
  WINDOW w1 AS (PARTITION BY _vf_hash ORDER BY _vf_date, _vf_origin, _vf_place)
)
SELECT * FROM "compared" AS "_e"
WHERE _vf_origin = 2 AND (_vf_previous_date IS NULL OR _vf_differs);

-- Refuse late rows; a row here fails the load (this and the next 1 only if _vf_changes has rows)
WITH "faults" AS (
  SELECT "_c"._vf_hash AS "product_hk", "_c"._vf_date AS "dated",
    "_c"._vf_stored_up_to AS "stored up to"
  FROM "_vf_changes" AS "_c"
  WHERE "_c"._vf_date <= "_c"._vf_stored_up_to
    AND NOT EXISTS(
      SELECT 1 FROM "_vf_stored" AS "_s"
      WHERE "_s"."product_hk" = "_c"._vf_hash AND "_s"."load_date" = "_c"._vf_stored_up_to
        AND "_s"."product_name" IS NOT DISTINCT FROM "_c"."product_name"
        AND "_s"."category" IS NOT DISTINCT FROM "_c"."category"
        AND "_s"."list_price" IS NOT DISTINCT FROM "_c"."list_price"
    )
)
SELECT * FROM "faults" LIMIT 5;

-- Add the changed rows
CREATE TABLE "_vf_add_10" AS
WITH "given_rows" AS (
  SELECT "_c"._vf_hash AS "product_hk", "_c"._vf_date AS "load_date", "_c"."product_name",
    "_c"."category", "_c"."list_price", "_c"."record_source"
  FROM "_vf_changes" AS "_c"
  WHERE _vf_stored_up_to IS NULL OR _vf_date > _vf_stored_up_to
)
SELECT CAST("_s"."product_hk" AS VARCHAR) AS _vf_new_0,
  CAST("_s"."product_name" AS VARCHAR) AS _vf_new_1, CAST("_s"."category" AS VARCHAR) AS _vf_new_2,
  CAST("_s"."list_price" AS DECIMAL(11,2)) AS _vf_new_3,
  CAST("_s"."record_source" AS VARCHAR) AS _vf_new_4,
  CAST("_s"."load_date" AS TIMESTAMP(6)) AS _vf_new_5
FROM "given_rows" AS "_s";

-- Count the rows read
SELECT COUNT(*) FROM "main"."feed_products" AS "_f";

-- Write to main.vaultflow_rejects
INSERT INTO "main"."vaultflow_rejects" (
  "table_name", "reason", "content", "content_hash", "load_date")
SELECT "table_name", "reason", "content", "content_hash", "load_date"
FROM "main"."vaultflow_rejects"
WHERE FALSE
UNION ALL
SELECT _vf_new_0 AS "table_name", _vf_new_1 AS "reason", _vf_new_2 AS "content",
  _vf_new_3 AS "content_hash", _vf_new_4 AS "load_date"
FROM "_vf_add_7";

-- Write to main.sat_product
INSERT INTO "main"."sat_product" (
  "product_hk", "product_name", "category", "list_price", "record_source", "load_date")
SELECT "product_hk", "product_name", "category", "list_price", "record_source", "load_date"
FROM "main"."sat_product"
WHERE FALSE
UNION ALL
SELECT _vf_new_0 AS "product_hk", _vf_new_1 AS "product_name", _vf_new_2 AS "category",
  _vf_new_3 AS "list_price", _vf_new_4 AS "record_source", _vf_new_5 AS "load_date"
FROM "_vf_add_10";

-- SCD2 table customer_history, declared at shop/models/shop.hbv:8
-- Trino has no temporary tables, and commits each statement. So each _vf_ table is made under a
-- name of its own, which starts with vaultflow_work_, and is dropped at the end. A table named "vf
-- ..." is the stored one with the changes so far. A query is sent behind a WITH clause that defines
-- these names. The last statements write the stored tables, and leave out the _vf_ tables that were
-- skipped or are empty.

-- Count and checksum the inputs
CREATE TABLE "_vf_input_totals" AS
SELECT CAST('input 1' AS VARCHAR) AS "marker",
  CAST("_i"."load_date" AS TIMESTAMP(6)) IS NOT NULL
    AND CAST("_i"."load_date" AS TIMESTAMP(6)) > CAST(
      '2025-01-31 23:00:00' AS TIMESTAMP(6)) AS "is_new",
  MAX(CAST("_i"."load_date" AS TIMESTAMP(6))) AS "newest",
  CAST(COUNT(*) AS DECIMAL(38,0)) AS "rows",
  CAST(COALESCE(SUM(CAST(FROM_BIG_ENDIAN_64(XXHASH64(TO_UTF8(JSON_FORMAT(CAST(ARRAY[CAST(
    "_i"."customer_hk" AS VARCHAR),
    CAST("_i"."changed_at" AS VARCHAR), CAST("_i"."load_date" AS VARCHAR),
    CAST("_i"."customer_name" AS VARCHAR), CAST("_i"."segment" AS VARCHAR)] AS JSON))))) AS DECIMAL(
      20,0))),
    0) AS DECIMAL(38,0)) AS "checksum"
FROM "main"."sat_customer" AS "_i"
GROUP BY CAST("_i"."load_date" AS TIMESTAMP(6)) IS NOT NULL
  AND CAST("_i"."load_date" AS TIMESTAMP(6)) > CAST('2025-01-31 23:00:00' AS TIMESTAMP(6))
UNION ALL
SELECT CAST('input 2' AS VARCHAR) AS "marker",
  CAST("_i"."load_date" AS TIMESTAMP(6)) IS NOT NULL
    AND CAST("_i"."load_date" AS TIMESTAMP(6)) > CAST(
      '2025-01-31 23:00:00' AS TIMESTAMP(6)) AS "is_new",
  MAX(CAST("_i"."load_date" AS TIMESTAMP(6))) AS "newest",
  CAST(COUNT(*) AS DECIMAL(38,0)) AS "rows",
  CAST(COALESCE(SUM(CAST(FROM_BIG_ENDIAN_64(XXHASH64(TO_UTF8(JSON_FORMAT(CAST(ARRAY[CAST(
    "_i"."customer_hk" AS VARCHAR),
    CAST("_i"."changed_at" AS VARCHAR), CAST("_i"."load_date" AS VARCHAR),
    CAST("_i"."city" AS VARCHAR), CAST("_i"."country" AS VARCHAR)] AS JSON))))) AS DECIMAL(20,0))),
    0) AS DECIMAL(38,0)) AS "checksum"
FROM "main"."sat_address" AS "_i"
GROUP BY CAST("_i"."load_date" AS TIMESTAMP(6)) IS NOT NULL
  AND CAST("_i"."load_date" AS TIMESTAMP(6)) > CAST('2025-01-31 23:00:00' AS TIMESTAMP(6))
UNION ALL
SELECT CAST('input 3' AS VARCHAR) AS "marker",
  CAST("_i"."load_date" AS TIMESTAMP(6)) IS NOT NULL
    AND CAST("_i"."load_date" AS TIMESTAMP(6)) > CAST(
      '2025-01-31 23:00:00' AS TIMESTAMP(6)) AS "is_new",
  MAX(CAST("_i"."load_date" AS TIMESTAMP(6))) AS "newest",
  CAST(COUNT(*) AS DECIMAL(38,0)) AS "rows",
  CAST(COALESCE(SUM(CAST(FROM_BIG_ENDIAN_64(XXHASH64(TO_UTF8(JSON_FORMAT(CAST(ARRAY[CAST(
    "_i"."customer_hk" AS VARCHAR),
    CAST("_i"."load_date" AS VARCHAR), CAST("_i"."customer_no" AS VARCHAR)] AS JSON))))) AS DECIMAL(
      20,0))),
    0) AS DECIMAL(38,0)) AS "checksum"
FROM "main"."hub_customer" AS "_i"
GROUP BY CAST("_i"."load_date" AS TIMESTAMP(6)) IS NOT NULL
  AND CAST("_i"."load_date" AS TIMESTAMP(6)) > CAST('2025-01-31 23:00:00' AS TIMESTAMP(6));

-- Count and checksum the stored rows
CREATE TABLE "_vf_stored_totals" AS
SELECT CAST('target' AS VARCHAR) AS "marker", CAST(NULL AS TIMESTAMP(6)) AS "newest",
  CAST(COUNT(*) AS DECIMAL(38,0)) AS "rows",
  CAST(COALESCE(SUM(CAST(FROM_BIG_ENDIAN_64(XXHASH64(TO_UTF8(JSON_FORMAT(CAST(ARRAY[CAST(
    "customer_hk" AS VARCHAR),
    CAST("customer_no" AS VARCHAR), CAST("customer_name" AS VARCHAR), CAST("segment" AS VARCHAR),
    CAST("city" AS VARCHAR), CAST("country" AS VARCHAR), CAST("record_source" AS VARCHAR),
    CAST("changed_at" AS VARCHAR), CAST("valid_from" AS VARCHAR),
    CAST("valid_to" AS VARCHAR)] AS JSON))))) AS DECIMAL(20,0))),
    0) AS DECIMAL(38,0)) AS "checksum"
FROM "vf main.customer_history" AS "customer_history";

-- Find the markers that the older rows no longer add up to
CREATE TABLE "_vf_stale_markers" AS
WITH "found_less_saved" AS (
  SELECT "marker", "rows", "checksum" FROM "_vf_input_totals"
  WHERE NOT "is_new"
  UNION ALL
  SELECT "marker", "rows", "checksum" FROM "_vf_stored_totals"
  UNION ALL
  SELECT 'input 1', CAST('-50' AS DECIMAL(38,0)), CAST('-1' AS DECIMAL(38,0))
  UNION ALL
  SELECT 'input 2', CAST('-50' AS DECIMAL(38,0)), CAST('-1' AS DECIMAL(38,0))
  UNION ALL
  SELECT 'input 3', CAST('-51' AS DECIMAL(38,0)), CAST('-1' AS DECIMAL(38,0))
  UNION ALL
  SELECT 'target', CAST('-50' AS DECIMAL(38,0)), CAST('-1' AS DECIMAL(38,0))
)
SELECT "marker" FROM "found_less_saved" AS "_m"
GROUP BY "marker" HAVING SUM("rows") <> 0 OR SUM("checksum") <> 0;

-- Find the keys with new rows (this and the next 2 only if _vf_stale_markers is empty)
CREATE TABLE "_vf_changed_keys" AS
WITH "keys_of_new_rows" AS (
  SELECT CASE
    WHEN "_i"."customer_hk" IS NULL
      THEN CAST(FAIL('<vaultflow>'
        || ('satellite ''sat_customer'' has a NULL hash key at the time '
          || COALESCE(CAST(CAST("_i"."changed_at" AS TIMESTAMP(6)) AS VARCHAR), 'NULL')
          || '
Correct the row, or leave it out.')
        || '<vaultflow>') AS VARCHAR)
    ELSE "_i"."customer_hk"
  END AS _vf_key
  FROM "main"."sat_customer" AS "_i"
  WHERE CAST("_i"."load_date" AS TIMESTAMP(6)) IS NOT NULL
    AND CAST("_i"."load_date" AS TIMESTAMP(6)) > CAST('2025-01-31 23:00:00' AS TIMESTAMP(6))
  UNION ALL
  SELECT CASE
    WHEN "_i"."customer_hk" IS NULL
      THEN CAST(FAIL('<vaultflow>'
        || ('satellite ''sat_address'' has a NULL hash key at the time '
          || COALESCE(CAST(CAST("_i"."changed_at" AS TIMESTAMP(6)) AS VARCHAR), 'NULL')
          || '
Correct the row, or leave it out.')
        || '<vaultflow>') AS VARCHAR)
    ELSE "_i"."customer_hk"
  END AS _vf_key
  FROM "main"."sat_address" AS "_i"
  WHERE CAST("_i"."load_date" AS TIMESTAMP(6)) IS NOT NULL
    AND CAST("_i"."load_date" AS TIMESTAMP(6)) > CAST('2025-01-31 23:00:00' AS TIMESTAMP(6))
  UNION ALL
  SELECT "_i"."customer_hk" AS _vf_key FROM "main"."hub_customer" AS "_i"
  WHERE CAST("_i"."load_date" AS TIMESTAMP(6)) IS NOT NULL
    AND CAST("_i"."load_date" AS TIMESTAMP(6)) > CAST('2025-01-31 23:00:00' AS TIMESTAMP(6))
)
SELECT DISTINCT _vf_key FROM "keys_of_new_rows" AS "_k";

-- Find the keys that satellite 'sat_customer' has twice at one time
CREATE TABLE "_vf_tied_keys_1" AS
WITH "compared" AS (
  SELECT "_i"."customer_hk" AS _vf_key, CAST("_i"."changed_at" AS TIMESTAMP(6)) AS _vf_at,
    CAST("_i"."load_date" AS TIMESTAMP(6)) AS _vf_load_date
  FROM "main"."sat_customer" AS "_i"
  WHERE "_i"."customer_hk" IN (SELECT _vf_key FROM "_vf_changed_keys")
)
SELECT _vf_key FROM "compared" AS "_v"
GROUP BY _vf_key, _vf_at, _vf_load_date HAVING COUNT(*) > 1;

-- Find the keys that satellite 'sat_address' has twice at one time
CREATE TABLE "_vf_tied_keys_2" AS
WITH "compared" AS (
  SELECT "_i"."customer_hk" AS _vf_key, CAST("_i"."changed_at" AS TIMESTAMP(6)) AS _vf_at,
    CAST("_i"."load_date" AS TIMESTAMP(6)) AS _vf_load_date
  FROM "main"."sat_address" AS "_i"
  WHERE "_i"."customer_hk" IN (SELECT _vf_key FROM "_vf_changed_keys")
)
SELECT _vf_key FROM "compared" AS "_v"
GROUP BY _vf_key, _vf_at, _vf_load_date HAVING COUNT(*) > 1;

-- Find the keys that satellite 'sat_customer' has twice at one time (this and the next 1 only if
-- _vf_stale_markers has rows)
CREATE TABLE "_vf_tied_keys_1" AS
WITH "compared" AS (
  SELECT "_i"."customer_hk" AS _vf_key, CAST("_i"."changed_at" AS TIMESTAMP(6)) AS _vf_at,
    CAST("_i"."load_date" AS TIMESTAMP(6)) AS _vf_load_date
  FROM "main"."sat_customer" AS "_i"
)
SELECT _vf_key FROM "compared" AS "_v"
GROUP BY _vf_key, _vf_at, _vf_load_date HAVING COUNT(*) > 1;

-- Find the keys that satellite 'sat_address' has twice at one time
CREATE TABLE "_vf_tied_keys_2" AS
WITH "compared" AS (
  SELECT "_i"."customer_hk" AS _vf_key, CAST("_i"."changed_at" AS TIMESTAMP(6)) AS _vf_at,
    CAST("_i"."load_date" AS TIMESTAMP(6)) AS _vf_load_date
  FROM "main"."sat_address" AS "_i"
)
SELECT _vf_key FROM "compared" AS "_v"
GROUP BY _vf_key, _vf_at, _vf_load_date HAVING COUNT(*) > 1;

-- Check that those rows of satellite 'sat_customer' agree; a row here fails the load (only if
-- _vf_tied_keys_1 has rows)
WITH "input_rows" AS (
  SELECT "_i"."customer_hk" AS _vf_key, CAST("_i"."changed_at" AS TIMESTAMP(6)) AS _vf_at,
    CAST("_i"."load_date" AS TIMESTAMP(6)) AS _vf_load_date,
    "_i"."customer_name" AS _vf_1_customer_name, "_i"."segment" AS _vf_2_segment
  FROM "main"."sat_customer" AS "_i"
  WHERE "_i"."customer_hk" IN (SELECT _vf_key FROM "_vf_tied_keys_1")
),
"ranked_rows" AS (
  SELECT "_e".*,
    ROW_NUMBER() OVER (
      PARTITION BY _vf_key, _vf_at
      ORDER BY _vf_load_date DESC, _vf_1_customer_name DESC, _vf_2_segment DESC) AS _vf_rank,
    RANK() OVER (PARTITION BY _vf_key, _vf_at ORDER BY _vf_load_date DESC) = 1 AS _vf_is_newest
  FROM "input_rows" AS "_e"
  WHERE _vf_at IS NOT NULL
),
"beside_winner" AS (
  SELECT "_e".*,
    _vf_1_customer_name IS DISTINCT FROM FIRST_VALUE(_vf_1_customer_name) OVER w1
      OR _vf_2_segment
        IS DISTINCT FROM FIRST_VALUE(_vf_2_segment) OVER w1 AS _vf_differs_from_winner
  FROM "ranked_rows" AS "_e"
  WINDOW w1 AS (PARTITION BY _vf_key, _vf_at ORDER BY _vf_rank)
),
"compared" AS (
  SELECT "_e".*,
    MAX(CASE WHEN _vf_is_newest AND _vf_differs_from_winner THEN 1 ELSE 0 END) OVER (
      PARTITION BY _vf_key, _vf_at) AS _vf_undecided
  FROM "beside_winner" AS "_e"
),
"faults" AS (
  SELECT _vf_key AS "customer_hk", _vf_at AS "changed_at", _vf_1_customer_name AS "customer_name",
    _vf_2_segment AS "segment"
  FROM "compared" AS "_e"
  WHERE _vf_undecided = 1 AND _vf_is_newest
)
SELECT * FROM "faults" LIMIT 5;

-- Check that those rows of satellite 'sat_address' agree; a row here fails the load (only if
-- _vf_tied_keys_2 has rows)
WITH "input_rows" AS (
  SELECT "_i"."customer_hk" AS _vf_key, CAST("_i"."changed_at" AS TIMESTAMP(6)) AS _vf_at,
    CAST("_i"."load_date" AS TIMESTAMP(6)) AS _vf_load_date, "_i"."city" AS _vf_3_city,
    "_i"."country" AS _vf_4_country
  FROM "main"."sat_address" AS "_i"
  WHERE "_i"."customer_hk" IN (SELECT _vf_key FROM "_vf_tied_keys_2")
),
"ranked_rows" AS (
  SELECT "_e".*,
    ROW_NUMBER() OVER (
      PARTITION BY _vf_key, _vf_at
      ORDER BY _vf_load_date DESC, _vf_3_city DESC, _vf_4_country DESC) AS _vf_rank,
    RANK() OVER (PARTITION BY _vf_key, _vf_at ORDER BY _vf_load_date DESC) = 1 AS _vf_is_newest
  FROM "input_rows" AS "_e"
  WHERE _vf_at IS NOT NULL
),
"beside_winner" AS (
  SELECT "_e".*,
    _vf_3_city IS DISTINCT FROM FIRST_VALUE(_vf_3_city) OVER w1
      OR _vf_4_country
        IS DISTINCT FROM FIRST_VALUE(_vf_4_country) OVER w1 AS _vf_differs_from_winner
  FROM "ranked_rows" AS "_e"
  WINDOW w1 AS (PARTITION BY _vf_key, _vf_at ORDER BY _vf_rank)
),
"compared" AS (
  SELECT "_e".*,
    MAX(CASE WHEN _vf_is_newest AND _vf_differs_from_winner THEN 1 ELSE 0 END) OVER (
      PARTITION BY _vf_key, _vf_at) AS _vf_undecided
  FROM "beside_winner" AS "_e"
),
"faults" AS (
  SELECT _vf_key AS "customer_hk", _vf_at AS "changed_at", _vf_3_city AS "city",
    _vf_4_country AS "country"
  FROM "compared" AS "_e"
  WHERE _vf_undecided = 1 AND _vf_is_newest
)
SELECT * FROM "faults" LIMIT 5;

-- Read satellite 'sat_customer' as events, one for each key and time (this and the next 1 only if
-- _vf_stale_markers has rows)
CREATE TABLE "_vf_events_1" AS
WITH "input_rows" AS (
  SELECT CASE
    WHEN "_i"."customer_hk" IS NULL
      THEN CAST(FAIL('<vaultflow>'
        || ('satellite ''sat_customer'' has a NULL hash key at the time '
          || COALESCE(CAST(CAST("_i"."changed_at" AS TIMESTAMP(6)) AS VARCHAR), 'NULL')
          || '
Correct the row, or leave it out.')
        || '<vaultflow>') AS VARCHAR)
    ELSE "_i"."customer_hk"
  END AS _vf_key,
    CASE
      WHEN CAST("_i"."changed_at" AS TIMESTAMP(6)) IS NULL
        THEN CAST(FAIL('<vaultflow>'
          || ('satellite ''sat_customer'' has a NULL in its timestamp ''changed_at'' for the key '
            || COALESCE("_i"."customer_hk", 'NULL') || '
Correct the row, or leave it out.')
          || '<vaultflow>') AS TIMESTAMP(6))
      ELSE CAST("_i"."changed_at" AS TIMESTAMP(6))
    END AS _vf_at,
    CAST("_i"."load_date" AS TIMESTAMP(6)) AS _vf_load_date,
    "_i"."customer_name" AS _vf_1_customer_name, "_i"."segment" AS _vf_2_segment
  FROM "main"."sat_customer" AS "_i"
),
"in_order" AS (
  SELECT "_e".*,
    LEAD(_vf_at) OVER (
      PARTITION BY _vf_key
      ORDER BY _vf_at, _vf_load_date NULLS FIRST, _vf_1_customer_name NULLS FIRST,
        _vf_2_segment NULLS FIRST) AS _vf_neighbour_at
  FROM "input_rows" AS "_e"
)
SELECT _vf_key, _vf_at, _vf_1_customer_name, _vf_2_segment,
  CASE
    WHEN _vf_1_customer_name IS DISTINCT FROM LAG(_vf_1_customer_name) OVER w1
      OR _vf_2_segment IS DISTINCT FROM LAG(_vf_2_segment) OVER w1
      THEN 1
    ELSE 0
  END AS _vf_opens
FROM "in_order" AS "_e"
WHERE _vf_neighbour_at IS DISTINCT FROM _vf_at
WINDOW w1 AS (PARTITION BY _vf_key ORDER BY _vf_at);

-- Read satellite 'sat_address' as events, one for each key and time
CREATE TABLE "_vf_events_2" AS
WITH "input_rows" AS (
  SELECT CASE
    WHEN "_i"."customer_hk" IS NULL
      THEN CAST(FAIL('<vaultflow>'
        || ('satellite ''sat_address'' has a NULL hash key at the time '
          || COALESCE(CAST(CAST("_i"."changed_at" AS TIMESTAMP(6)) AS VARCHAR), 'NULL')
          || '
Correct the row, or leave it out.')
        || '<vaultflow>') AS VARCHAR)
    ELSE "_i"."customer_hk"
  END AS _vf_key,
    CASE
      WHEN CAST("_i"."changed_at" AS TIMESTAMP(6)) IS NULL
        THEN CAST(FAIL('<vaultflow>'
          || ('satellite ''sat_address'' has a NULL in its timestamp ''changed_at'' for the key '
            || COALESCE("_i"."customer_hk", 'NULL') || '
Correct the row, or leave it out.')
          || '<vaultflow>') AS TIMESTAMP(6))
      ELSE CAST("_i"."changed_at" AS TIMESTAMP(6))
    END AS _vf_at,
    CAST("_i"."load_date" AS TIMESTAMP(6)) AS _vf_load_date, "_i"."city" AS _vf_3_city,
    "_i"."country" AS _vf_4_country
  FROM "main"."sat_address" AS "_i"
),
"in_order" AS (
  SELECT "_e".*,
    LEAD(_vf_at) OVER (
      PARTITION BY _vf_key
      ORDER BY _vf_at, _vf_load_date NULLS FIRST, _vf_3_city NULLS FIRST,
        _vf_4_country NULLS FIRST) AS _vf_neighbour_at
  FROM "input_rows" AS "_e"
)
SELECT _vf_key, _vf_at, _vf_3_city, _vf_4_country,
  CASE
    WHEN _vf_3_city IS DISTINCT FROM LAG(_vf_3_city) OVER w1
      OR _vf_4_country IS DISTINCT FROM LAG(_vf_4_country) OVER w1
      THEN 1
    ELSE 0
  END AS _vf_opens
FROM "in_order" AS "_e"
WHERE _vf_neighbour_at IS DISTINCT FROM _vf_at
WINDOW w1 AS (PARTITION BY _vf_key ORDER BY _vf_at);

-- Read satellite 'sat_customer' as events, one for each key and time (this and the next 1 only if
-- _vf_stale_markers is empty)
CREATE TABLE "_vf_events_1" AS
WITH "input_rows" AS (
  SELECT CASE
    WHEN "_i"."customer_hk" IS NULL
      THEN CAST(FAIL('<vaultflow>'
        || ('satellite ''sat_customer'' has a NULL hash key at the time '
          || COALESCE(CAST(CAST("_i"."changed_at" AS TIMESTAMP(6)) AS VARCHAR), 'NULL')
          || '
Correct the row, or leave it out.')
        || '<vaultflow>') AS VARCHAR)
    ELSE "_i"."customer_hk"
  END AS _vf_key,
    CASE
      WHEN CAST("_i"."changed_at" AS TIMESTAMP(6)) IS NULL
        THEN CAST(FAIL('<vaultflow>'
          || ('satellite ''sat_customer'' has a NULL in its timestamp ''changed_at'' for the key '
            || COALESCE("_i"."customer_hk", 'NULL') || '
Correct the row, or leave it out.')
          || '<vaultflow>') AS TIMESTAMP(6))
      ELSE CAST("_i"."changed_at" AS TIMESTAMP(6))
    END AS _vf_at,
    CAST("_i"."load_date" AS TIMESTAMP(6)) AS _vf_load_date,
    "_i"."customer_name" AS _vf_1_customer_name, "_i"."segment" AS _vf_2_segment
  FROM "main"."sat_customer" AS "_i"
  WHERE "_i"."customer_hk" IN (SELECT _vf_key FROM "_vf_changed_keys")
),
"in_order" AS (
  SELECT "_e".*,
    LEAD(_vf_at) OVER (
      PARTITION BY _vf_key
      ORDER BY _vf_at, _vf_load_date NULLS FIRST, _vf_1_customer_name NULLS FIRST,
        _vf_2_segment NULLS FIRST) AS _vf_neighbour_at
  FROM "input_rows" AS "_e"
)
SELECT _vf_key, _vf_at, _vf_1_customer_name, _vf_2_segment,
  CASE
    WHEN _vf_1_customer_name IS DISTINCT FROM LAG(_vf_1_customer_name) OVER w1
      OR _vf_2_segment IS DISTINCT FROM LAG(_vf_2_segment) OVER w1
      THEN 1
    ELSE 0
  END AS _vf_opens
FROM "in_order" AS "_e"
WHERE _vf_neighbour_at IS DISTINCT FROM _vf_at
WINDOW w1 AS (PARTITION BY _vf_key ORDER BY _vf_at);

-- Read satellite 'sat_address' as events, one for each key and time
CREATE TABLE "_vf_events_2" AS
WITH "input_rows" AS (
  SELECT CASE
    WHEN "_i"."customer_hk" IS NULL
      THEN CAST(FAIL('<vaultflow>'
        || ('satellite ''sat_address'' has a NULL hash key at the time '
          || COALESCE(CAST(CAST("_i"."changed_at" AS TIMESTAMP(6)) AS VARCHAR), 'NULL')
          || '
Correct the row, or leave it out.')
        || '<vaultflow>') AS VARCHAR)
    ELSE "_i"."customer_hk"
  END AS _vf_key,
    CASE
      WHEN CAST("_i"."changed_at" AS TIMESTAMP(6)) IS NULL
        THEN CAST(FAIL('<vaultflow>'
          || ('satellite ''sat_address'' has a NULL in its timestamp ''changed_at'' for the key '
            || COALESCE("_i"."customer_hk", 'NULL') || '
Correct the row, or leave it out.')
          || '<vaultflow>') AS TIMESTAMP(6))
      ELSE CAST("_i"."changed_at" AS TIMESTAMP(6))
    END AS _vf_at,
    CAST("_i"."load_date" AS TIMESTAMP(6)) AS _vf_load_date, "_i"."city" AS _vf_3_city,
    "_i"."country" AS _vf_4_country
  FROM "main"."sat_address" AS "_i"
  WHERE "_i"."customer_hk" IN (SELECT _vf_key FROM "_vf_changed_keys")
),
"in_order" AS (
  SELECT "_e".*,
    LEAD(_vf_at) OVER (
      PARTITION BY _vf_key
      ORDER BY _vf_at, _vf_load_date NULLS FIRST, _vf_3_city NULLS FIRST,
        _vf_4_country NULLS FIRST) AS _vf_neighbour_at
  FROM "input_rows" AS "_e"
)
SELECT _vf_key, _vf_at, _vf_3_city, _vf_4_country,
  CASE
    WHEN _vf_3_city IS DISTINCT FROM LAG(_vf_3_city) OVER w1
      OR _vf_4_country IS DISTINCT FROM LAG(_vf_4_country) OVER w1
      THEN 1
    ELSE 0
  END AS _vf_opens
FROM "in_order" AS "_e"
WHERE _vf_neighbour_at IS DISTINCT FROM _vf_at
WINDOW w1 AS (PARTITION BY _vf_key ORDER BY _vf_at);

-- Merge the events into versions
CREATE TABLE "_vf_new" AS
WITH "all_events" AS (
  SELECT _vf_key, _vf_at, _vf_opens, 0 AS _vf_input FROM "_vf_events_1"
  UNION ALL
  SELECT _vf_key, _vf_at, _vf_opens, 1 AS _vf_input FROM "_vf_events_2"
),
"timeline" AS (
  SELECT _vf_key, MAX(CASE WHEN _vf_input = 0 THEN _vf_at END) OVER w1 AS _vf_pointer_0,
    MAX(CASE WHEN _vf_input = 1 THEN _vf_at END) OVER w1 AS _vf_pointer_1,
    COALESCE(MAX(CASE WHEN _vf_opens = 1 THEN _vf_at END) OVER w1,
      FIRST_VALUE(_vf_at) OVER w1) AS _vf_first,
    FIRST_VALUE(_vf_at) OVER w1 AS _vf_earliest, _vf_at AS _vf_last,
    LEAD(_vf_at) OVER w1 AS _vf_valid_to, LEAD(_vf_opens) OVER w1 AS _vf_next_opens
  FROM "all_events" AS "_e"
  WINDOW w1 AS (PARTITION BY _vf_key ORDER BY _vf_at, _vf_opens DESC)
),
"spans" AS (
  SELECT _vf_key, _vf_pointer_0, _vf_pointer_1, _vf_first, _vf_earliest, _vf_last, _vf_valid_to
  FROM "timeline" AS "_e"
  WHERE _vf_valid_to IS NULL OR (_vf_valid_to > _vf_last AND _vf_next_opens = 1)
),
"versions" AS (
  SELECT "_s"._vf_key, "_s"._vf_first, "_s"._vf_last, e1._vf_1_customer_name, e1._vf_2_segment,
    e2._vf_3_city, e2._vf_4_country,
    CASE
      WHEN "_s"._vf_first = "_s"._vf_earliest THEN CAST('1900-01-01 00:00:00' AS TIMESTAMP(6))
      WHEN "_s"._vf_first <= CAST('1900-01-01 00:00:00' AS TIMESTAMP(6))
        OR "_s"._vf_first >= CAST('9999-12-31 23:59:59' AS TIMESTAMP(6))
        THEN CAST(FAIL('<vaultflow>'
          || ('the key ' || "_s"._vf_key || ' changes at '
            || CASE
              WHEN STRPOS(CAST(CAST("_s"._vf_first AS TIMESTAMP(6)) AS VARCHAR), '.') > 0
                THEN RTRIM(RTRIM(CAST(CAST("_s"._vf_first AS TIMESTAMP(6)) AS VARCHAR), '0'), '.')
              ELSE CAST(CAST("_s"._vf_first AS TIMESTAMP(6)) AS VARCHAR)
            END
            || ', which is not between the open start and the open end
'
            || 'Correct the row, or the sentinels.')
          || '<vaultflow>') AS TIMESTAMP(6))
      ELSE "_s"._vf_first
    END AS _vf_valid_from,
    COALESCE("_s"._vf_valid_to, CAST('9999-12-31 23:59:59' AS TIMESTAMP(6))) AS _vf_valid_to,
    CONCAT_WS(', ', CASE WHEN "_s"._vf_pointer_1 >= "_s"._vf_first THEN 'sat_address' END,
      CASE WHEN "_s"._vf_pointer_0 >= "_s"._vf_first THEN 'sat_customer' END) AS _vf_source
  FROM "spans" AS "_s"
  LEFT JOIN "_vf_events_1" AS e1 ON e1._vf_key = "_s"._vf_key AND e1._vf_at = "_s"._vf_pointer_0
  LEFT JOIN "_vf_events_2" AS e2 ON e2._vf_key = "_s"._vf_key AND e2._vf_at = "_s"._vf_pointer_1
)
SELECT "_v"._vf_key AS "customer_hk", "_h"."customer_no",
  "_v"._vf_1_customer_name AS "customer_name", "_v"._vf_2_segment AS "segment",
  "_v"._vf_3_city AS "city", "_v"._vf_4_country AS "country",
  SUBSTR("_v"._vf_source, 1, 100) AS "record_source",
  CAST("_v"._vf_last AS TIMESTAMP(6)) AS "changed_at",
  CAST("_v"._vf_valid_from AS TIMESTAMP(6)) AS "valid_from",
  CAST("_v"._vf_valid_to AS TIMESTAMP(6)) AS "valid_to"
FROM "versions" AS "_v"
LEFT JOIN "main"."hub_customer" AS "_h" ON "_h"."customer_hk" = "_v"._vf_key;

-- Compare the versions of all keys with the stored ones (only if _vf_stale_markers has rows)
CREATE TABLE "_vf_different" AS
WITH "new_and_stored" AS (
  SELECT "customer_hk", "customer_no", "customer_name", "segment", "city", "country",
    "record_source", "changed_at", "valid_from", "valid_to", 1 AS _vf_weight
  FROM "_vf_new"
  UNION ALL
  SELECT "customer_hk", "customer_no", "customer_name", "segment", "city", "country",
    "record_source", "changed_at", "valid_from", "valid_to", -1 AS _vf_weight
  FROM "vf main.customer_history" AS "_t"
)
SELECT "customer_hk", "customer_no", "customer_name", "segment", "city", "country", "record_source",
  "changed_at", "valid_from", "valid_to", CAST(SUM(_vf_weight) AS INTEGER) AS _vf_weight
FROM "new_and_stored" AS "_b"
GROUP BY "customer_hk", "customer_no", "customer_name", "segment", "city", "country",
  "record_source", "changed_at", "valid_from", "valid_to"
HAVING SUM(_vf_weight) <> 0;

-- Compare the versions of the changed keys with the stored ones (only if _vf_stale_markers is
-- empty)
CREATE TABLE "_vf_different" AS
WITH "new_and_stored" AS (
  SELECT "customer_hk", "customer_no", "customer_name", "segment", "city", "country",
    "record_source", "changed_at", "valid_from", "valid_to", 1 AS _vf_weight
  FROM "_vf_new"
  UNION ALL
  SELECT "customer_hk", "customer_no", "customer_name", "segment", "city", "country",
    "record_source", "changed_at", "valid_from", "valid_to", -1 AS _vf_weight
  FROM "vf main.customer_history" AS "_t"
  WHERE "_t"."customer_hk" IN (SELECT _vf_key FROM "_vf_changed_keys")
)
SELECT "customer_hk", "customer_no", "customer_name", "segment", "city", "country", "record_source",
  "changed_at", "valid_from", "valid_to", CAST(SUM(_vf_weight) AS INTEGER) AS _vf_weight
FROM "new_and_stored" AS "_b"
GROUP BY "customer_hk", "customer_no", "customer_name", "segment", "city", "country",
  "record_source", "changed_at", "valid_from", "valid_to"
HAVING SUM(_vf_weight) <> 0;

-- Test 1: ask whether later steps are needed
SELECT 0 - SUM(_vf_weight) FROM "_vf_different" HAVING (0 - SUM(_vf_weight)) >= 20;

-- Refuse to delete much of the table; a row here fails the load (only if test 1 returned a row)
WITH "counts" AS (
  SELECT 0 - SUM(_vf_weight) AS "rows to delete",
    (SELECT COUNT(*) FROM "vf main.customer_history" AS "customer_history") AS "of"
  FROM "_vf_different"
),
"faults" AS (
  SELECT "_n"."rows to delete", "_n"."of" FROM "counts" AS "_n"
  WHERE "_n"."rows to delete" >= 20 AND "_n"."rows to delete" > ("_n"."of" * 0.5)
)
SELECT * FROM "faults" LIMIT 5;

-- Test 2: ask whether later steps are needed
SELECT 1 WHERE EXISTS(SELECT 1 FROM "_vf_different" WHERE _vf_weight < 0);

-- Delete the stored rows that are outdated (only if test 2 returned a row)
CREATE TABLE "_vf_remove_19" AS
WITH "different_keys" AS (
  SELECT "customer_hk", MIN("valid_from") AS _vf_since FROM "_vf_different" GROUP BY "customer_hk"
)
SELECT "_t"."customer_hk", "_t"."customer_no", "_t"."customer_name", "_t"."segment", "_t"."city",
  "_t"."country", "_t"."record_source", "_t"."changed_at", "_t"."valid_from", "_t"."valid_to"
FROM "vf main.customer_history" AS "_t"
WHERE "_t"."customer_hk" IN (SELECT "_d"."customer_hk" FROM "_vf_different" AS "_d")
  AND EXISTS(
    SELECT 1 FROM "different_keys" AS "_s"
    WHERE "_t"."customer_hk" = "_s"."customer_hk"
      AND ("_t"."valid_from" >= "_s"._vf_since OR "_t"."valid_from" IS NULL)
  );

-- Test 3: ask whether later steps are needed
SELECT 1 FROM "_vf_different" WHERE "customer_hk" IS NULL LIMIT 1;

-- Delete the rows that an edit has left without a key (only if test 3 returned a row)
CREATE TABLE "_vf_remove_20" AS
SELECT "_t"."customer_hk", "_t"."customer_no", "_t"."customer_name", "_t"."segment", "_t"."city",
  "_t"."country", "_t"."record_source", "_t"."changed_at", "_t"."valid_from", "_t"."valid_to"
FROM "vf main.customer_history" AS "_t"
WHERE "_t"."customer_hk" IS NULL;

-- Insert the new rows (only if test 2 returned a row)
CREATE TABLE "_vf_add_21" AS
WITH "different_keys" AS (
  SELECT "customer_hk", MIN("valid_from") AS _vf_since FROM "_vf_different" GROUP BY "customer_hk"
),
"given_rows" AS (
  SELECT "customer_hk", "customer_no", "customer_name", "segment", "city", "country",
    "record_source", "changed_at", "valid_from", "valid_to"
  FROM "_vf_new" AS "_t"
  WHERE EXISTS(
    SELECT 1 FROM "different_keys" AS "_s"
    WHERE "_t"."customer_hk" = "_s"."customer_hk"
      AND ("_t"."valid_from" >= "_s"._vf_since OR "_t"."valid_from" IS NULL)
  )
)
SELECT CAST("_s"."customer_hk" AS VARCHAR) AS _vf_new_0,
  CAST("_s"."customer_no" AS VARCHAR) AS _vf_new_1,
  CAST("_s"."customer_name" AS VARCHAR) AS _vf_new_2, CAST("_s"."segment" AS VARCHAR) AS _vf_new_3,
  CAST("_s"."city" AS VARCHAR) AS _vf_new_4, CAST("_s"."country" AS VARCHAR) AS _vf_new_5,
  CAST("_s"."record_source" AS VARCHAR) AS _vf_new_6,
  CAST("_s"."changed_at" AS TIMESTAMP(6)) AS _vf_new_7,
  CAST("_s"."valid_from" AS TIMESTAMP(6)) AS _vf_new_8,
  CAST("_s"."valid_to" AS TIMESTAMP(6)) AS _vf_new_9
FROM "given_rows" AS "_s";

-- Test 4: ask whether later steps are needed
SELECT 1 WHERE NOT EXISTS(SELECT 1 FROM "_vf_different" WHERE _vf_weight < 0);

-- Insert the rows that are missing (only if test 4 returned a row)
CREATE TABLE "_vf_add_22" AS
WITH "given_rows" AS (
  SELECT "customer_hk", "customer_no", "customer_name", "segment", "city", "country",
    "record_source", "changed_at", "valid_from", "valid_to"
  FROM "_vf_different" AS "_t"
)
SELECT CAST("_s"."customer_hk" AS VARCHAR) AS _vf_new_0,
  CAST("_s"."customer_no" AS VARCHAR) AS _vf_new_1,
  CAST("_s"."customer_name" AS VARCHAR) AS _vf_new_2, CAST("_s"."segment" AS VARCHAR) AS _vf_new_3,
  CAST("_s"."city" AS VARCHAR) AS _vf_new_4, CAST("_s"."country" AS VARCHAR) AS _vf_new_5,
  CAST("_s"."record_source" AS VARCHAR) AS _vf_new_6,
  CAST("_s"."changed_at" AS TIMESTAMP(6)) AS _vf_new_7,
  CAST("_s"."valid_from" AS TIMESTAMP(6)) AS _vf_new_8,
  CAST("_s"."valid_to" AS TIMESTAMP(6)) AS _vf_new_9
FROM "given_rows" AS "_s";

-- Note the next build's markers
WITH "totals" AS (
  SELECT "marker", "newest", "rows", "checksum" FROM "_vf_input_totals"
  UNION ALL
  SELECT * FROM "_vf_stored_totals"
  UNION ALL
  SELECT CAST('target' AS VARCHAR) AS "marker", CAST(NULL AS TIMESTAMP(6)) AS "newest",
    CAST(COALESCE(SUM(_vf_weight), 0) AS DECIMAL(38,0)) AS "rows",
    CAST(COALESCE(SUM(CAST(CAST(FROM_BIG_ENDIAN_64(XXHASH64(TO_UTF8(JSON_FORMAT(CAST(ARRAY[CAST(
      "customer_hk" AS VARCHAR),
      CAST("customer_no" AS VARCHAR), CAST("customer_name" AS VARCHAR), CAST("segment" AS VARCHAR),
      CAST("city" AS VARCHAR), CAST("country" AS VARCHAR), CAST("record_source" AS VARCHAR),
      CAST("changed_at" AS VARCHAR), CAST("valid_from" AS VARCHAR),
      CAST("valid_to" AS VARCHAR)] AS JSON))))) AS DECIMAL(20,0)) AS DECIMAL(20,0)) * _vf_weight),
      0) AS DECIMAL(38,0)) AS "checksum"
  FROM "_vf_different"
  UNION ALL
  SELECT CAST('input 1' AS VARCHAR), CAST(NULL AS TIMESTAMP(6)), 0, 0
  UNION ALL
  SELECT CAST('input 2' AS VARCHAR), CAST(NULL AS TIMESTAMP(6)), 0, 0
  UNION ALL
  SELECT CAST('input 3' AS VARCHAR), CAST(NULL AS TIMESTAMP(6)), 0, 0
)
SELECT "marker",
  CONCAT_WS('|', COALESCE(CAST(MAX("newest") AS VARCHAR), ''), CAST(SUM("rows") AS VARCHAR),
    CAST(SUM("checksum") AS VARCHAR)) AS "value"
FROM "totals" AS "_t"
GROUP BY "marker"
UNION ALL
SELECT CAST('model' AS VARCHAR),
  CAST('3f390257200181db8ec964e54d346a913880e8997827c7f88e45616b3b080005' AS VARCHAR);

-- Count the rows read
SELECT SUM("rows") FROM "_vf_input_totals" WHERE "marker" IN ('input 1', 'input 2');

-- Write to main.customer_history
MERGE INTO "main"."customer_history" AS "_t"
USING (
  WITH "lost_rows" AS (
    SELECT "customer_hk", "customer_no", "customer_name", "segment", "city", "country",
      "record_source", "changed_at", "valid_from", "valid_to"
    FROM "_vf_remove_19"
    UNION ALL
    SELECT "customer_hk", "customer_no", "customer_name", "segment", "city", "country",
      "record_source", "changed_at", "valid_from", "valid_to"
    FROM "_vf_remove_20"
  ),
  "rows_so_far" AS (
    SELECT "customer_hk", "customer_no", "customer_name", "segment", "city", "country",
      "record_source", "changed_at", "valid_from", "valid_to"
    FROM "main"."customer_history"
    WHERE FALSE
  ),
  "rows_so_far_2" AS (
    SELECT * FROM "rows_so_far" AS "_t"
    WHERE NOT EXISTS(
      SELECT 1 FROM "_vf_remove_19" AS "_s"
      WHERE COALESCE("_t"."customer_hk", CAST(0 AS VARCHAR)) = COALESCE(
        "_s"."customer_hk", CAST(0 AS VARCHAR))
        AND "_t"."customer_hk" IS NOT DISTINCT FROM "_s"."customer_hk"
        AND COALESCE("_t"."customer_no", CAST(0 AS VARCHAR)) = COALESCE(
          "_s"."customer_no", CAST(0 AS VARCHAR))
        AND "_t"."customer_no" IS NOT DISTINCT FROM "_s"."customer_no"
        AND COALESCE("_t"."customer_name", CAST(0 AS VARCHAR)) = COALESCE(
          "_s"."customer_name", CAST(0 AS VARCHAR))
        AND "_t"."customer_name" IS NOT DISTINCT FROM "_s"."customer_name"
        AND COALESCE("_t"."segment", CAST(0 AS VARCHAR)) = COALESCE(
          "_s"."segment", CAST(0 AS VARCHAR))
        AND "_t"."segment" IS NOT DISTINCT FROM "_s"."segment"
        AND COALESCE("_t"."city", CAST(0 AS VARCHAR)) = COALESCE("_s"."city", CAST(0 AS VARCHAR))
        AND "_t"."city" IS NOT DISTINCT FROM "_s"."city"
        AND COALESCE("_t"."country", CAST(0 AS VARCHAR)) = COALESCE(
          "_s"."country", CAST(0 AS VARCHAR))
        AND "_t"."country" IS NOT DISTINCT FROM "_s"."country"
        AND COALESCE("_t"."record_source", CAST(0 AS VARCHAR)) = COALESCE(
          "_s"."record_source", CAST(0 AS VARCHAR))
        AND "_t"."record_source" IS NOT DISTINCT FROM "_s"."record_source"
        AND COALESCE("_t"."changed_at", CAST('2000-01-01' AS TIMESTAMP(6))) = COALESCE(
          "_s"."changed_at", CAST('2000-01-01' AS TIMESTAMP(6)))
        AND "_t"."changed_at" IS NOT DISTINCT FROM "_s"."changed_at"
        AND COALESCE("_t"."valid_from", CAST('2000-01-01' AS TIMESTAMP(6))) = COALESCE(
          "_s"."valid_from", CAST('2000-01-01' AS TIMESTAMP(6)))
        AND "_t"."valid_from" IS NOT DISTINCT FROM "_s"."valid_from"
        AND COALESCE("_t"."valid_to", CAST('2000-01-01' AS TIMESTAMP(6))) = COALESCE(
          "_s"."valid_to", CAST('2000-01-01' AS TIMESTAMP(6)))
        AND "_t"."valid_to" IS NOT DISTINCT FROM "_s"."valid_to"
    )
  ),
  "gained_rows" AS (
    SELECT * FROM "rows_so_far_2" AS "_t"
    WHERE NOT EXISTS(
      SELECT 1 FROM "_vf_remove_20" AS "_s"
      WHERE COALESCE("_t"."customer_hk", CAST(0 AS VARCHAR)) = COALESCE(
        "_s"."customer_hk", CAST(0 AS VARCHAR))
        AND "_t"."customer_hk" IS NOT DISTINCT FROM "_s"."customer_hk"
        AND COALESCE("_t"."customer_no", CAST(0 AS VARCHAR)) = COALESCE(
          "_s"."customer_no", CAST(0 AS VARCHAR))
        AND "_t"."customer_no" IS NOT DISTINCT FROM "_s"."customer_no"
        AND COALESCE("_t"."customer_name", CAST(0 AS VARCHAR)) = COALESCE(
          "_s"."customer_name", CAST(0 AS VARCHAR))
        AND "_t"."customer_name" IS NOT DISTINCT FROM "_s"."customer_name"
        AND COALESCE("_t"."segment", CAST(0 AS VARCHAR)) = COALESCE(
          "_s"."segment", CAST(0 AS VARCHAR))
        AND "_t"."segment" IS NOT DISTINCT FROM "_s"."segment"
        AND COALESCE("_t"."city", CAST(0 AS VARCHAR)) = COALESCE("_s"."city", CAST(0 AS VARCHAR))
        AND "_t"."city" IS NOT DISTINCT FROM "_s"."city"
        AND COALESCE("_t"."country", CAST(0 AS VARCHAR)) = COALESCE(
          "_s"."country", CAST(0 AS VARCHAR))
        AND "_t"."country" IS NOT DISTINCT FROM "_s"."country"
        AND COALESCE("_t"."record_source", CAST(0 AS VARCHAR)) = COALESCE(
          "_s"."record_source", CAST(0 AS VARCHAR))
        AND "_t"."record_source" IS NOT DISTINCT FROM "_s"."record_source"
        AND COALESCE("_t"."changed_at", CAST('2000-01-01' AS TIMESTAMP(6))) = COALESCE(
          "_s"."changed_at", CAST('2000-01-01' AS TIMESTAMP(6)))
        AND "_t"."changed_at" IS NOT DISTINCT FROM "_s"."changed_at"
        AND COALESCE("_t"."valid_from", CAST('2000-01-01' AS TIMESTAMP(6))) = COALESCE(
          "_s"."valid_from", CAST('2000-01-01' AS TIMESTAMP(6)))
        AND "_t"."valid_from" IS NOT DISTINCT FROM "_s"."valid_from"
        AND COALESCE("_t"."valid_to", CAST('2000-01-01' AS TIMESTAMP(6))) = COALESCE(
          "_s"."valid_to", CAST('2000-01-01' AS TIMESTAMP(6)))
        AND "_t"."valid_to" IS NOT DISTINCT FROM "_s"."valid_to"
    )
    UNION ALL
    SELECT _vf_new_0 AS "customer_hk", _vf_new_1 AS "customer_no", _vf_new_2 AS "customer_name",
      _vf_new_3 AS "segment", _vf_new_4 AS "city", _vf_new_5 AS "country",
      _vf_new_6 AS "record_source", _vf_new_7 AS "changed_at", _vf_new_8 AS "valid_from",
      _vf_new_9 AS "valid_to"
    FROM "_vf_add_21"
    UNION ALL
    SELECT _vf_new_0 AS "customer_hk", _vf_new_1 AS "customer_no", _vf_new_2 AS "customer_name",
      _vf_new_3 AS "segment", _vf_new_4 AS "city", _vf_new_5 AS "country",
      _vf_new_6 AS "record_source", _vf_new_7 AS "changed_at", _vf_new_8 AS "valid_from",
      _vf_new_9 AS "valid_to"
    FROM "_vf_add_22"
  )
  SELECT DISTINCT "customer_hk", "customer_no", "customer_name", "segment", "city", "country",
    "record_source", "changed_at", "valid_from", "valid_to", TRUE AS _vf_goes
  FROM "lost_rows" AS "_l"
  UNION ALL
  SELECT "customer_hk", "customer_no", "customer_name", "segment", "city", "country",
    "record_source", "changed_at", "valid_from", "valid_to", FALSE AS _vf_goes
  FROM "gained_rows" AS "_g"
) AS "_s"
ON "_s"._vf_goes
  AND COALESCE("_t"."customer_hk", CAST(0 AS VARCHAR)) = COALESCE(
    "_s"."customer_hk", CAST(0 AS VARCHAR))
  AND "_t"."customer_hk" IS NOT DISTINCT FROM "_s"."customer_hk"
  AND COALESCE("_t"."customer_no", CAST(0 AS VARCHAR)) = COALESCE(
    "_s"."customer_no", CAST(0 AS VARCHAR))
  AND "_t"."customer_no" IS NOT DISTINCT FROM "_s"."customer_no"
  AND COALESCE("_t"."customer_name", CAST(0 AS VARCHAR)) = COALESCE(
    "_s"."customer_name", CAST(0 AS VARCHAR))
  AND "_t"."customer_name" IS NOT DISTINCT FROM "_s"."customer_name"
  AND COALESCE("_t"."segment", CAST(0 AS VARCHAR)) = COALESCE("_s"."segment", CAST(0 AS VARCHAR))
  AND "_t"."segment" IS NOT DISTINCT FROM "_s"."segment"
  AND COALESCE("_t"."city", CAST(0 AS VARCHAR)) = COALESCE("_s"."city", CAST(0 AS VARCHAR))
  AND "_t"."city" IS NOT DISTINCT FROM "_s"."city"
  AND COALESCE("_t"."country", CAST(0 AS VARCHAR)) = COALESCE("_s"."country", CAST(0 AS VARCHAR))
  AND "_t"."country" IS NOT DISTINCT FROM "_s"."country"
  AND COALESCE("_t"."record_source", CAST(0 AS VARCHAR)) = COALESCE(
    "_s"."record_source", CAST(0 AS VARCHAR))
  AND "_t"."record_source" IS NOT DISTINCT FROM "_s"."record_source"
  AND COALESCE("_t"."changed_at", CAST('2000-01-01' AS TIMESTAMP(6))) = COALESCE(
    "_s"."changed_at", CAST('2000-01-01' AS TIMESTAMP(6)))
  AND "_t"."changed_at" IS NOT DISTINCT FROM "_s"."changed_at"
  AND COALESCE("_t"."valid_from", CAST('2000-01-01' AS TIMESTAMP(6))) = COALESCE(
    "_s"."valid_from", CAST('2000-01-01' AS TIMESTAMP(6)))
  AND "_t"."valid_from" IS NOT DISTINCT FROM "_s"."valid_from"
  AND COALESCE("_t"."valid_to", CAST('2000-01-01' AS TIMESTAMP(6))) = COALESCE(
    "_s"."valid_to", CAST('2000-01-01' AS TIMESTAMP(6)))
  AND "_t"."valid_to" IS NOT DISTINCT FROM "_s"."valid_to"
WHEN MATCHED THEN DELETE
WHEN NOT MATCHED AND NOT "_s"._vf_goes
  THEN INSERT ("customer_hk", "customer_no", "customer_name", "segment", "city", "country",
    "record_source", "changed_at", "valid_from", "valid_to") VALUES ("_s"."customer_hk",
      "_s"."customer_no", "_s"."customer_name", "_s"."segment", "_s"."city", "_s"."country",
      "_s"."record_source", "_s"."changed_at", "_s"."valid_from", "_s"."valid_to");

-- PIT table pit_customer, declared at shop/models/shop.hbv:52
-- Trino has no temporary tables, and commits each statement. So each _vf_ table is made under a
-- name of its own, which starts with vaultflow_work_, and is dropped at the end. A table named "vf
-- ..." is the stored one with the changes so far. A query is sent behind a WITH clause that defines
-- these names. The last statements write the stored tables, and leave out the _vf_ tables that were
-- skipped or are empty.

-- Count and checksum the inputs
CREATE TABLE "_vf_input_totals" AS
SELECT CAST('input 1' AS VARCHAR) AS "marker",
  CAST("_i"."load_date" AS TIMESTAMP(6)) IS NOT NULL
    AND CAST("_i"."load_date" AS TIMESTAMP(6)) > CAST(
      '2025-01-31 23:00:00' AS TIMESTAMP(6)) AS "is_new",
  MAX(CAST("_i"."load_date" AS TIMESTAMP(6))) AS "newest",
  CAST(COUNT(*) AS DECIMAL(38,0)) AS "rows",
  CAST(COALESCE(SUM(CAST(FROM_BIG_ENDIAN_64(XXHASH64(TO_UTF8(JSON_FORMAT(
    CAST(ARRAY[CAST("_i"."customer_hk" AS VARCHAR), CAST("_i"."load_date" AS VARCHAR)] AS JSON))))) AS DECIMAL(
      20,0))),
    0) AS DECIMAL(38,0)) AS "checksum"
FROM "main"."hub_customer" AS "_i"
GROUP BY CAST("_i"."load_date" AS TIMESTAMP(6)) IS NOT NULL
  AND CAST("_i"."load_date" AS TIMESTAMP(6)) > CAST('2025-01-31 23:00:00' AS TIMESTAMP(6))
UNION ALL
SELECT CAST('input 2' AS VARCHAR) AS "marker",
  CAST("_i"."load_date" AS TIMESTAMP(6)) IS NOT NULL
    AND CAST("_i"."load_date" AS TIMESTAMP(6)) > CAST(
      '2025-01-31 23:00:00' AS TIMESTAMP(6)) AS "is_new",
  MAX(CAST("_i"."load_date" AS TIMESTAMP(6))) AS "newest",
  CAST(COUNT(*) AS DECIMAL(38,0)) AS "rows",
  CAST(COALESCE(SUM(CAST(FROM_BIG_ENDIAN_64(XXHASH64(TO_UTF8(JSON_FORMAT(
    CAST(ARRAY[CAST("_i"."customer_hk" AS VARCHAR), CAST("_i"."load_date" AS VARCHAR)] AS JSON))))) AS DECIMAL(
      20,0))),
    0) AS DECIMAL(38,0)) AS "checksum"
FROM "main"."sat_customer" AS "_i"
GROUP BY CAST("_i"."load_date" AS TIMESTAMP(6)) IS NOT NULL
  AND CAST("_i"."load_date" AS TIMESTAMP(6)) > CAST('2025-01-31 23:00:00' AS TIMESTAMP(6))
UNION ALL
SELECT CAST('input 3' AS VARCHAR) AS "marker",
  CAST("_i"."load_date" AS TIMESTAMP(6)) IS NOT NULL
    AND CAST("_i"."load_date" AS TIMESTAMP(6)) > CAST(
      '2025-01-31 23:00:00' AS TIMESTAMP(6)) AS "is_new",
  MAX(CAST("_i"."load_date" AS TIMESTAMP(6))) AS "newest",
  CAST(COUNT(*) AS DECIMAL(38,0)) AS "rows",
  CAST(COALESCE(SUM(CAST(FROM_BIG_ENDIAN_64(XXHASH64(TO_UTF8(JSON_FORMAT(
    CAST(ARRAY[CAST("_i"."customer_hk" AS VARCHAR), CAST("_i"."load_date" AS VARCHAR)] AS JSON))))) AS DECIMAL(
      20,0))),
    0) AS DECIMAL(38,0)) AS "checksum"
FROM "main"."sat_address" AS "_i"
GROUP BY CAST("_i"."load_date" AS TIMESTAMP(6)) IS NOT NULL
  AND CAST("_i"."load_date" AS TIMESTAMP(6)) > CAST('2025-01-31 23:00:00' AS TIMESTAMP(6));

-- Count and checksum the stored rows
CREATE TABLE "_vf_stored_totals" AS
SELECT CAST('target' AS VARCHAR) AS "marker", CAST(NULL AS TIMESTAMP(6)) AS "newest",
  CAST(COUNT(*) AS DECIMAL(38,0)) AS "rows",
  CAST(COALESCE(SUM(CAST(FROM_BIG_ENDIAN_64(XXHASH64(TO_UTF8(JSON_FORMAT(CAST(ARRAY[CAST(
    "customer_hk" AS VARCHAR),
    CAST("snapshot_date" AS VARCHAR), CAST("sat_customer_ldts" AS VARCHAR),
    CAST("sat_address_ldts" AS VARCHAR)] AS JSON))))) AS DECIMAL(20,0))),
    0) AS DECIMAL(38,0)) AS "checksum"
FROM "vf main.pit_customer" AS "pit_customer";

-- Find the markers that the older rows no longer add up to
CREATE TABLE "_vf_stale_markers" AS
WITH "found_less_saved" AS (
  SELECT "marker", "rows", "checksum" FROM "_vf_input_totals"
  WHERE NOT "is_new"
  UNION ALL
  SELECT "marker", "rows", "checksum" FROM "_vf_stored_totals"
  UNION ALL
  SELECT 'input 1', CAST('-51' AS DECIMAL(38,0)), CAST('-1' AS DECIMAL(38,0))
  UNION ALL
  SELECT 'input 2', CAST('-50' AS DECIMAL(38,0)), CAST('-1' AS DECIMAL(38,0))
  UNION ALL
  SELECT 'input 3', CAST('-50' AS DECIMAL(38,0)), CAST('-1' AS DECIMAL(38,0))
  UNION ALL
  SELECT 'target', CAST('-102' AS DECIMAL(38,0)), CAST('-1' AS DECIMAL(38,0))
)
SELECT "marker" FROM "found_less_saved" AS "_m"
GROUP BY "marker" HAVING SUM("rows") <> 0 OR SUM("checksum") <> 0;

-- Work out the first and the last day
CREATE TABLE "_vf_range" AS
SELECT CAST('2025-01-01 00:00:00' AS TIMESTAMP(6)) AS _vf_start,
  CAST('2025-02-28 00:00:00' AS TIMESTAMP(6)) AS _vf_end;

-- List the snapshots between them
CREATE TABLE "_vf_snapshots" AS
WITH "period_starts" AS (
  SELECT DATE_ADD('month', ("high".n * 201) + "low".n, _vf_first) AS _vf_at
  FROM (
    SELECT CAST(DATE_TRUNC('month', _vf_start) AS TIMESTAMP(6)) AS _vf_first, _vf_end AS _vf_last
    FROM "_vf_range"
  ) AS "_b"
  CROSS JOIN UNNEST(sequence(0, 200)) AS high(n)
  CROSS JOIN UNNEST(sequence(0, 200)) AS low(n)
  WHERE (("high".n * 201) + "low".n) <= DATE_DIFF('month', _vf_first, _vf_last)
),
"period_ends" AS (
  SELECT (_vf_at + INTERVAL '1' MONTH) - INTERVAL '1' SECOND AS _vf_at FROM "period_starts" AS "_p"
)
SELECT _vf_at,
  _vf_at >= CAST('2025-01-01 00:00:00' AS TIMESTAMP(6))
    AND _vf_at < (CAST('2025-02-28 00:00:00' AS TIMESTAMP(6)) + INTERVAL '1' DAY)
    AND NOT EXISTS(SELECT 1 FROM "_vf_stale_markers") AS _vf_is_built
FROM "period_ends" AS "_p"
WHERE _vf_at >= (SELECT _vf_start FROM "_vf_range")
  AND _vf_at < ((SELECT _vf_end FROM "_vf_range") + INTERVAL '1' DAY);

-- Check the number of snapshots; a row here fails the load
WITH "faults" AS (SELECT COUNT(*) AS "snapshots" FROM "_vf_snapshots" HAVING COUNT(*) > 20000)
SELECT * FROM "faults" LIMIT 5;

-- Find the keys with new rows
CREATE TABLE "_vf_changed_keys" AS
WITH "keys_of_new_rows" AS (
  SELECT "_i"."customer_hk" AS _vf_key FROM "main"."hub_customer" AS "_i"
  WHERE CAST("_i"."load_date" AS TIMESTAMP(6)) IS NOT NULL
    AND CAST("_i"."load_date" AS TIMESTAMP(6)) > CAST('2025-01-31 23:00:00' AS TIMESTAMP(6))
  UNION ALL
  SELECT "_i"."customer_hk" AS _vf_key FROM "main"."sat_customer" AS "_i"
  WHERE CAST("_i"."load_date" AS TIMESTAMP(6)) IS NOT NULL
    AND CAST("_i"."load_date" AS TIMESTAMP(6)) > CAST('2025-01-31 23:00:00' AS TIMESTAMP(6))
    AND CAST("_i"."load_date" AS TIMESTAMP(6)) <= (
      SELECT MAX(_vf_at) FROM "_vf_snapshots" WHERE _vf_is_built
    )
  UNION ALL
  SELECT "_i"."customer_hk" AS _vf_key FROM "main"."sat_address" AS "_i"
  WHERE CAST("_i"."load_date" AS TIMESTAMP(6)) IS NOT NULL
    AND CAST("_i"."load_date" AS TIMESTAMP(6)) > CAST('2025-01-31 23:00:00' AS TIMESTAMP(6))
    AND CAST("_i"."load_date" AS TIMESTAMP(6)) <= (
      SELECT MAX(_vf_at) FROM "_vf_snapshots" WHERE _vf_is_built
    )
)
SELECT DISTINCT _vf_key FROM "keys_of_new_rows" AS "_k";

-- Work out the new snapshots, and for the changed keys all snapshots
CREATE TABLE "_vf_new" AS
WITH "unchanged_keys" AS (
  SELECT DISTINCT "_i"."customer_hk" AS _vf_key FROM "main"."hub_customer" AS "_i"
  WHERE "_i"."customer_hk" IS NOT NULL
    AND (SELECT MAX(_vf_at) FROM "_vf_snapshots" WHERE NOT _vf_is_built) IS NOT NULL
    AND NOT EXISTS(SELECT 1 FROM "_vf_changed_keys" AS "_k" WHERE "_k"._vf_key = "_i"."customer_hk")
),
"hub_keys" AS (
  SELECT "_h"._vf_key, "_p"."sat_customer_ldts" AS _vf_carried_0,
    "_p"."sat_address_ldts" AS _vf_carried_1
  FROM "unchanged_keys" AS "_h"
  LEFT JOIN "vf main.pit_customer" AS "_p"
    ON "_p"."customer_hk" = "_h"._vf_key
      AND "_p"."snapshot_date" = (
        SELECT MAX(_vf_at) FROM "_vf_snapshots"
        WHERE _vf_at < (SELECT MIN(_vf_at) FROM "_vf_snapshots" WHERE NOT _vf_is_built)
      )
),
"load_dates_1" AS (
  SELECT "_i"."customer_hk" AS _vf_key, CAST("_i"."load_date" AS TIMESTAMP(6)) AS _vf_at
  FROM "main"."sat_customer" AS "_i"
  WHERE CAST("_i"."load_date" AS TIMESTAMP(6)) <= (
    SELECT MAX(_vf_at) FROM "_vf_snapshots" WHERE NOT _vf_is_built
  )
    AND ((
      SELECT MAX(_vf_at) FROM "_vf_snapshots"
      WHERE _vf_at < (SELECT MIN(_vf_at) FROM "_vf_snapshots" WHERE NOT _vf_is_built)
    ) IS NULL
      OR CAST("_i"."load_date" AS TIMESTAMP(6)) > (
        SELECT MAX(_vf_at) FROM "_vf_snapshots"
        WHERE _vf_at < (SELECT MIN(_vf_at) FROM "_vf_snapshots" WHERE NOT _vf_is_built)
      ))
),
"date_lists_1" AS (
  SELECT _vf_key, ARRAY_AGG(_vf_at) AS _vf_at FROM "load_dates_1" AS "_h" GROUP BY _vf_key
),
"load_dates_2" AS (
  SELECT "_i"."customer_hk" AS _vf_key, CAST("_i"."load_date" AS TIMESTAMP(6)) AS _vf_at
  FROM "main"."sat_address" AS "_i"
  WHERE CAST("_i"."load_date" AS TIMESTAMP(6)) <= (
    SELECT MAX(_vf_at) FROM "_vf_snapshots" WHERE NOT _vf_is_built
  )
    AND ((
      SELECT MAX(_vf_at) FROM "_vf_snapshots"
      WHERE _vf_at < (SELECT MIN(_vf_at) FROM "_vf_snapshots" WHERE NOT _vf_is_built)
    ) IS NULL
      OR CAST("_i"."load_date" AS TIMESTAMP(6)) > (
        SELECT MAX(_vf_at) FROM "_vf_snapshots"
        WHERE _vf_at < (SELECT MIN(_vf_at) FROM "_vf_snapshots" WHERE NOT _vf_is_built)
      ))
),
"date_lists_2" AS (
  SELECT _vf_key, ARRAY_AGG(_vf_at) AS _vf_at FROM "load_dates_2" AS "_h" GROUP BY _vf_key
),
"keys_with_dates" AS (
  SELECT "_k".*, h0._vf_at AS _vf_times_0, h1._vf_at AS _vf_times_1 FROM "hub_keys" AS "_k"
  LEFT JOIN "date_lists_1" AS h0 ON h0._vf_key = "_k"._vf_key
  LEFT JOIN "date_lists_2" AS h1 ON h1._vf_key = "_k"._vf_key
),
"pointers" AS (
  SELECT "_k"._vf_key, "_k"._vf_carried_0, "_k"._vf_carried_1, "_m"._vf_at,
    ARRAY_MAX(FILTER("_k"._vf_times_0, _vf_time -> _vf_time <= "_m"._vf_at)) AS _vf_pointer_0,
    ARRAY_MAX(FILTER("_k"._vf_times_1, _vf_time -> _vf_time <= "_m"._vf_at)) AS _vf_pointer_1
  FROM "keys_with_dates" AS "_k"
  CROSS JOIN (SELECT _vf_at FROM "_vf_snapshots" WHERE NOT _vf_is_built) AS "_m"
),
"hub_keys_2" AS (
  SELECT DISTINCT "_i"."customer_hk" AS _vf_key FROM "main"."hub_customer" AS "_i"
  WHERE "_i"."customer_hk" IS NOT NULL AND (SELECT MAX(_vf_at) FROM "_vf_snapshots") IS NOT NULL
    AND EXISTS(SELECT 1 FROM "_vf_changed_keys" AS "_k" WHERE "_k"._vf_key = "_i"."customer_hk")
),
"load_dates_1_2" AS (
  SELECT "_i"."customer_hk" AS _vf_key, CAST("_i"."load_date" AS TIMESTAMP(6)) AS _vf_at
  FROM "main"."sat_customer" AS "_i"
  WHERE EXISTS(SELECT 1 FROM "_vf_changed_keys" AS "_k" WHERE "_k"._vf_key = "_i"."customer_hk")
    AND CAST("_i"."load_date" AS TIMESTAMP(6)) <= (SELECT MAX(_vf_at) FROM "_vf_snapshots")
),
"date_lists_1_2" AS (
  SELECT _vf_key, ARRAY_AGG(_vf_at) AS _vf_at FROM "load_dates_1_2" AS "_h" GROUP BY _vf_key
),
"load_dates_2_2" AS (
  SELECT "_i"."customer_hk" AS _vf_key, CAST("_i"."load_date" AS TIMESTAMP(6)) AS _vf_at
  FROM "main"."sat_address" AS "_i"
  WHERE EXISTS(SELECT 1 FROM "_vf_changed_keys" AS "_k" WHERE "_k"._vf_key = "_i"."customer_hk")
    AND CAST("_i"."load_date" AS TIMESTAMP(6)) <= (SELECT MAX(_vf_at) FROM "_vf_snapshots")
),
"date_lists_2_2" AS (
  SELECT _vf_key, ARRAY_AGG(_vf_at) AS _vf_at FROM "load_dates_2_2" AS "_h" GROUP BY _vf_key
),
"keys_with_dates_2" AS (
  SELECT "_k".*, h0._vf_at AS _vf_times_0, h1._vf_at AS _vf_times_1 FROM "hub_keys_2" AS "_k"
  LEFT JOIN "date_lists_1_2" AS h0 ON h0._vf_key = "_k"._vf_key
  LEFT JOIN "date_lists_2_2" AS h1 ON h1._vf_key = "_k"._vf_key
),
"pointers_2" AS (
  SELECT "_k"._vf_key, "_m"._vf_at,
    ARRAY_MAX(FILTER("_k"._vf_times_0, _vf_time -> _vf_time <= "_m"._vf_at)) AS _vf_pointer_0,
    ARRAY_MAX(FILTER("_k"._vf_times_1, _vf_time -> _vf_time <= "_m"._vf_at)) AS _vf_pointer_1
  FROM "keys_with_dates_2" AS "_k"
  CROSS JOIN (SELECT _vf_at FROM "_vf_snapshots") AS "_m"
)
SELECT "_r"._vf_key AS "customer_hk", CAST("_r"._vf_at AS TIMESTAMP(6)) AS "snapshot_date",
  CAST(COALESCE("_r"._vf_pointer_0, "_r"._vf_carried_0) AS TIMESTAMP(6)) AS "sat_customer_ldts",
  CAST(COALESCE("_r"._vf_pointer_1, "_r"._vf_carried_1) AS TIMESTAMP(6)) AS "sat_address_ldts"
FROM "pointers" AS "_r"
UNION ALL
SELECT "_r"._vf_key AS "customer_hk", CAST("_r"._vf_at AS TIMESTAMP(6)) AS "snapshot_date",
  CAST("_r"._vf_pointer_0 AS TIMESTAMP(6)) AS "sat_customer_ldts",
  CAST("_r"._vf_pointer_1 AS TIMESTAMP(6)) AS "sat_address_ldts"
FROM "pointers_2" AS "_r";

-- Compare those rows with the stored ones
CREATE TABLE "_vf_different" AS
WITH "new_and_stored" AS (
  SELECT "customer_hk", "snapshot_date", "sat_customer_ldts", "sat_address_ldts", 1 AS _vf_weight
  FROM "_vf_new"
  UNION ALL
  SELECT "customer_hk", "snapshot_date", "sat_customer_ldts", "sat_address_ldts", -1 AS _vf_weight
  FROM "vf main.pit_customer" AS "_t"
  WHERE "_t"."snapshot_date" >= (SELECT _vf_start FROM "_vf_range")
    AND "_t"."snapshot_date" < ((SELECT _vf_end FROM "_vf_range") + INTERVAL '1' DAY)
    AND NOT ("_t"."snapshot_date" >= CAST('2025-01-01 00:00:00' AS TIMESTAMP(6))
      AND "_t"."snapshot_date" < (CAST('2025-02-28 00:00:00' AS TIMESTAMP(6)) + INTERVAL '1' DAY)
      AND NOT EXISTS(SELECT 1 FROM "_vf_stale_markers"))
  UNION ALL
  SELECT "customer_hk", "snapshot_date", "sat_customer_ldts", "sat_address_ldts", -1 AS _vf_weight
  FROM "vf main.pit_customer" AS "_t"
  WHERE "_t"."snapshot_date" >= (SELECT _vf_start FROM "_vf_range")
    AND "_t"."snapshot_date" < ((SELECT _vf_end FROM "_vf_range") + INTERVAL '1' DAY)
    AND "_t"."snapshot_date" >= CAST('2025-01-01 00:00:00' AS TIMESTAMP(6))
    AND "_t"."snapshot_date" < (CAST('2025-02-28 00:00:00' AS TIMESTAMP(6)) + INTERVAL '1' DAY)
    AND NOT EXISTS(SELECT 1 FROM "_vf_stale_markers")
    AND "_t"."customer_hk" IN (SELECT _vf_key FROM "_vf_changed_keys")
)
SELECT "customer_hk", "snapshot_date", "sat_customer_ldts", "sat_address_ldts",
  CAST(SUM(_vf_weight) AS INTEGER) AS _vf_weight
FROM "new_and_stored" AS "_b"
GROUP BY "customer_hk", "snapshot_date", "sat_customer_ldts", "sat_address_ldts"
HAVING SUM(_vf_weight) <> 0;

-- Test 1: ask whether later steps are needed
SELECT 0 - SUM(_vf_weight) FROM "_vf_different"
WHERE "snapshot_date" IN (SELECT _vf_at FROM "_vf_snapshots") HAVING (0 - SUM(_vf_weight)) >= 20;

-- Refuse to delete much of the table; a row here fails the load (only if test 1 returned a row)
WITH "counts" AS (
  SELECT 0 - SUM(_vf_weight) AS "rows to delete",
    (SELECT COUNT(*) FROM "vf main.pit_customer" AS "pit_customer") AS "of"
  FROM "_vf_different"
  WHERE "snapshot_date" IN (SELECT _vf_at FROM "_vf_snapshots")
),
"faults" AS (
  SELECT "_n"."rows to delete", "_n"."of" FROM "counts" AS "_n"
  WHERE "_n"."rows to delete" >= 20 AND "_n"."rows to delete" > ("_n"."of" * 0.5)
)
SELECT * FROM "faults" LIMIT 5;

-- Test 2: ask whether later steps are needed
SELECT 1 WHERE EXISTS(SELECT 1 FROM "_vf_different" WHERE _vf_weight < 0);

-- Delete the stored rows that are outdated (only if test 2 returned a row)
CREATE TABLE "_vf_remove_11" AS
WITH "different_keys" AS (SELECT "customer_hk", "snapshot_date" FROM "_vf_different")
SELECT "_t"."customer_hk", "_t"."snapshot_date", "_t"."sat_customer_ldts", "_t"."sat_address_ldts"
FROM "vf main.pit_customer" AS "_t"
WHERE EXISTS(
  SELECT 1 FROM "different_keys" AS "_s"
  WHERE "_t"."customer_hk" = "_s"."customer_hk"
    AND COALESCE("_t"."snapshot_date", CAST('2000-01-01' AS TIMESTAMP(6))) = COALESCE(
      "_s"."snapshot_date", CAST('2000-01-01' AS TIMESTAMP(6)))
    AND "_t"."snapshot_date" IS NOT DISTINCT FROM "_s"."snapshot_date"
);

-- Test 3: ask whether later steps are needed
SELECT 1 FROM "_vf_different" WHERE "customer_hk" IS NULL LIMIT 1;

-- Delete the rows that an edit has left without a key (only if test 3 returned a row)
CREATE TABLE "_vf_remove_12" AS
SELECT "_t"."customer_hk", "_t"."snapshot_date", "_t"."sat_customer_ldts", "_t"."sat_address_ldts"
FROM "vf main.pit_customer" AS "_t"
WHERE "_t"."customer_hk" IS NULL;

-- Insert the new rows (only if test 2 returned a row)
CREATE TABLE "_vf_add_13" AS
WITH "different_keys" AS (SELECT "customer_hk", "snapshot_date" FROM "_vf_different"),
"given_rows" AS (
  SELECT "customer_hk", "snapshot_date", "sat_customer_ldts", "sat_address_ldts"
  FROM "_vf_new" AS "_t"
  WHERE EXISTS(
    SELECT 1 FROM "different_keys" AS "_s"
    WHERE "_t"."customer_hk" = "_s"."customer_hk"
      AND COALESCE("_t"."snapshot_date", CAST('2000-01-01' AS TIMESTAMP(6))) = COALESCE(
        "_s"."snapshot_date", CAST('2000-01-01' AS TIMESTAMP(6)))
      AND "_t"."snapshot_date" IS NOT DISTINCT FROM "_s"."snapshot_date"
  )
)
SELECT CAST("_s"."customer_hk" AS VARCHAR) AS _vf_new_0,
  CAST("_s"."snapshot_date" AS TIMESTAMP(6)) AS _vf_new_1,
  CAST("_s"."sat_customer_ldts" AS TIMESTAMP(6)) AS _vf_new_2,
  CAST("_s"."sat_address_ldts" AS TIMESTAMP(6)) AS _vf_new_3
FROM "given_rows" AS "_s";

-- Test 4: ask whether later steps are needed
SELECT 1 WHERE NOT EXISTS(SELECT 1 FROM "_vf_different" WHERE _vf_weight < 0);

-- Insert the rows that are missing (only if test 4 returned a row)
CREATE TABLE "_vf_add_14" AS
WITH "given_rows" AS (
  SELECT "customer_hk", "snapshot_date", "sat_customer_ldts", "sat_address_ldts"
  FROM "_vf_different" AS "_t"
)
SELECT CAST("_s"."customer_hk" AS VARCHAR) AS _vf_new_0,
  CAST("_s"."snapshot_date" AS TIMESTAMP(6)) AS _vf_new_1,
  CAST("_s"."sat_customer_ldts" AS TIMESTAMP(6)) AS _vf_new_2,
  CAST("_s"."sat_address_ldts" AS TIMESTAMP(6)) AS _vf_new_3
FROM "given_rows" AS "_s";

-- Note the next build's markers
WITH "totals" AS (
  SELECT "marker", "newest", "rows", "checksum" FROM "_vf_input_totals"
  UNION ALL
  SELECT * FROM "_vf_stored_totals"
  UNION ALL
  SELECT CAST('target' AS VARCHAR) AS "marker", CAST(NULL AS TIMESTAMP(6)) AS "newest",
    CAST(COALESCE(SUM(_vf_weight), 0) AS DECIMAL(38,0)) AS "rows",
    CAST(COALESCE(SUM(CAST(CAST(FROM_BIG_ENDIAN_64(XXHASH64(TO_UTF8(JSON_FORMAT(CAST(ARRAY[CAST(
      "customer_hk" AS VARCHAR),
      CAST("snapshot_date" AS VARCHAR), CAST("sat_customer_ldts" AS VARCHAR),
      CAST("sat_address_ldts" AS VARCHAR)] AS JSON))))) AS DECIMAL(20,0)) AS DECIMAL(
        20,0)) * _vf_weight),
      0) AS DECIMAL(38,0)) AS "checksum"
  FROM "_vf_different"
  UNION ALL
  SELECT CAST('input 1' AS VARCHAR), CAST(NULL AS TIMESTAMP(6)), 0, 0
  UNION ALL
  SELECT CAST('input 2' AS VARCHAR), CAST(NULL AS TIMESTAMP(6)), 0, 0
  UNION ALL
  SELECT CAST('input 3' AS VARCHAR), CAST(NULL AS TIMESTAMP(6)), 0, 0
)
SELECT "marker",
  CONCAT_WS('|', COALESCE(CAST(MAX("newest") AS VARCHAR), ''), CAST(SUM("rows") AS VARCHAR),
    CAST(SUM("checksum") AS VARCHAR)) AS "value"
FROM "totals" AS "_t"
GROUP BY "marker"
UNION ALL
SELECT CAST('model' AS VARCHAR),
  CAST('0f1793f337ba921036ba0d9989f23039f11d88809997994e93d3488ce772854e' AS VARCHAR)
UNION ALL
SELECT CAST('range' AS VARCHAR),
  (SELECT CONCAT_WS('|', CAST(_vf_start AS VARCHAR), CAST(_vf_end AS VARCHAR)) FROM "_vf_range");

-- Count the rows read
SELECT SUM("rows") FROM "_vf_input_totals" WHERE "marker" IN ('input 1', 'input 2', 'input 3');

-- Write to main.pit_customer
MERGE INTO "main"."pit_customer" AS "_t"
USING (
  WITH "lost_rows" AS (
    SELECT "customer_hk", "snapshot_date", "sat_customer_ldts", "sat_address_ldts"
    FROM "_vf_remove_11"
    UNION ALL
    SELECT "customer_hk", "snapshot_date", "sat_customer_ldts", "sat_address_ldts"
    FROM "_vf_remove_12"
  ),
  "rows_so_far" AS (
    SELECT "customer_hk", "snapshot_date", "sat_customer_ldts", "sat_address_ldts"
    FROM "main"."pit_customer"
    WHERE FALSE
  ),
  "rows_so_far_2" AS (
    SELECT * FROM "rows_so_far" AS "_t"
    WHERE NOT EXISTS(
      SELECT 1 FROM "_vf_remove_11" AS "_s"
      WHERE COALESCE("_t"."customer_hk", CAST(0 AS VARCHAR)) = COALESCE(
        "_s"."customer_hk", CAST(0 AS VARCHAR))
        AND "_t"."customer_hk" IS NOT DISTINCT FROM "_s"."customer_hk"
        AND COALESCE("_t"."snapshot_date", CAST('2000-01-01' AS TIMESTAMP(6))) = COALESCE(
          "_s"."snapshot_date", CAST('2000-01-01' AS TIMESTAMP(6)))
        AND "_t"."snapshot_date" IS NOT DISTINCT FROM "_s"."snapshot_date"
        AND COALESCE("_t"."sat_customer_ldts", CAST('2000-01-01' AS TIMESTAMP(6))) = COALESCE(
          "_s"."sat_customer_ldts", CAST('2000-01-01' AS TIMESTAMP(6)))
        AND "_t"."sat_customer_ldts" IS NOT DISTINCT FROM "_s"."sat_customer_ldts"
        AND COALESCE("_t"."sat_address_ldts", CAST('2000-01-01' AS TIMESTAMP(6))) = COALESCE(
          "_s"."sat_address_ldts", CAST('2000-01-01' AS TIMESTAMP(6)))
        AND "_t"."sat_address_ldts" IS NOT DISTINCT FROM "_s"."sat_address_ldts"
    )
  ),
  "gained_rows" AS (
    SELECT * FROM "rows_so_far_2" AS "_t"
    WHERE NOT EXISTS(
      SELECT 1 FROM "_vf_remove_12" AS "_s"
      WHERE COALESCE("_t"."customer_hk", CAST(0 AS VARCHAR)) = COALESCE(
        "_s"."customer_hk", CAST(0 AS VARCHAR))
        AND "_t"."customer_hk" IS NOT DISTINCT FROM "_s"."customer_hk"
        AND COALESCE("_t"."snapshot_date", CAST('2000-01-01' AS TIMESTAMP(6))) = COALESCE(
          "_s"."snapshot_date", CAST('2000-01-01' AS TIMESTAMP(6)))
        AND "_t"."snapshot_date" IS NOT DISTINCT FROM "_s"."snapshot_date"
        AND COALESCE("_t"."sat_customer_ldts", CAST('2000-01-01' AS TIMESTAMP(6))) = COALESCE(
          "_s"."sat_customer_ldts", CAST('2000-01-01' AS TIMESTAMP(6)))
        AND "_t"."sat_customer_ldts" IS NOT DISTINCT FROM "_s"."sat_customer_ldts"
        AND COALESCE("_t"."sat_address_ldts", CAST('2000-01-01' AS TIMESTAMP(6))) = COALESCE(
          "_s"."sat_address_ldts", CAST('2000-01-01' AS TIMESTAMP(6)))
        AND "_t"."sat_address_ldts" IS NOT DISTINCT FROM "_s"."sat_address_ldts"
    )
    UNION ALL
    SELECT _vf_new_0 AS "customer_hk", _vf_new_1 AS "snapshot_date",
      _vf_new_2 AS "sat_customer_ldts", _vf_new_3 AS "sat_address_ldts"
    FROM "_vf_add_13"
    UNION ALL
    SELECT _vf_new_0 AS "customer_hk", _vf_new_1 AS "snapshot_date",
      _vf_new_2 AS "sat_customer_ldts", _vf_new_3 AS "sat_address_ldts"
    FROM "_vf_add_14"
  )
  SELECT DISTINCT "customer_hk", "snapshot_date", "sat_customer_ldts", "sat_address_ldts",
    TRUE AS _vf_goes
  FROM "lost_rows" AS "_l"
  UNION ALL
  SELECT "customer_hk", "snapshot_date", "sat_customer_ldts", "sat_address_ldts", FALSE AS _vf_goes
  FROM "gained_rows" AS "_g"
) AS "_s"
ON "_s"._vf_goes
  AND COALESCE("_t"."customer_hk", CAST(0 AS VARCHAR)) = COALESCE(
    "_s"."customer_hk", CAST(0 AS VARCHAR))
  AND "_t"."customer_hk" IS NOT DISTINCT FROM "_s"."customer_hk"
  AND COALESCE("_t"."snapshot_date", CAST('2000-01-01' AS TIMESTAMP(6))) = COALESCE(
    "_s"."snapshot_date", CAST('2000-01-01' AS TIMESTAMP(6)))
  AND "_t"."snapshot_date" IS NOT DISTINCT FROM "_s"."snapshot_date"
  AND COALESCE("_t"."sat_customer_ldts", CAST('2000-01-01' AS TIMESTAMP(6))) = COALESCE(
    "_s"."sat_customer_ldts", CAST('2000-01-01' AS TIMESTAMP(6)))
  AND "_t"."sat_customer_ldts" IS NOT DISTINCT FROM "_s"."sat_customer_ldts"
  AND COALESCE("_t"."sat_address_ldts", CAST('2000-01-01' AS TIMESTAMP(6))) = COALESCE(
    "_s"."sat_address_ldts", CAST('2000-01-01' AS TIMESTAMP(6)))
  AND "_t"."sat_address_ldts" IS NOT DISTINCT FROM "_s"."sat_address_ldts"
WHEN MATCHED THEN DELETE
WHEN NOT MATCHED AND NOT "_s"._vf_goes
  THEN INSERT ("customer_hk", "snapshot_date", "sat_customer_ldts", "sat_address_ldts") VALUES (
    "_s"."customer_hk", "_s"."snapshot_date", "_s"."sat_customer_ldts", "_s"."sat_address_ldts");

-- SQL table sales_lines, declared at shop/models/shop.hbv:79
-- Trino has no temporary tables, and commits each statement. So each _vf_ table is made under a
-- name of its own, which starts with vaultflow_work_, and is dropped at the end. A table named "vf
-- ..." is the stored one with the changes so far. A query is sent behind a WITH clause that defines
-- these names. The last statements write the stored tables, and leave out the _vf_ tables that were
-- skipped or are empty.

-- Make the view match its query
-- Decided at run time: nothing is run if the view is already so. If its columns cannot be replaced,
-- it is dropped and made again, with what depends on it.
CREATE OR REPLACE VIEW "main"."sales_lines" AS
WITH orders AS (
  SELECT order_hk, ordered_at, status,
         ROW_NUMBER() OVER (PARTITION BY order_hk ORDER BY load_date DESC) AS age
  FROM "main"."sat_order"
), order_lines AS (
  SELECT order_line_hk, quantity, unit_price,
         ROW_NUMBER() OVER (PARTITION BY order_line_hk ORDER BY load_date DESC) AS age
  FROM "main"."sat_order_line"
), buyers AS (
  SELECT order_hk, customer_hk,
         ROW_NUMBER() OVER (PARTITION BY order_hk ORDER BY load_date DESC) AS age
  FROM "main"."lnk_order_customer"
)
SELECT o.order_no, l.line_no, c.customer_no, p.product_code, so.ordered_at, so.status,
       sl.quantity, CAST(sl.quantity * sl.unit_price AS DECIMAL(14, 2)) AS amount
FROM "main"."lnk_order_line" l
JOIN order_lines sl ON sl.order_line_hk = l.order_line_hk AND sl.age = 1
JOIN orders so ON so.order_hk = l.order_hk AND so.age = 1
JOIN buyers b ON b.order_hk = l.order_hk AND b.age = 1
JOIN "main"."hub_order" o ON o.order_hk = l.order_hk
JOIN "main"."hub_customer" c ON c.customer_hk = b.customer_hk
JOIN "main"."hub_product" p ON p.product_hk = l.product_hk;

-- dimension dim_customer, declared at shop/models/sales.hdm:7
-- Trino has no temporary tables, and commits each statement. So each _vf_ table is made under a
-- name of its own, which starts with vaultflow_work_, and is dropped at the end. A table named "vf
-- ..." is the stored one with the changes so far. A query is sent behind a WITH clause that defines
-- these names. The last statements write the stored tables, and leave out the _vf_ tables that were
-- skipped or are empty.

-- Read the source
CREATE TABLE "_vf_source" AS
SELECT "_f"."customer_no", "_f"."customer_name", "_f"."segment", "_f"."city", "_f"."country",
  CAST("_f"."valid_from" AS TIMESTAMP(6)) AS _vf_at
FROM (
  SELECT "customer_no", "customer_name", "segment", "city", "country", "valid_from"
  FROM "main"."feed_dim_customer"
) AS "_f";

-- Refuse rows without a valid_from; a row here fails the load
WITH "faults" AS (
  SELECT "_s"._vf_at AS "valid_from", "_s"."customer_no", "_s"."customer_name", "_s"."segment",
    "_s"."city", "_s"."country"
  FROM "_vf_source" AS "_s"
  WHERE "_s"."customer_no" IS NOT NULL
    AND ("_s"._vf_at IS NULL OR "_s"._vf_at >= CAST('9999-12-31 23:59:59' AS TIMESTAMP(6)))
)
SELECT * FROM "faults" LIMIT 5;

-- Refuse a valid_from in the future; a row here fails the load
WITH "faults" AS (
  SELECT "_s"._vf_at AS "valid_from", "_s"."customer_no", "_s"."customer_name", "_s"."segment",
    "_s"."city", "_s"."country"
  FROM "_vf_source" AS "_s"
  WHERE "_s"."customer_no" IS NOT NULL AND "_s"._vf_at > CAST('2025-03-01 23:00:00' AS TIMESTAMP(6))
)
SELECT * FROM "faults" LIMIT 5;

-- Test 1: ask whether later steps are needed
SELECT 1
WHERE EXISTS(
  SELECT 1 FROM "vf main.dim_customer" AS "_t"
  WHERE "_t"."is_current"
    IS DISTINCT FROM ("_t"."date_to" = CAST('9999-12-31 23:59:59' AS TIMESTAMP(6)))
    OR ("_t"."date_to" < CAST('1900-01-01 00:00:00' AS TIMESTAMP(6))
      AND "_t"."date_to" <= "_t"."date_from")
    OR "_t"."date_to" IS NULL
);

-- Give undated rows a range (this and the next 3 only if test 1 returned a row)
CREATE TABLE "_vf_update_4" AS
WITH "given_rows" AS (
  SELECT 1 AS "version", CAST('1900-01-01 00:00:00' AS TIMESTAMP(6)) AS "date_from",
    CAST('9999-12-31 23:59:59' AS TIMESTAMP(6)) AS "date_to", TRUE AS "is_current"
)
SELECT "_t"."customer_key", "_t"."customer_no", "_t"."version", "_t"."date_from", "_t"."date_to",
  "_t"."is_current", "_t"."customer_name", "_t"."segment", "_t"."city", "_t"."country",
  "_t"."load_date", CAST("_t"."customer_key" AS BIGINT) AS _vf_new_0,
  CAST("_t"."customer_no" AS VARCHAR) AS _vf_new_1, CAST("_s"."version" AS INTEGER) AS _vf_new_2,
  CAST("_s"."date_from" AS TIMESTAMP(6)) AS _vf_new_3,
  CAST("_s"."date_to" AS TIMESTAMP(6)) AS _vf_new_4,
  CAST("_s"."is_current" AS BOOLEAN) AS _vf_new_5,
  CAST("_t"."customer_name" AS VARCHAR) AS _vf_new_6, CAST("_t"."segment" AS VARCHAR) AS _vf_new_7,
  CAST("_t"."city" AS VARCHAR) AS _vf_new_8, CAST("_t"."country" AS VARCHAR) AS _vf_new_9,
  CAST("_t"."load_date" AS TIMESTAMP(6)) AS _vf_new_10
FROM "vf main.dim_customer" AS "_t"
JOIN "given_rows" AS "_s" ON "_t"."date_from" IS NULL AND "_t"."date_to" IS NULL;

-- Open the versions that end before all time
CREATE TABLE "_vf_update_5" AS
WITH "given_rows" AS (SELECT CAST('9999-12-31 23:59:59' AS TIMESTAMP(6)) AS "date_to")
SELECT "_t"."customer_key", "_t"."customer_no", "_t"."version", "_t"."date_from", "_t"."date_to",
  "_t"."is_current", "_t"."customer_name", "_t"."segment", "_t"."city", "_t"."country",
  "_t"."load_date", CAST("_t"."customer_key" AS BIGINT) AS _vf_new_0,
  CAST("_t"."customer_no" AS VARCHAR) AS _vf_new_1, CAST("_t"."version" AS INTEGER) AS _vf_new_2,
  CAST("_t"."date_from" AS TIMESTAMP(6)) AS _vf_new_3,
  CAST("_s"."date_to" AS TIMESTAMP(6)) AS _vf_new_4,
  CAST("_t"."is_current" AS BOOLEAN) AS _vf_new_5,
  CAST("_t"."customer_name" AS VARCHAR) AS _vf_new_6, CAST("_t"."segment" AS VARCHAR) AS _vf_new_7,
  CAST("_t"."city" AS VARCHAR) AS _vf_new_8, CAST("_t"."country" AS VARCHAR) AS _vf_new_9,
  CAST("_t"."load_date" AS TIMESTAMP(6)) AS _vf_new_10
FROM "vf main.dim_customer" AS "_t"
JOIN "given_rows" AS "_s"
  ON "_t"."date_to" < CAST('1900-01-01 00:00:00' AS TIMESTAMP(6))
    AND "_t"."date_to" <= "_t"."date_from";

-- Flag open versions as current
CREATE TABLE "_vf_update_6" AS
WITH "given_rows" AS (SELECT TRUE AS "is_current")
SELECT "_t"."customer_key", "_t"."customer_no", "_t"."version", "_t"."date_from", "_t"."date_to",
  "_t"."is_current", "_t"."customer_name", "_t"."segment", "_t"."city", "_t"."country",
  "_t"."load_date", CAST("_t"."customer_key" AS BIGINT) AS _vf_new_0,
  CAST("_t"."customer_no" AS VARCHAR) AS _vf_new_1, CAST("_t"."version" AS INTEGER) AS _vf_new_2,
  CAST("_t"."date_from" AS TIMESTAMP(6)) AS _vf_new_3,
  CAST("_t"."date_to" AS TIMESTAMP(6)) AS _vf_new_4,
  CAST("_s"."is_current" AS BOOLEAN) AS _vf_new_5,
  CAST("_t"."customer_name" AS VARCHAR) AS _vf_new_6, CAST("_t"."segment" AS VARCHAR) AS _vf_new_7,
  CAST("_t"."city" AS VARCHAR) AS _vf_new_8, CAST("_t"."country" AS VARCHAR) AS _vf_new_9,
  CAST("_t"."load_date" AS TIMESTAMP(6)) AS _vf_new_10
FROM "vf main.dim_customer" AS "_t"
JOIN "given_rows" AS "_s"
  ON "_t"."is_current"
    IS DISTINCT FROM ("_t"."date_to" = CAST('9999-12-31 23:59:59' AS TIMESTAMP(6)))
    AND "_t"."date_to" = CAST('9999-12-31 23:59:59' AS TIMESTAMP(6));

-- Unflag replaced versions
CREATE TABLE "_vf_update_7" AS
WITH "given_rows" AS (SELECT FALSE AS "is_current")
SELECT "_t"."customer_key", "_t"."customer_no", "_t"."version", "_t"."date_from", "_t"."date_to",
  "_t"."is_current", "_t"."customer_name", "_t"."segment", "_t"."city", "_t"."country",
  "_t"."load_date", CAST("_t"."customer_key" AS BIGINT) AS _vf_new_0,
  CAST("_t"."customer_no" AS VARCHAR) AS _vf_new_1, CAST("_t"."version" AS INTEGER) AS _vf_new_2,
  CAST("_t"."date_from" AS TIMESTAMP(6)) AS _vf_new_3,
  CAST("_t"."date_to" AS TIMESTAMP(6)) AS _vf_new_4,
  CAST("_s"."is_current" AS BOOLEAN) AS _vf_new_5,
  CAST("_t"."customer_name" AS VARCHAR) AS _vf_new_6, CAST("_t"."segment" AS VARCHAR) AS _vf_new_7,
  CAST("_t"."city" AS VARCHAR) AS _vf_new_8, CAST("_t"."country" AS VARCHAR) AS _vf_new_9,
  CAST("_t"."load_date" AS TIMESTAMP(6)) AS _vf_new_10
FROM "vf main.dim_customer" AS "_t"
JOIN "given_rows" AS "_s"
  ON "_t"."is_current"
    IS DISTINCT FROM ("_t"."date_to" = CAST('9999-12-31 23:59:59' AS TIMESTAMP(6)))
    AND EXISTS(
      SELECT 1 FROM "vf main.dim_customer" AS "_n"
      WHERE "_n"."customer_no" = "_t"."customer_no" AND "_n"."date_from" >= "_t"."date_to"
    );

-- Test 2: ask whether later steps are needed
SELECT 1
WHERE EXISTS(SELECT 1 FROM "vf main.dim_customer" AS "_t" WHERE "_t"."customer_key" IS NULL);

-- Give a key to stored rows that lack one (only if test 2 returned a row)
CREATE TABLE "_vf_update_8" AS
WITH "keyless" AS (
  SELECT DISTINCT "_t"."customer_no", "_t"."version" FROM "vf main.dim_customer" AS "_t"
  WHERE "_t"."customer_no" IS NOT NULL AND "_t"."customer_key" IS NULL
),
"given_rows" AS (
  SELECT "_k".*,
    CAST(COALESCE(GREATEST(
      COALESCE((SELECT MAX("customer_key") FROM "vf main.dim_customer" AS "dim_customer"), 0), 0),
      COALESCE((SELECT MAX("customer_key") FROM "vf main.dim_customer" AS "dim_customer"), 0), 0)
      + ROW_NUMBER() OVER (ORDER BY "_k"."customer_no", "_k"."version") AS BIGINT) AS "customer_key"
  FROM "keyless" AS "_k"
)
SELECT "_t"."customer_key", "_t"."customer_no", "_t"."version", "_t"."date_from", "_t"."date_to",
  "_t"."is_current", "_t"."customer_name", "_t"."segment", "_t"."city", "_t"."country",
  "_t"."load_date", CAST("_s"."customer_key" AS BIGINT) AS _vf_new_0,
  CAST("_t"."customer_no" AS VARCHAR) AS _vf_new_1, CAST("_t"."version" AS INTEGER) AS _vf_new_2,
  CAST("_t"."date_from" AS TIMESTAMP(6)) AS _vf_new_3,
  CAST("_t"."date_to" AS TIMESTAMP(6)) AS _vf_new_4,
  CAST("_t"."is_current" AS BOOLEAN) AS _vf_new_5,
  CAST("_t"."customer_name" AS VARCHAR) AS _vf_new_6, CAST("_t"."segment" AS VARCHAR) AS _vf_new_7,
  CAST("_t"."city" AS VARCHAR) AS _vf_new_8, CAST("_t"."country" AS VARCHAR) AS _vf_new_9,
  CAST("_t"."load_date" AS TIMESTAMP(6)) AS _vf_new_10
FROM "vf main.dim_customer" AS "_t"
JOIN "given_rows" AS "_s"
  ON "_t"."customer_key" IS NULL AND "_s"."customer_no" = "_t"."customer_no"
    AND "_s"."version" IS NOT DISTINCT FROM "_t"."version";

-- Find the new and changed members
CREATE TABLE "_vf_members" AS
SELECT DISTINCT "_s"."customer_no" FROM "_vf_source" AS "_s"
WHERE "_s"."customer_no" IS NOT NULL
  AND NOT EXISTS(
    SELECT 1 FROM "vf main.dim_customer" AS "_t"
    WHERE "_s"."customer_no" = "_t"."customer_no"
      AND "_t"."date_to" = CAST('9999-12-31 23:59:59' AS TIMESTAMP(6))
      AND "_t"."date_from" <= "_s"._vf_at
      AND "_s"."customer_name" IS NOT DISTINCT FROM "_t"."customer_name"
      AND "_s"."segment" IS NOT DISTINCT FROM "_t"."segment"
      AND "_s"."city" IS NOT DISTINCT FROM "_t"."city"
      AND "_s"."country" IS NOT DISTINCT FROM "_t"."country"
  );

-- Read their latest versions
CREATE TABLE "_vf_latest" AS
WITH "versions" AS (
  SELECT "_t".*,
    ROW_NUMBER() OVER (
      PARTITION BY "_t"."customer_no"
      ORDER BY "_t"."date_from" DESC, "_t"."version" DESC) AS _vf_place
  FROM "vf main.dim_customer" AS "_t"
  WHERE EXISTS(SELECT 1 FROM "_vf_members" AS "_m" WHERE "_m"."customer_no" = "_t"."customer_no")
)
SELECT * FROM "versions" AS "_t"
WHERE _vf_place = 1;

-- Collect their rows, and mark the newest
CREATE TABLE "_vf_rows" AS
SELECT "_s".*, COUNT(*) OVER (PARTITION BY "_s"."customer_no", "_s"._vf_at) = 1 AS _vf_sole,
  COALESCE("_s"._vf_at < "_o"."date_from"
    OR ("_s"._vf_at < "_k"."vaultflow_confirmed"
      AND MAX(CASE WHEN "_s"._vf_at = "_k"."vaultflow_confirmed" THEN 1 ELSE 0 END) OVER (
        PARTITION BY "_s"."customer_no") = 0),
    FALSE) AS _vf_late
FROM "_vf_source" AS "_s"
LEFT JOIN "_vf_latest" AS "_o" ON "_s"."customer_no" = "_o"."customer_no"
LEFT JOIN "vf main.vaultflow_seen_dim_customer" AS "_k" ON "_k"."customer_no" = "_o"."customer_no"
WHERE "_s"."customer_no" IS NOT NULL
  AND EXISTS(SELECT 1 FROM "_vf_members" AS "_m" WHERE "_m"."customer_no" = "_s"."customer_no");

-- Collect the rows that share a key
CREATE TABLE "_vf_duplicates" AS
SELECT DISTINCT "_r"."customer_no", "_r"."customer_name", "_r"."segment", "_r"."city",
  "_r"."country", "_r"._vf_at
FROM "_vf_rows" AS "_r"
WHERE NOT "_r"._vf_sole AND NOT "_r"._vf_late;

-- Refuse different rows for one key, if nothing says which is newer; a row here fails the load
-- (only if _vf_duplicates has rows)
WITH "counted" AS (
  SELECT "_r".*, COUNT(*) OVER (PARTITION BY "_r"."customer_no", "_r"._vf_at) AS _vf_variants
  FROM "_vf_duplicates" AS "_r"
),
"faults" AS (
  SELECT "_r"._vf_at AS "valid_from", "_r"."customer_no", "_r"."customer_name", "_r"."segment",
    "_r"."city", "_r"."country"
  FROM "counted" AS "_r"
  WHERE _vf_variants > 1
  ORDER BY "_r"."customer_no", "_r"._vf_at
)
SELECT * FROM "faults" LIMIT 5;

-- Refuse to change a version that starts in the future; a row here fails the load
WITH "faults" AS (
  SELECT "customer_no", "date_from" FROM "_vf_latest"
  WHERE "date_from" > CAST('2025-03-01 23:00:00' AS TIMESTAMP(6))
)
SELECT * FROM "faults" LIMIT 5;

-- Cut each member's timeline into versions
CREATE TABLE "_vf_versions" AS
WITH "winners" AS (
  SELECT "customer_no", "customer_name", "segment", "city", "country", _vf_at
  FROM "_vf_rows" AS "_r"
  WHERE "_r"._vf_sole AND NOT "_r"._vf_late
  UNION ALL
  SELECT "customer_no", "customer_name", "segment", "city", "country", _vf_at FROM "_vf_duplicates"
),
"timeline" AS (
  SELECT "_o"."customer_no", "_o"."customer_name", "_o"."segment", "_o"."city", "_o"."country",
    0 AS _vf_incoming, "_o"."date_from" AS _vf_moment, "_o"."date_to" AS _vf_until,
    COALESCE("_o"."version", 1) AS _vf_version
  FROM "_vf_latest" AS "_o"
  UNION ALL
  SELECT "_w"."customer_no", "_w"."customer_name", "_w"."segment", "_w"."city", "_w"."country",
    1 AS _vf_incoming, "_w"._vf_at AS _vf_moment, CAST(NULL AS TIMESTAMP(6)) AS _vf_until,
    CAST(0 AS INTEGER) AS _vf_version
  FROM "winners" AS "_w"
),
"marked" AS (
  SELECT "_q".*,
    CASE
      WHEN "_q"._vf_incoming = 1
        AND (LAG("_q"._vf_incoming) OVER w3 IS NULL
          OR LAG("_q"._vf_until) OVER w3 <= "_q"._vf_moment
          OR (LAG("_q"._vf_moment) OVER w3 < "_q"._vf_moment
            AND ("_q"."customer_name" IS DISTINCT FROM LAG("_q"."customer_name") OVER w3
              OR "_q"."segment" IS DISTINCT FROM LAG("_q"."segment") OVER w3
              OR "_q"."city" IS DISTINCT FROM LAG("_q"."city") OVER w3
              OR "_q"."country" IS DISTINCT FROM LAG("_q"."country") OVER w3)))
        THEN 1
      ELSE 0
    END AS _vf_starts
  FROM "timeline" AS "_q"
  WINDOW w3 AS (PARTITION BY "_q"."customer_no" ORDER BY "_q"._vf_incoming, "_q"._vf_moment)
),
"numbered" AS (
  SELECT "_q".*, SUM("_q"._vf_starts) OVER w1 AS _vf_offset,
    FIRST_VALUE("_q"._vf_version) OVER w1 AS _vf_stored_version,
    MAX(CASE WHEN "_q"._vf_starts = 1 THEN "_q"._vf_moment END) OVER w1 AS _vf_from,
    LEAD("_q"._vf_moment) OVER w2 AS _vf_next, LEAD("_q"._vf_starts, 1, 1) OVER w2 AS _vf_ends
  FROM "marked" AS "_q"
  WINDOW w1 AS (
    PARTITION BY "_q"."customer_no"
    ORDER BY "_q"._vf_incoming, "_q"._vf_moment
    ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW),
    w2 AS (PARTITION BY "_q"."customer_no" ORDER BY "_q"._vf_incoming, "_q"._vf_moment)
)
SELECT "_q"."customer_no", "_q"."customer_name", "_q"."segment", "_q"."city", "_q"."country",
  "_q"._vf_stored_version, "_q"._vf_offset, "_q"._vf_from, "_q"._vf_next
FROM "numbered" AS "_q"
WHERE "_q"._vf_ends = 1;

-- Find the stored versions to correct
CREATE TABLE "_vf_to_correct" AS
SELECT "_o"."customer_no", "_o"."version", "_o"."date_from", "_v"."customer_name", "_v"."segment",
  "_v"."city", "_v"."country",
  COALESCE(LEAST("_o"."date_to", "_v"._vf_next), "_o"."date_to", "_v"._vf_next) AS "date_to",
  CASE WHEN "_v"._vf_next IS NOT NULL THEN FALSE ELSE "_o"."is_current" END AS "is_current",
  CAST('2025-02-28 23:00:00' AS TIMESTAMP(6)) AS "load_date"
FROM "_vf_versions" AS "_v"
JOIN "_vf_latest" AS "_o" ON "_v"."customer_no" = "_o"."customer_no"
WHERE "_v"._vf_offset = 0
  AND ("_v"."customer_name" IS DISTINCT FROM "_o"."customer_name"
    OR "_v"."segment" IS DISTINCT FROM "_o"."segment" OR "_v"."city" IS DISTINCT FROM "_o"."city"
    OR "_v"."country" IS DISTINCT FROM "_o"."country");

-- Correct them (only if _vf_to_correct has rows)
CREATE TABLE "_vf_update_17" AS
SELECT "_t"."customer_key", "_t"."customer_no", "_t"."version", "_t"."date_from", "_t"."date_to",
  "_t"."is_current", "_t"."customer_name", "_t"."segment", "_t"."city", "_t"."country",
  "_t"."load_date", CAST("_t"."customer_key" AS BIGINT) AS _vf_new_0,
  CAST("_t"."customer_no" AS VARCHAR) AS _vf_new_1, CAST("_t"."version" AS INTEGER) AS _vf_new_2,
  CAST("_t"."date_from" AS TIMESTAMP(6)) AS _vf_new_3,
  CAST("_s"."date_to" AS TIMESTAMP(6)) AS _vf_new_4,
  CAST("_s"."is_current" AS BOOLEAN) AS _vf_new_5,
  CAST("_s"."customer_name" AS VARCHAR) AS _vf_new_6, CAST("_s"."segment" AS VARCHAR) AS _vf_new_7,
  CAST("_s"."city" AS VARCHAR) AS _vf_new_8, CAST("_s"."country" AS VARCHAR) AS _vf_new_9,
  CAST("_s"."load_date" AS TIMESTAMP(6)) AS _vf_new_10
FROM "vf main.dim_customer" AS "_t"
JOIN "_vf_to_correct" AS "_s"
  ON "_s"."customer_no" = "_t"."customer_no" AND "_s"."version" IS NOT DISTINCT FROM "_t"."version"
    AND "_s"."date_from" IS NOT DISTINCT FROM "_t"."date_from";

-- Find the stored versions to close
CREATE TABLE "_vf_to_close" AS
SELECT "_o"."customer_no", "_o"."version", "_o"."date_from",
  COALESCE(LEAST("_o"."date_to", "_v"._vf_next), "_o"."date_to", "_v"._vf_next) AS "date_to",
  FALSE AS "is_current"
FROM "_vf_versions" AS "_v"
JOIN "_vf_latest" AS "_o" ON "_v"."customer_no" = "_o"."customer_no"
WHERE "_v"._vf_offset = 0 AND "_v"._vf_next IS NOT NULL
  AND NOT ("_v"."customer_name" IS DISTINCT FROM "_o"."customer_name"
    OR "_v"."segment" IS DISTINCT FROM "_o"."segment" OR "_v"."city" IS DISTINCT FROM "_o"."city"
    OR "_v"."country" IS DISTINCT FROM "_o"."country");

-- Close them (only if _vf_to_close has rows)
CREATE TABLE "_vf_update_19" AS
SELECT "_t"."customer_key", "_t"."customer_no", "_t"."version", "_t"."date_from", "_t"."date_to",
  "_t"."is_current", "_t"."customer_name", "_t"."segment", "_t"."city", "_t"."country",
  "_t"."load_date", CAST("_t"."customer_key" AS BIGINT) AS _vf_new_0,
  CAST("_t"."customer_no" AS VARCHAR) AS _vf_new_1, CAST("_t"."version" AS INTEGER) AS _vf_new_2,
  CAST("_t"."date_from" AS TIMESTAMP(6)) AS _vf_new_3,
  CAST("_s"."date_to" AS TIMESTAMP(6)) AS _vf_new_4,
  CAST("_s"."is_current" AS BOOLEAN) AS _vf_new_5,
  CAST("_t"."customer_name" AS VARCHAR) AS _vf_new_6, CAST("_t"."segment" AS VARCHAR) AS _vf_new_7,
  CAST("_t"."city" AS VARCHAR) AS _vf_new_8, CAST("_t"."country" AS VARCHAR) AS _vf_new_9,
  CAST("_t"."load_date" AS TIMESTAMP(6)) AS _vf_new_10
FROM "vf main.dim_customer" AS "_t"
JOIN "_vf_to_close" AS "_s"
  ON "_s"."customer_no" = "_t"."customer_no" AND "_s"."version" IS NOT DISTINCT FROM "_t"."version"
    AND "_s"."date_from" IS NOT DISTINCT FROM "_t"."date_from";

-- Insert the new versions
CREATE TABLE "_vf_add_20" AS
WITH "given_rows" AS (
  SELECT "_v"."customer_no", "_v"."customer_name", "_v"."segment", "_v"."city", "_v"."country",
    CAST("_v"._vf_stored_version + "_v"._vf_offset AS INTEGER) AS "version",
    "_v"._vf_from AS "date_from",
    COALESCE("_v"._vf_next, CAST('9999-12-31 23:59:59' AS TIMESTAMP(6))) AS "date_to",
    "_v"._vf_next IS NULL AS "is_current",
    CAST('2025-02-28 23:00:00' AS TIMESTAMP(6)) AS "load_date",
    CAST(COALESCE(GREATEST(
      COALESCE((SELECT MAX("customer_key") FROM "vf main.dim_customer" AS "dim_customer"), 0), 0),
      COALESCE((SELECT MAX("customer_key") FROM "vf main.dim_customer" AS "dim_customer"), 0), 0)
      + ROW_NUMBER() OVER (
        ORDER BY "_v"."customer_no", "_v"._vf_offset) AS BIGINT) AS "customer_key"
  FROM "_vf_versions" AS "_v"
  WHERE "_v"._vf_offset > 0
)
SELECT CAST("_s"."customer_key" AS BIGINT) AS _vf_new_0,
  CAST("_s"."customer_no" AS VARCHAR) AS _vf_new_1, CAST("_s"."version" AS INTEGER) AS _vf_new_2,
  CAST("_s"."date_from" AS TIMESTAMP(6)) AS _vf_new_3,
  CAST("_s"."date_to" AS TIMESTAMP(6)) AS _vf_new_4,
  CAST("_s"."is_current" AS BOOLEAN) AS _vf_new_5,
  CAST("_s"."customer_name" AS VARCHAR) AS _vf_new_6, CAST("_s"."segment" AS VARCHAR) AS _vf_new_7,
  CAST("_s"."city" AS VARCHAR) AS _vf_new_8, CAST("_s"."country" AS VARCHAR) AS _vf_new_9,
  CAST("_s"."load_date" AS TIMESTAMP(6)) AS _vf_new_10
FROM "given_rows" AS "_s";

-- Add the unknown row, if it is missing
CREATE TABLE "_vf_add_21" AS
WITH "given_rows" AS (
  SELECT CAST(0 AS BIGINT) AS "customer_key", 1 AS "version",
    CAST('1900-01-01 00:00:00' AS TIMESTAMP(6)) AS "date_from",
    CAST('9999-12-31 23:59:59' AS TIMESTAMP(6)) AS "date_to", TRUE AS "is_current",
    CAST('2025-02-28 23:00:00' AS TIMESTAMP(6)) AS "load_date"
  WHERE NOT EXISTS(
    SELECT 1 FROM "vf main.dim_customer" AS "_t" WHERE "customer_key" = CAST(0 AS BIGINT)
  )
)
SELECT CAST("_s"."customer_key" AS BIGINT) AS _vf_new_0, CAST(NULL AS VARCHAR) AS _vf_new_1,
  CAST("_s"."version" AS INTEGER) AS _vf_new_2, CAST("_s"."date_from" AS TIMESTAMP(6)) AS _vf_new_3,
  CAST("_s"."date_to" AS TIMESTAMP(6)) AS _vf_new_4,
  CAST("_s"."is_current" AS BOOLEAN) AS _vf_new_5, CAST(NULL AS VARCHAR) AS _vf_new_6,
  CAST(NULL AS VARCHAR) AS _vf_new_7, CAST(NULL AS VARCHAR) AS _vf_new_8,
  CAST(NULL AS VARCHAR) AS _vf_new_9, CAST("_s"."load_date" AS TIMESTAMP(6)) AS _vf_new_10
FROM "given_rows" AS "_s";

-- Collect the rejected rows: NULL key
CREATE TABLE "_vf_rejected" AS
WITH "rejected_rows" AS (
  SELECT "_s"._vf_at AS "valid_from", "_s"."customer_no", "_s"."customer_name", "_s"."segment",
    "_s"."city", "_s"."country", CAST('NULL key' AS VARCHAR) AS _vf_reason
  FROM "_vf_source" AS "_s"
  WHERE "_s"."customer_no" IS NULL
)
SELECT _vf_reason AS "reason",
  JSON_FORMAT(CAST(MAP(ARRAY[
    'valid_from', 'customer_no', 'customer_name', 'segment', 'city', 'country'],
    ARRAY[CAST(CASE
      WHEN STRPOS(CAST(CAST("_r"."valid_from" AS TIMESTAMP(6)) AS VARCHAR), '.') > 0
        THEN RTRIM(RTRIM(CAST(CAST("_r"."valid_from" AS TIMESTAMP(6)) AS VARCHAR), '0'), '.')
      ELSE CAST(CAST("_r"."valid_from" AS TIMESTAMP(6)) AS VARCHAR)
    END AS JSON),
      CAST("_r"."customer_no" AS JSON), CAST("_r"."customer_name" AS JSON),
      CAST("_r"."segment" AS JSON), CAST("_r"."city" AS JSON),
      CAST("_r"."country" AS JSON)]) AS JSON)) AS "content"
FROM "rejected_rows" AS "_r";

-- Store the rejects that are not stored yet (only if _vf_rejected has rows)
CREATE TABLE "_vf_add_23" AS
WITH "given_rows" AS (
  SELECT DISTINCT 'dim_customer' AS "table_name", "_r"."reason", "_r"."content",
    LOWER(TO_HEX(MD5(TO_UTF8("_r"."content")))) AS "content_hash",
    CAST('2025-02-28 23:00:00' AS TIMESTAMP(6)) AS "load_date"
  FROM "_vf_rejected" AS "_r"
  WHERE NOT EXISTS(
    SELECT 1 FROM "vf main.vaultflow_rejects" AS "kept"
    WHERE "kept"."table_name" = 'dim_customer' AND "kept"."reason" = "_r"."reason"
      AND "kept"."content_hash" = LOWER(TO_HEX(MD5(TO_UTF8("_r"."content"))))
  )
)
SELECT CAST("_s"."table_name" AS VARCHAR) AS _vf_new_0, CAST("_s"."reason" AS VARCHAR) AS _vf_new_1,
  CAST("_s"."content" AS VARCHAR) AS _vf_new_2, CAST("_s"."content_hash" AS VARCHAR) AS _vf_new_3,
  CAST("_s"."load_date" AS TIMESTAMP(6)) AS _vf_new_4
FROM "given_rows" AS "_s";

-- Test 3: ask whether later steps are needed
SELECT 1 WHERE EXISTS(SELECT 1 FROM "_vf_rows" AS "_r" WHERE "_r"._vf_late);

-- Collect the rejected rows: late (only if test 3 returned a row)
CREATE TABLE "_vf_late_rows" AS
WITH "in_order" AS (
  SELECT "_t"."customer_no", "_t"."customer_name", "_t"."segment", "_t"."city", "_t"."country",
    "_t"."date_from" AS _vf_at,
    ROW_NUMBER() OVER (
      PARTITION BY "_t"."customer_no"
      ORDER BY "_t"."date_from" NULLS FIRST, "_t"."version" NULLS FIRST) AS _vf_place
  FROM "vf main.dim_customer" AS "_t"
  WHERE EXISTS(SELECT 1 FROM "_vf_members" AS "_m" WHERE "_m"."customer_no" = "_t"."customer_no")
),
"timeline" AS (
  SELECT "_v"."customer_no", "_v"._vf_at, "_v"._vf_place FROM "in_order" AS "_v"
  UNION ALL
  SELECT "_r"."customer_no", "_r"._vf_at, CAST(NULL AS INTEGER) AS _vf_place FROM "_vf_rows" AS "_r"
  WHERE "_r"._vf_late
),
"held" AS (
  SELECT "_q"."customer_no", "_q"._vf_at,
    COALESCE(MAX("_q"._vf_place) OVER (
      PARTITION BY "_q"."customer_no"
      ORDER BY "_q"._vf_at NULLS FIRST, "_q"._vf_place
      ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW),
      1) AS _vf_place
  FROM "timeline" AS "_q"
),
"their_versions" AS (
  SELECT "_v"."customer_no", "_v"."customer_name", "_v"."segment", "_v"."city", "_v"."country",
    "_h"._vf_at
  FROM "held" AS "_h"
  JOIN "in_order" AS "_v"
    ON "_h"."customer_no" = "_v"."customer_no" AND "_h"._vf_place = "_v"._vf_place
),
"rejected_rows" AS (
  SELECT "_r"._vf_at AS "valid_from", "_r"."customer_no", "_r"."customer_name", "_r"."segment",
    "_r"."city", "_r"."country", CAST('late' AS VARCHAR) AS _vf_reason
  FROM "_vf_rows" AS "_r"
  WHERE "_r"._vf_late
    AND NOT EXISTS(
      SELECT 1 FROM "their_versions" AS "_t"
      WHERE "_r"."customer_no" = "_t"."customer_no"
        AND COALESCE("_r"."customer_name", CAST(0 AS VARCHAR)) = COALESCE(
          "_t"."customer_name", CAST(0 AS VARCHAR))
        AND "_r"."customer_name" IS NOT DISTINCT FROM "_t"."customer_name"
        AND COALESCE("_r"."segment", CAST(0 AS VARCHAR)) = COALESCE(
          "_t"."segment", CAST(0 AS VARCHAR))
        AND "_r"."segment" IS NOT DISTINCT FROM "_t"."segment"
        AND COALESCE("_r"."city", CAST(0 AS VARCHAR)) = COALESCE("_t"."city", CAST(0 AS VARCHAR))
        AND "_r"."city" IS NOT DISTINCT FROM "_t"."city"
        AND COALESCE("_r"."country", CAST(0 AS VARCHAR)) = COALESCE(
          "_t"."country", CAST(0 AS VARCHAR))
        AND "_r"."country" IS NOT DISTINCT FROM "_t"."country" AND "_t"._vf_at = "_r"._vf_at
    )
)
SELECT _vf_reason AS "reason",
  JSON_FORMAT(CAST(MAP(ARRAY[
    'valid_from', 'customer_no', 'customer_name', 'segment', 'city', 'country'],
    ARRAY[CAST(CASE
      WHEN STRPOS(CAST(CAST("_r"."valid_from" AS TIMESTAMP(6)) AS VARCHAR), '.') > 0
        THEN RTRIM(RTRIM(CAST(CAST("_r"."valid_from" AS TIMESTAMP(6)) AS VARCHAR), '0'), '.')
      ELSE CAST(CAST("_r"."valid_from" AS TIMESTAMP(6)) AS VARCHAR)
    END AS JSON),
      CAST("_r"."customer_no" AS JSON), CAST("_r"."customer_name" AS JSON),
      CAST("_r"."segment" AS JSON), CAST("_r"."city" AS JSON),
      CAST("_r"."country" AS JSON)]) AS JSON)) AS "content"
FROM "rejected_rows" AS "_r";

-- Store the rejects that are not stored yet (only if _vf_late_rows has rows)
CREATE TABLE "_vf_add_25" AS
WITH "given_rows" AS (
  SELECT DISTINCT 'dim_customer' AS "table_name", "_r"."reason", "_r"."content",
    LOWER(TO_HEX(MD5(TO_UTF8("_r"."content")))) AS "content_hash",
    CAST('2025-02-28 23:00:00' AS TIMESTAMP(6)) AS "load_date"
  FROM "_vf_late_rows" AS "_r"
  WHERE NOT EXISTS(
    SELECT 1 FROM "vf main.vaultflow_rejects" AS "kept"
    WHERE "kept"."table_name" = 'dim_customer' AND "kept"."reason" = "_r"."reason"
      AND "kept"."content_hash" = LOWER(TO_HEX(MD5(TO_UTF8("_r"."content"))))
  )
)
SELECT CAST("_s"."table_name" AS VARCHAR) AS _vf_new_0, CAST("_s"."reason" AS VARCHAR) AS _vf_new_1,
  CAST("_s"."content" AS VARCHAR) AS _vf_new_2, CAST("_s"."content_hash" AS VARCHAR) AS _vf_new_3,
  CAST("_s"."load_date" AS TIMESTAMP(6)) AS _vf_new_4
FROM "given_rows" AS "_s";

-- Count the late rows that come with a later one, and so are no accident (only if test 3 returned a
-- row)
CREATE TABLE "_vf_history" AS
WITH "in_order" AS (
  SELECT "_t"."customer_no", "_t"."customer_name", "_t"."segment", "_t"."city", "_t"."country",
    "_t"."date_from" AS _vf_at,
    ROW_NUMBER() OVER (
      PARTITION BY "_t"."customer_no"
      ORDER BY "_t"."date_from" NULLS FIRST, "_t"."version" NULLS FIRST) AS _vf_place
  FROM "vf main.dim_customer" AS "_t"
  WHERE EXISTS(SELECT 1 FROM "_vf_members" AS "_m" WHERE "_m"."customer_no" = "_t"."customer_no")
),
"timeline" AS (
  SELECT "_v"."customer_no", "_v"._vf_at, "_v"._vf_place FROM "in_order" AS "_v"
  UNION ALL
  SELECT "_r"."customer_no", "_r"._vf_at, CAST(NULL AS INTEGER) AS _vf_place FROM "_vf_rows" AS "_r"
  WHERE "_r"._vf_late
),
"held" AS (
  SELECT "_q"."customer_no", "_q"._vf_at,
    COALESCE(MAX("_q"._vf_place) OVER (
      PARTITION BY "_q"."customer_no"
      ORDER BY "_q"._vf_at NULLS FIRST, "_q"._vf_place
      ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW),
      1) AS _vf_place
  FROM "timeline" AS "_q"
),
"their_versions" AS (
  SELECT "_v"."customer_no", "_v"."customer_name", "_v"."segment", "_v"."city", "_v"."country",
    "_h"._vf_at
  FROM "held" AS "_h"
  JOIN "in_order" AS "_v"
    ON "_h"."customer_no" = "_v"."customer_no" AND "_h"._vf_place = "_v"._vf_place
),
"newest_dates" AS (
  SELECT "customer_no", MAX(_vf_at) AS _vf_at FROM "_vf_rows" GROUP BY "customer_no"
)
SELECT 1 AS _vf_one FROM "_vf_rows" AS "_r"
WHERE "_r"._vf_late
  AND NOT EXISTS(
    SELECT 1 FROM "their_versions" AS "_t"
    WHERE "_r"."customer_no" = "_t"."customer_no"
      AND COALESCE("_r"."customer_name", CAST(0 AS VARCHAR)) = COALESCE(
        "_t"."customer_name", CAST(0 AS VARCHAR))
      AND "_r"."customer_name" IS NOT DISTINCT FROM "_t"."customer_name"
      AND COALESCE("_r"."segment", CAST(0 AS VARCHAR)) = COALESCE(
        "_t"."segment", CAST(0 AS VARCHAR))
      AND "_r"."segment" IS NOT DISTINCT FROM "_t"."segment"
      AND COALESCE("_r"."city", CAST(0 AS VARCHAR)) = COALESCE("_t"."city", CAST(0 AS VARCHAR))
      AND "_r"."city" IS NOT DISTINCT FROM "_t"."city"
      AND COALESCE("_r"."country", CAST(0 AS VARCHAR)) = COALESCE(
        "_t"."country", CAST(0 AS VARCHAR))
      AND "_r"."country" IS NOT DISTINCT FROM "_t"."country" AND "_t"._vf_at = "_r"._vf_at
  )
  AND EXISTS(
    SELECT 1 FROM "newest_dates" AS "_n"
    WHERE "_n"."customer_no" = "_r"."customer_no" AND "_n"._vf_at > "_r"._vf_at
  );

-- Find the members whose newest row is not stored
CREATE TABLE "_vf_confirmed" AS
WITH "newest_dates" AS (
  SELECT "_s"."customer_no", MAX("_s"._vf_at) AS "vaultflow_confirmed" FROM "_vf_source" AS "_s"
  WHERE "_s"."customer_no" IS NOT NULL AND "_s"._vf_at IS NOT NULL
  GROUP BY "_s"."customer_no"
)
SELECT "_n"."customer_no", "_n"."vaultflow_confirmed" FROM "newest_dates" AS "_n"
WHERE NOT EXISTS(
  SELECT 1 FROM "vf main.dim_customer" AS "_t"
  WHERE "_t"."customer_no" = "_n"."customer_no" AND "_t"."date_from" >= "_n"."vaultflow_confirmed"
)
  AND NOT EXISTS(
    SELECT 1 FROM "vf main.vaultflow_seen_dim_customer" AS "_t"
    WHERE "_t"."customer_no" = "_n"."customer_no"
      AND "_t"."vaultflow_confirmed" >= "_n"."vaultflow_confirmed"
  );

-- Forget their old times (this and the next 1 only if _vf_confirmed has rows)
CREATE TABLE "_vf_remove_28" AS
WITH "given_rows" AS (SELECT "customer_no", "vaultflow_confirmed" FROM "_vf_confirmed")
SELECT "_t"."customer_no", "_t"."vaultflow_confirmed"
FROM "vf main.vaultflow_seen_dim_customer" AS "_t"
WHERE EXISTS(SELECT 1 FROM "given_rows" AS "_s" WHERE "_s"."customer_no" = "_t"."customer_no");

-- Remember the new ones
CREATE TABLE "_vf_add_29" AS
WITH "given_rows" AS (SELECT "customer_no", "vaultflow_confirmed" FROM "_vf_confirmed")
SELECT CAST("_s"."customer_no" AS VARCHAR) AS _vf_new_0,
  CAST("_s"."vaultflow_confirmed" AS TIMESTAMP(6)) AS _vf_new_1
FROM "given_rows" AS "_s";

-- Count the rows late
SELECT COUNT(*) FROM "_vf_rows" AS "_r" WHERE "_r"._vf_late;

-- Write to main.vaultflow_rejects
INSERT INTO "main"."vaultflow_rejects" (
  "table_name", "reason", "content", "content_hash", "load_date")
SELECT "table_name", "reason", "content", "content_hash", "load_date"
FROM "main"."vaultflow_rejects"
WHERE FALSE
UNION ALL
SELECT _vf_new_0 AS "table_name", _vf_new_1 AS "reason", _vf_new_2 AS "content",
  _vf_new_3 AS "content_hash", _vf_new_4 AS "load_date"
FROM "_vf_add_23"
UNION ALL
SELECT _vf_new_0 AS "table_name", _vf_new_1 AS "reason", _vf_new_2 AS "content",
  _vf_new_3 AS "content_hash", _vf_new_4 AS "load_date"
FROM "_vf_add_25";

-- Write to main.dim_customer
MERGE INTO "main"."dim_customer" AS "_t"
USING (
  WITH "lost_rows" AS (
    SELECT "customer_key", "customer_no", "version", "date_from", "date_to", "is_current",
      "customer_name", "segment", "city", "country", "load_date"
    FROM "_vf_update_4"
    UNION ALL
    SELECT "customer_key", "customer_no", "version", "date_from", "date_to", "is_current",
      "customer_name", "segment", "city", "country", "load_date"
    FROM "_vf_update_5"
    UNION ALL
    SELECT "customer_key", "customer_no", "version", "date_from", "date_to", "is_current",
      "customer_name", "segment", "city", "country", "load_date"
    FROM "_vf_update_6"
    UNION ALL
    SELECT "customer_key", "customer_no", "version", "date_from", "date_to", "is_current",
      "customer_name", "segment", "city", "country", "load_date"
    FROM "_vf_update_7"
    UNION ALL
    SELECT "customer_key", "customer_no", "version", "date_from", "date_to", "is_current",
      "customer_name", "segment", "city", "country", "load_date"
    FROM "_vf_update_8"
    UNION ALL
    SELECT "customer_key", "customer_no", "version", "date_from", "date_to", "is_current",
      "customer_name", "segment", "city", "country", "load_date"
    FROM "_vf_update_17"
    UNION ALL
    SELECT "customer_key", "customer_no", "version", "date_from", "date_to", "is_current",
      "customer_name", "segment", "city", "country", "load_date"
    FROM "_vf_update_19"
  ),
  "rows_so_far" AS (
    SELECT "customer_key", "customer_no", "version", "date_from", "date_to", "is_current",
      "customer_name", "segment", "city", "country", "load_date"
    FROM "main"."dim_customer"
    WHERE FALSE
  ),
  "rows_so_far_2" AS (
    SELECT * FROM "rows_so_far" AS "_t"
    WHERE NOT EXISTS(
      SELECT 1 FROM "_vf_update_4" AS "_s"
      WHERE COALESCE("_t"."customer_key", CAST(0 AS BIGINT)) = COALESCE(
        "_s"."customer_key", CAST(0 AS BIGINT))
        AND "_t"."customer_key" IS NOT DISTINCT FROM "_s"."customer_key"
        AND COALESCE("_t"."customer_no", CAST(0 AS VARCHAR)) = COALESCE(
          "_s"."customer_no", CAST(0 AS VARCHAR))
        AND "_t"."customer_no" IS NOT DISTINCT FROM "_s"."customer_no"
        AND COALESCE("_t"."version", CAST(0 AS INTEGER)) = COALESCE(
          "_s"."version", CAST(0 AS INTEGER))
        AND "_t"."version" IS NOT DISTINCT FROM "_s"."version"
        AND COALESCE("_t"."date_from", CAST('2000-01-01' AS TIMESTAMP(6))) = COALESCE(
          "_s"."date_from", CAST('2000-01-01' AS TIMESTAMP(6)))
        AND "_t"."date_from" IS NOT DISTINCT FROM "_s"."date_from"
        AND COALESCE("_t"."date_to", CAST('2000-01-01' AS TIMESTAMP(6))) = COALESCE(
          "_s"."date_to", CAST('2000-01-01' AS TIMESTAMP(6)))
        AND "_t"."date_to" IS NOT DISTINCT FROM "_s"."date_to"
        AND COALESCE("_t"."is_current", CAST(0 AS BOOLEAN)) = COALESCE(
          "_s"."is_current", CAST(0 AS BOOLEAN))
        AND "_t"."is_current" IS NOT DISTINCT FROM "_s"."is_current"
        AND COALESCE("_t"."customer_name", CAST(0 AS VARCHAR)) = COALESCE(
          "_s"."customer_name", CAST(0 AS VARCHAR))
        AND "_t"."customer_name" IS NOT DISTINCT FROM "_s"."customer_name"
        AND COALESCE("_t"."segment", CAST(0 AS VARCHAR)) = COALESCE(
          "_s"."segment", CAST(0 AS VARCHAR))
        AND "_t"."segment" IS NOT DISTINCT FROM "_s"."segment"
        AND COALESCE("_t"."city", CAST(0 AS VARCHAR)) = COALESCE("_s"."city", CAST(0 AS VARCHAR))
        AND "_t"."city" IS NOT DISTINCT FROM "_s"."city"
        AND COALESCE("_t"."country", CAST(0 AS VARCHAR)) = COALESCE(
          "_s"."country", CAST(0 AS VARCHAR))
        AND "_t"."country" IS NOT DISTINCT FROM "_s"."country"
        AND COALESCE("_t"."load_date", CAST('2000-01-01' AS TIMESTAMP(6))) = COALESCE(
          "_s"."load_date", CAST('2000-01-01' AS TIMESTAMP(6)))
        AND "_t"."load_date" IS NOT DISTINCT FROM "_s"."load_date"
    )
    UNION ALL
    SELECT _vf_new_0 AS "customer_key", _vf_new_1 AS "customer_no", _vf_new_2 AS "version",
      _vf_new_3 AS "date_from", _vf_new_4 AS "date_to", _vf_new_5 AS "is_current",
      _vf_new_6 AS "customer_name", _vf_new_7 AS "segment", _vf_new_8 AS "city",
      _vf_new_9 AS "country", _vf_new_10 AS "load_date"
    FROM "_vf_update_4"
  ),
  "rows_so_far_3" AS (
    SELECT * FROM "rows_so_far_2" AS "_t"
    WHERE NOT EXISTS(
      SELECT 1 FROM "_vf_update_5" AS "_s"
      WHERE COALESCE("_t"."customer_key", CAST(0 AS BIGINT)) = COALESCE(
        "_s"."customer_key", CAST(0 AS BIGINT))
        AND "_t"."customer_key" IS NOT DISTINCT FROM "_s"."customer_key"
        AND COALESCE("_t"."customer_no", CAST(0 AS VARCHAR)) = COALESCE(
          "_s"."customer_no", CAST(0 AS VARCHAR))
        AND "_t"."customer_no" IS NOT DISTINCT FROM "_s"."customer_no"
        AND COALESCE("_t"."version", CAST(0 AS INTEGER)) = COALESCE(
          "_s"."version", CAST(0 AS INTEGER))
        AND "_t"."version" IS NOT DISTINCT FROM "_s"."version"
        AND COALESCE("_t"."date_from", CAST('2000-01-01' AS TIMESTAMP(6))) = COALESCE(
          "_s"."date_from", CAST('2000-01-01' AS TIMESTAMP(6)))
        AND "_t"."date_from" IS NOT DISTINCT FROM "_s"."date_from"
        AND COALESCE("_t"."date_to", CAST('2000-01-01' AS TIMESTAMP(6))) = COALESCE(
          "_s"."date_to", CAST('2000-01-01' AS TIMESTAMP(6)))
        AND "_t"."date_to" IS NOT DISTINCT FROM "_s"."date_to"
        AND COALESCE("_t"."is_current", CAST(0 AS BOOLEAN)) = COALESCE(
          "_s"."is_current", CAST(0 AS BOOLEAN))
        AND "_t"."is_current" IS NOT DISTINCT FROM "_s"."is_current"
        AND COALESCE("_t"."customer_name", CAST(0 AS VARCHAR)) = COALESCE(
          "_s"."customer_name", CAST(0 AS VARCHAR))
        AND "_t"."customer_name" IS NOT DISTINCT FROM "_s"."customer_name"
        AND COALESCE("_t"."segment", CAST(0 AS VARCHAR)) = COALESCE(
          "_s"."segment", CAST(0 AS VARCHAR))
        AND "_t"."segment" IS NOT DISTINCT FROM "_s"."segment"
        AND COALESCE("_t"."city", CAST(0 AS VARCHAR)) = COALESCE("_s"."city", CAST(0 AS VARCHAR))
        AND "_t"."city" IS NOT DISTINCT FROM "_s"."city"
        AND COALESCE("_t"."country", CAST(0 AS VARCHAR)) = COALESCE(
          "_s"."country", CAST(0 AS VARCHAR))
        AND "_t"."country" IS NOT DISTINCT FROM "_s"."country"
        AND COALESCE("_t"."load_date", CAST('2000-01-01' AS TIMESTAMP(6))) = COALESCE(
          "_s"."load_date", CAST('2000-01-01' AS TIMESTAMP(6)))
        AND "_t"."load_date" IS NOT DISTINCT FROM "_s"."load_date"
    )
    UNION ALL
    SELECT _vf_new_0 AS "customer_key", _vf_new_1 AS "customer_no", _vf_new_2 AS "version",
      _vf_new_3 AS "date_from", _vf_new_4 AS "date_to", _vf_new_5 AS "is_current",
      _vf_new_6 AS "customer_name", _vf_new_7 AS "segment", _vf_new_8 AS "city",
      _vf_new_9 AS "country", _vf_new_10 AS "load_date"
    FROM "_vf_update_5"
  ),
  "rows_so_far_4" AS (
    SELECT * FROM "rows_so_far_3" AS "_t"
    WHERE NOT EXISTS(
      SELECT 1 FROM "_vf_update_6" AS "_s"
      WHERE COALESCE("_t"."customer_key", CAST(0 AS BIGINT)) = COALESCE(
        "_s"."customer_key", CAST(0 AS BIGINT))
        AND "_t"."customer_key" IS NOT DISTINCT FROM "_s"."customer_key"
        AND COALESCE("_t"."customer_no", CAST(0 AS VARCHAR)) = COALESCE(
          "_s"."customer_no", CAST(0 AS VARCHAR))
        AND "_t"."customer_no" IS NOT DISTINCT FROM "_s"."customer_no"
        AND COALESCE("_t"."version", CAST(0 AS INTEGER)) = COALESCE(
          "_s"."version", CAST(0 AS INTEGER))
        AND "_t"."version" IS NOT DISTINCT FROM "_s"."version"
        AND COALESCE("_t"."date_from", CAST('2000-01-01' AS TIMESTAMP(6))) = COALESCE(
          "_s"."date_from", CAST('2000-01-01' AS TIMESTAMP(6)))
        AND "_t"."date_from" IS NOT DISTINCT FROM "_s"."date_from"
        AND COALESCE("_t"."date_to", CAST('2000-01-01' AS TIMESTAMP(6))) = COALESCE(
          "_s"."date_to", CAST('2000-01-01' AS TIMESTAMP(6)))
        AND "_t"."date_to" IS NOT DISTINCT FROM "_s"."date_to"
        AND COALESCE("_t"."is_current", CAST(0 AS BOOLEAN)) = COALESCE(
          "_s"."is_current", CAST(0 AS BOOLEAN))
        AND "_t"."is_current" IS NOT DISTINCT FROM "_s"."is_current"
        AND COALESCE("_t"."customer_name", CAST(0 AS VARCHAR)) = COALESCE(
          "_s"."customer_name", CAST(0 AS VARCHAR))
        AND "_t"."customer_name" IS NOT DISTINCT FROM "_s"."customer_name"
        AND COALESCE("_t"."segment", CAST(0 AS VARCHAR)) = COALESCE(
          "_s"."segment", CAST(0 AS VARCHAR))
        AND "_t"."segment" IS NOT DISTINCT FROM "_s"."segment"
        AND COALESCE("_t"."city", CAST(0 AS VARCHAR)) = COALESCE("_s"."city", CAST(0 AS VARCHAR))
        AND "_t"."city" IS NOT DISTINCT FROM "_s"."city"
        AND COALESCE("_t"."country", CAST(0 AS VARCHAR)) = COALESCE(
          "_s"."country", CAST(0 AS VARCHAR))
        AND "_t"."country" IS NOT DISTINCT FROM "_s"."country"
        AND COALESCE("_t"."load_date", CAST('2000-01-01' AS TIMESTAMP(6))) = COALESCE(
          "_s"."load_date", CAST('2000-01-01' AS TIMESTAMP(6)))
        AND "_t"."load_date" IS NOT DISTINCT FROM "_s"."load_date"
    )
    UNION ALL
    SELECT _vf_new_0 AS "customer_key", _vf_new_1 AS "customer_no", _vf_new_2 AS "version",
      _vf_new_3 AS "date_from", _vf_new_4 AS "date_to", _vf_new_5 AS "is_current",
      _vf_new_6 AS "customer_name", _vf_new_7 AS "segment", _vf_new_8 AS "city",
      _vf_new_9 AS "country", _vf_new_10 AS "load_date"
    FROM "_vf_update_6"
  ),
  "rows_so_far_5" AS (
    SELECT * FROM "rows_so_far_4" AS "_t"
    WHERE NOT EXISTS(
      SELECT 1 FROM "_vf_update_7" AS "_s"
      WHERE COALESCE("_t"."customer_key", CAST(0 AS BIGINT)) = COALESCE(
        "_s"."customer_key", CAST(0 AS BIGINT))
        AND "_t"."customer_key" IS NOT DISTINCT FROM "_s"."customer_key"
        AND COALESCE("_t"."customer_no", CAST(0 AS VARCHAR)) = COALESCE(
          "_s"."customer_no", CAST(0 AS VARCHAR))
        AND "_t"."customer_no" IS NOT DISTINCT FROM "_s"."customer_no"
        AND COALESCE("_t"."version", CAST(0 AS INTEGER)) = COALESCE(
          "_s"."version", CAST(0 AS INTEGER))
        AND "_t"."version" IS NOT DISTINCT FROM "_s"."version"
        AND COALESCE("_t"."date_from", CAST('2000-01-01' AS TIMESTAMP(6))) = COALESCE(
          "_s"."date_from", CAST('2000-01-01' AS TIMESTAMP(6)))
        AND "_t"."date_from" IS NOT DISTINCT FROM "_s"."date_from"
        AND COALESCE("_t"."date_to", CAST('2000-01-01' AS TIMESTAMP(6))) = COALESCE(
          "_s"."date_to", CAST('2000-01-01' AS TIMESTAMP(6)))
        AND "_t"."date_to" IS NOT DISTINCT FROM "_s"."date_to"
        AND COALESCE("_t"."is_current", CAST(0 AS BOOLEAN)) = COALESCE(
          "_s"."is_current", CAST(0 AS BOOLEAN))
        AND "_t"."is_current" IS NOT DISTINCT FROM "_s"."is_current"
        AND COALESCE("_t"."customer_name", CAST(0 AS VARCHAR)) = COALESCE(
          "_s"."customer_name", CAST(0 AS VARCHAR))
        AND "_t"."customer_name" IS NOT DISTINCT FROM "_s"."customer_name"
        AND COALESCE("_t"."segment", CAST(0 AS VARCHAR)) = COALESCE(
          "_s"."segment", CAST(0 AS VARCHAR))
        AND "_t"."segment" IS NOT DISTINCT FROM "_s"."segment"
        AND COALESCE("_t"."city", CAST(0 AS VARCHAR)) = COALESCE("_s"."city", CAST(0 AS VARCHAR))
        AND "_t"."city" IS NOT DISTINCT FROM "_s"."city"
        AND COALESCE("_t"."country", CAST(0 AS VARCHAR)) = COALESCE(
          "_s"."country", CAST(0 AS VARCHAR))
        AND "_t"."country" IS NOT DISTINCT FROM "_s"."country"
        AND COALESCE("_t"."load_date", CAST('2000-01-01' AS TIMESTAMP(6))) = COALESCE(
          "_s"."load_date", CAST('2000-01-01' AS TIMESTAMP(6)))
        AND "_t"."load_date" IS NOT DISTINCT FROM "_s"."load_date"
    )
    UNION ALL
    SELECT _vf_new_0 AS "customer_key", _vf_new_1 AS "customer_no", _vf_new_2 AS "version",
      _vf_new_3 AS "date_from", _vf_new_4 AS "date_to", _vf_new_5 AS "is_current",
      _vf_new_6 AS "customer_name", _vf_new_7 AS "segment", _vf_new_8 AS "city",
      _vf_new_9 AS "country", _vf_new_10 AS "load_date"
    FROM "_vf_update_7"
  ),
  "rows_so_far_6" AS (
    SELECT * FROM "rows_so_far_5" AS "_t"
    WHERE NOT EXISTS(
      SELECT 1 FROM "_vf_update_8" AS "_s"
      WHERE COALESCE("_t"."customer_key", CAST(0 AS BIGINT)) = COALESCE(
        "_s"."customer_key", CAST(0 AS BIGINT))
        AND "_t"."customer_key" IS NOT DISTINCT FROM "_s"."customer_key"
        AND COALESCE("_t"."customer_no", CAST(0 AS VARCHAR)) = COALESCE(
          "_s"."customer_no", CAST(0 AS VARCHAR))
        AND "_t"."customer_no" IS NOT DISTINCT FROM "_s"."customer_no"
        AND COALESCE("_t"."version", CAST(0 AS INTEGER)) = COALESCE(
          "_s"."version", CAST(0 AS INTEGER))
        AND "_t"."version" IS NOT DISTINCT FROM "_s"."version"
        AND COALESCE("_t"."date_from", CAST('2000-01-01' AS TIMESTAMP(6))) = COALESCE(
          "_s"."date_from", CAST('2000-01-01' AS TIMESTAMP(6)))
        AND "_t"."date_from" IS NOT DISTINCT FROM "_s"."date_from"
        AND COALESCE("_t"."date_to", CAST('2000-01-01' AS TIMESTAMP(6))) = COALESCE(
          "_s"."date_to", CAST('2000-01-01' AS TIMESTAMP(6)))
        AND "_t"."date_to" IS NOT DISTINCT FROM "_s"."date_to"
        AND COALESCE("_t"."is_current", CAST(0 AS BOOLEAN)) = COALESCE(
          "_s"."is_current", CAST(0 AS BOOLEAN))
        AND "_t"."is_current" IS NOT DISTINCT FROM "_s"."is_current"
        AND COALESCE("_t"."customer_name", CAST(0 AS VARCHAR)) = COALESCE(
          "_s"."customer_name", CAST(0 AS VARCHAR))
        AND "_t"."customer_name" IS NOT DISTINCT FROM "_s"."customer_name"
        AND COALESCE("_t"."segment", CAST(0 AS VARCHAR)) = COALESCE(
          "_s"."segment", CAST(0 AS VARCHAR))
        AND "_t"."segment" IS NOT DISTINCT FROM "_s"."segment"
        AND COALESCE("_t"."city", CAST(0 AS VARCHAR)) = COALESCE("_s"."city", CAST(0 AS VARCHAR))
        AND "_t"."city" IS NOT DISTINCT FROM "_s"."city"
        AND COALESCE("_t"."country", CAST(0 AS VARCHAR)) = COALESCE(
          "_s"."country", CAST(0 AS VARCHAR))
        AND "_t"."country" IS NOT DISTINCT FROM "_s"."country"
        AND COALESCE("_t"."load_date", CAST('2000-01-01' AS TIMESTAMP(6))) = COALESCE(
          "_s"."load_date", CAST('2000-01-01' AS TIMESTAMP(6)))
        AND "_t"."load_date" IS NOT DISTINCT FROM "_s"."load_date"
    )
    UNION ALL
    SELECT _vf_new_0 AS "customer_key", _vf_new_1 AS "customer_no", _vf_new_2 AS "version",
      _vf_new_3 AS "date_from", _vf_new_4 AS "date_to", _vf_new_5 AS "is_current",
      _vf_new_6 AS "customer_name", _vf_new_7 AS "segment", _vf_new_8 AS "city",
      _vf_new_9 AS "country", _vf_new_10 AS "load_date"
    FROM "_vf_update_8"
  ),
  "rows_so_far_7" AS (
    SELECT * FROM "rows_so_far_6" AS "_t"
    WHERE NOT EXISTS(
      SELECT 1 FROM "_vf_update_17" AS "_s"
      WHERE COALESCE("_t"."customer_key", CAST(0 AS BIGINT)) = COALESCE(
        "_s"."customer_key", CAST(0 AS BIGINT))
        AND "_t"."customer_key" IS NOT DISTINCT FROM "_s"."customer_key"
        AND COALESCE("_t"."customer_no", CAST(0 AS VARCHAR)) = COALESCE(
          "_s"."customer_no", CAST(0 AS VARCHAR))
        AND "_t"."customer_no" IS NOT DISTINCT FROM "_s"."customer_no"
        AND COALESCE("_t"."version", CAST(0 AS INTEGER)) = COALESCE(
          "_s"."version", CAST(0 AS INTEGER))
        AND "_t"."version" IS NOT DISTINCT FROM "_s"."version"
        AND COALESCE("_t"."date_from", CAST('2000-01-01' AS TIMESTAMP(6))) = COALESCE(
          "_s"."date_from", CAST('2000-01-01' AS TIMESTAMP(6)))
        AND "_t"."date_from" IS NOT DISTINCT FROM "_s"."date_from"
        AND COALESCE("_t"."date_to", CAST('2000-01-01' AS TIMESTAMP(6))) = COALESCE(
          "_s"."date_to", CAST('2000-01-01' AS TIMESTAMP(6)))
        AND "_t"."date_to" IS NOT DISTINCT FROM "_s"."date_to"
        AND COALESCE("_t"."is_current", CAST(0 AS BOOLEAN)) = COALESCE(
          "_s"."is_current", CAST(0 AS BOOLEAN))
        AND "_t"."is_current" IS NOT DISTINCT FROM "_s"."is_current"
        AND COALESCE("_t"."customer_name", CAST(0 AS VARCHAR)) = COALESCE(
          "_s"."customer_name", CAST(0 AS VARCHAR))
        AND "_t"."customer_name" IS NOT DISTINCT FROM "_s"."customer_name"
        AND COALESCE("_t"."segment", CAST(0 AS VARCHAR)) = COALESCE(
          "_s"."segment", CAST(0 AS VARCHAR))
        AND "_t"."segment" IS NOT DISTINCT FROM "_s"."segment"
        AND COALESCE("_t"."city", CAST(0 AS VARCHAR)) = COALESCE("_s"."city", CAST(0 AS VARCHAR))
        AND "_t"."city" IS NOT DISTINCT FROM "_s"."city"
        AND COALESCE("_t"."country", CAST(0 AS VARCHAR)) = COALESCE(
          "_s"."country", CAST(0 AS VARCHAR))
        AND "_t"."country" IS NOT DISTINCT FROM "_s"."country"
        AND COALESCE("_t"."load_date", CAST('2000-01-01' AS TIMESTAMP(6))) = COALESCE(
          "_s"."load_date", CAST('2000-01-01' AS TIMESTAMP(6)))
        AND "_t"."load_date" IS NOT DISTINCT FROM "_s"."load_date"
    )
    UNION ALL
    SELECT _vf_new_0 AS "customer_key", _vf_new_1 AS "customer_no", _vf_new_2 AS "version",
      _vf_new_3 AS "date_from", _vf_new_4 AS "date_to", _vf_new_5 AS "is_current",
      _vf_new_6 AS "customer_name", _vf_new_7 AS "segment", _vf_new_8 AS "city",
      _vf_new_9 AS "country", _vf_new_10 AS "load_date"
    FROM "_vf_update_17"
  ),
  "gained_rows" AS (
    SELECT * FROM "rows_so_far_7" AS "_t"
    WHERE NOT EXISTS(
      SELECT 1 FROM "_vf_update_19" AS "_s"
      WHERE COALESCE("_t"."customer_key", CAST(0 AS BIGINT)) = COALESCE(
        "_s"."customer_key", CAST(0 AS BIGINT))
        AND "_t"."customer_key" IS NOT DISTINCT FROM "_s"."customer_key"
        AND COALESCE("_t"."customer_no", CAST(0 AS VARCHAR)) = COALESCE(
          "_s"."customer_no", CAST(0 AS VARCHAR))
        AND "_t"."customer_no" IS NOT DISTINCT FROM "_s"."customer_no"
        AND COALESCE("_t"."version", CAST(0 AS INTEGER)) = COALESCE(
          "_s"."version", CAST(0 AS INTEGER))
        AND "_t"."version" IS NOT DISTINCT FROM "_s"."version"
        AND COALESCE("_t"."date_from", CAST('2000-01-01' AS TIMESTAMP(6))) = COALESCE(
          "_s"."date_from", CAST('2000-01-01' AS TIMESTAMP(6)))
        AND "_t"."date_from" IS NOT DISTINCT FROM "_s"."date_from"
        AND COALESCE("_t"."date_to", CAST('2000-01-01' AS TIMESTAMP(6))) = COALESCE(
          "_s"."date_to", CAST('2000-01-01' AS TIMESTAMP(6)))
        AND "_t"."date_to" IS NOT DISTINCT FROM "_s"."date_to"
        AND COALESCE("_t"."is_current", CAST(0 AS BOOLEAN)) = COALESCE(
          "_s"."is_current", CAST(0 AS BOOLEAN))
        AND "_t"."is_current" IS NOT DISTINCT FROM "_s"."is_current"
        AND COALESCE("_t"."customer_name", CAST(0 AS VARCHAR)) = COALESCE(
          "_s"."customer_name", CAST(0 AS VARCHAR))
        AND "_t"."customer_name" IS NOT DISTINCT FROM "_s"."customer_name"
        AND COALESCE("_t"."segment", CAST(0 AS VARCHAR)) = COALESCE(
          "_s"."segment", CAST(0 AS VARCHAR))
        AND "_t"."segment" IS NOT DISTINCT FROM "_s"."segment"
        AND COALESCE("_t"."city", CAST(0 AS VARCHAR)) = COALESCE("_s"."city", CAST(0 AS VARCHAR))
        AND "_t"."city" IS NOT DISTINCT FROM "_s"."city"
        AND COALESCE("_t"."country", CAST(0 AS VARCHAR)) = COALESCE(
          "_s"."country", CAST(0 AS VARCHAR))
        AND "_t"."country" IS NOT DISTINCT FROM "_s"."country"
        AND COALESCE("_t"."load_date", CAST('2000-01-01' AS TIMESTAMP(6))) = COALESCE(
          "_s"."load_date", CAST('2000-01-01' AS TIMESTAMP(6)))
        AND "_t"."load_date" IS NOT DISTINCT FROM "_s"."load_date"
    )
    UNION ALL
    SELECT _vf_new_0 AS "customer_key", _vf_new_1 AS "customer_no", _vf_new_2 AS "version",
      _vf_new_3 AS "date_from", _vf_new_4 AS "date_to", _vf_new_5 AS "is_current",
      _vf_new_6 AS "customer_name", _vf_new_7 AS "segment", _vf_new_8 AS "city",
      _vf_new_9 AS "country", _vf_new_10 AS "load_date"
    FROM "_vf_update_19"
    UNION ALL
    SELECT _vf_new_0 AS "customer_key", _vf_new_1 AS "customer_no", _vf_new_2 AS "version",
      _vf_new_3 AS "date_from", _vf_new_4 AS "date_to", _vf_new_5 AS "is_current",
      _vf_new_6 AS "customer_name", _vf_new_7 AS "segment", _vf_new_8 AS "city",
      _vf_new_9 AS "country", _vf_new_10 AS "load_date"
    FROM "_vf_add_20"
    UNION ALL
    SELECT _vf_new_0 AS "customer_key", _vf_new_1 AS "customer_no", _vf_new_2 AS "version",
      _vf_new_3 AS "date_from", _vf_new_4 AS "date_to", _vf_new_5 AS "is_current",
      _vf_new_6 AS "customer_name", _vf_new_7 AS "segment", _vf_new_8 AS "city",
      _vf_new_9 AS "country", _vf_new_10 AS "load_date"
    FROM "_vf_add_21"
  )
  SELECT DISTINCT "customer_key", "customer_no", "version", "date_from", "date_to", "is_current",
    "customer_name", "segment", "city", "country", "load_date", TRUE AS _vf_goes
  FROM "lost_rows" AS "_l"
  UNION ALL
  SELECT "customer_key", "customer_no", "version", "date_from", "date_to", "is_current",
    "customer_name", "segment", "city", "country", "load_date", FALSE AS _vf_goes
  FROM "gained_rows" AS "_g"
) AS "_s"
ON "_s"._vf_goes
  AND COALESCE("_t"."customer_key", CAST(0 AS BIGINT)) = COALESCE(
    "_s"."customer_key", CAST(0 AS BIGINT))
  AND "_t"."customer_key" IS NOT DISTINCT FROM "_s"."customer_key"
  AND COALESCE("_t"."customer_no", CAST(0 AS VARCHAR)) = COALESCE(
    "_s"."customer_no", CAST(0 AS VARCHAR))
  AND "_t"."customer_no" IS NOT DISTINCT FROM "_s"."customer_no"
  AND COALESCE("_t"."version", CAST(0 AS INTEGER)) = COALESCE("_s"."version", CAST(0 AS INTEGER))
  AND "_t"."version" IS NOT DISTINCT FROM "_s"."version"
  AND COALESCE("_t"."date_from", CAST('2000-01-01' AS TIMESTAMP(6))) = COALESCE(
    "_s"."date_from", CAST('2000-01-01' AS TIMESTAMP(6)))
  AND "_t"."date_from" IS NOT DISTINCT FROM "_s"."date_from"
  AND COALESCE("_t"."date_to", CAST('2000-01-01' AS TIMESTAMP(6))) = COALESCE(
    "_s"."date_to", CAST('2000-01-01' AS TIMESTAMP(6)))
  AND "_t"."date_to" IS NOT DISTINCT FROM "_s"."date_to"
  AND COALESCE("_t"."is_current", CAST(0 AS BOOLEAN)) = COALESCE(
    "_s"."is_current", CAST(0 AS BOOLEAN))
  AND "_t"."is_current" IS NOT DISTINCT FROM "_s"."is_current"
  AND COALESCE("_t"."customer_name", CAST(0 AS VARCHAR)) = COALESCE(
    "_s"."customer_name", CAST(0 AS VARCHAR))
  AND "_t"."customer_name" IS NOT DISTINCT FROM "_s"."customer_name"
  AND COALESCE("_t"."segment", CAST(0 AS VARCHAR)) = COALESCE("_s"."segment", CAST(0 AS VARCHAR))
  AND "_t"."segment" IS NOT DISTINCT FROM "_s"."segment"
  AND COALESCE("_t"."city", CAST(0 AS VARCHAR)) = COALESCE("_s"."city", CAST(0 AS VARCHAR))
  AND "_t"."city" IS NOT DISTINCT FROM "_s"."city"
  AND COALESCE("_t"."country", CAST(0 AS VARCHAR)) = COALESCE("_s"."country", CAST(0 AS VARCHAR))
  AND "_t"."country" IS NOT DISTINCT FROM "_s"."country"
  AND COALESCE("_t"."load_date", CAST('2000-01-01' AS TIMESTAMP(6))) = COALESCE(
    "_s"."load_date", CAST('2000-01-01' AS TIMESTAMP(6)))
  AND "_t"."load_date" IS NOT DISTINCT FROM "_s"."load_date"
WHEN MATCHED THEN DELETE
WHEN NOT MATCHED AND NOT "_s"._vf_goes
  THEN INSERT ("customer_key", "customer_no", "version", "date_from", "date_to", "is_current",
    "customer_name", "segment", "city", "country", "load_date") VALUES ("_s"."customer_key",
      "_s"."customer_no", "_s"."version", "_s"."date_from", "_s"."date_to", "_s"."is_current",
      "_s"."customer_name", "_s"."segment", "_s"."city", "_s"."country", "_s"."load_date");

-- Write to main.vaultflow_seen_dim_customer
MERGE INTO "main"."vaultflow_seen_dim_customer" AS "_t"
USING (
  WITH "lost_rows" AS (SELECT "customer_no", "vaultflow_confirmed" FROM "_vf_remove_28"),
  "rows_so_far" AS (
    SELECT "customer_no", "vaultflow_confirmed" FROM "main"."vaultflow_seen_dim_customer"
    WHERE FALSE
  ),
  "gained_rows" AS (
    SELECT * FROM "rows_so_far" AS "_t"
    WHERE NOT EXISTS(
      SELECT 1 FROM "_vf_remove_28" AS "_s"
      WHERE COALESCE("_t"."customer_no", CAST(0 AS VARCHAR)) = COALESCE(
        "_s"."customer_no", CAST(0 AS VARCHAR))
        AND "_t"."customer_no" IS NOT DISTINCT FROM "_s"."customer_no"
        AND COALESCE("_t"."vaultflow_confirmed", CAST('2000-01-01' AS TIMESTAMP(6))) = COALESCE(
          "_s"."vaultflow_confirmed", CAST('2000-01-01' AS TIMESTAMP(6)))
        AND "_t"."vaultflow_confirmed" IS NOT DISTINCT FROM "_s"."vaultflow_confirmed"
    )
    UNION ALL
    SELECT _vf_new_0 AS "customer_no", _vf_new_1 AS "vaultflow_confirmed" FROM "_vf_add_29"
  )
  SELECT DISTINCT "customer_no", "vaultflow_confirmed", TRUE AS _vf_goes FROM "lost_rows" AS "_l"
  UNION ALL
  SELECT "customer_no", "vaultflow_confirmed", FALSE AS _vf_goes FROM "gained_rows" AS "_g"
) AS "_s"
ON "_s"._vf_goes
  AND COALESCE("_t"."customer_no", CAST(0 AS VARCHAR)) = COALESCE(
    "_s"."customer_no", CAST(0 AS VARCHAR))
  AND "_t"."customer_no" IS NOT DISTINCT FROM "_s"."customer_no"
  AND COALESCE("_t"."vaultflow_confirmed", CAST('2000-01-01' AS TIMESTAMP(6))) = COALESCE(
    "_s"."vaultflow_confirmed", CAST('2000-01-01' AS TIMESTAMP(6)))
  AND "_t"."vaultflow_confirmed" IS NOT DISTINCT FROM "_s"."vaultflow_confirmed"
WHEN MATCHED THEN DELETE
WHEN NOT MATCHED AND NOT "_s"._vf_goes
  THEN INSERT ("customer_no", "vaultflow_confirmed") VALUES (
    "_s"."customer_no", "_s"."vaultflow_confirmed");

-- dimension dim_product, declared at shop/models/sales.hdm:43
-- Trino has no temporary tables, and commits each statement. So each _vf_ table is made under a
-- name of its own, which starts with vaultflow_work_, and is dropped at the end. A table named "vf
-- ..." is the stored one with the changes so far. A query is sent behind a WITH clause that defines
-- these names. The last statements write the stored tables, and leave out the _vf_ tables that were
-- skipped or are empty.

-- Read the source
CREATE TABLE "_vf_source" AS
SELECT "_f"."product_code", "_f"."product_name", "_f"."category",
  CAST("_f"."list_price" AS DECIMAL(11,2)) AS "list_price",
  CAST("_f"."load_date" AS TIMESTAMP(6)) AS _vf_at
FROM (
  SELECT "product_code", "product_name", "category", "list_price", "load_date"
  FROM "main"."feed_dim_product"
) AS "_f";

-- Refuse a load_date in the future; a row here fails the load
WITH "faults" AS (
  SELECT "_s"."product_code", "_s"."product_name", "_s"."category", "_s"."list_price",
    "_s"._vf_at AS "load_date"
  FROM "_vf_source" AS "_s"
  WHERE "_s"."product_code" IS NOT NULL
    AND "_s"._vf_at > CAST('2025-03-01 23:00:00' AS TIMESTAMP(6))
)
SELECT * FROM "faults" LIMIT 5;

-- Test 1: ask whether later steps are needed
SELECT 1 WHERE EXISTS(SELECT 1 FROM "vf main.dim_product" AS "_t" WHERE "_t"."product_key" IS NULL);

-- Give a key to stored rows that lack one (only if test 1 returned a row)
CREATE TABLE "_vf_update_3" AS
WITH "keyless" AS (
  SELECT DISTINCT "_t"."product_code" FROM "vf main.dim_product" AS "_t"
  WHERE "_t"."product_code" IS NOT NULL AND "_t"."product_key" IS NULL
),
"given_rows" AS (
  SELECT "_k".*,
    CAST(COALESCE(GREATEST(
      COALESCE((SELECT MAX("product_key") FROM "vf main.dim_product" AS "dim_product"), 0), 0),
      COALESCE((SELECT MAX("product_key") FROM "vf main.dim_product" AS "dim_product"), 0), 0)
      + ROW_NUMBER() OVER (ORDER BY "_k"."product_code") AS BIGINT) AS "product_key"
  FROM "keyless" AS "_k"
)
SELECT "_t"."product_key", "_t"."product_code", "_t"."product_name", "_t"."category",
  "_t"."list_price", "_t"."load_date", CAST("_s"."product_key" AS BIGINT) AS _vf_new_0,
  CAST("_t"."product_code" AS VARCHAR) AS _vf_new_1,
  CAST("_t"."product_name" AS VARCHAR) AS _vf_new_2, CAST("_t"."category" AS VARCHAR) AS _vf_new_3,
  CAST("_t"."list_price" AS DECIMAL(11,2)) AS _vf_new_4,
  CAST("_t"."load_date" AS TIMESTAMP(6)) AS _vf_new_5
FROM "vf main.dim_product" AS "_t"
JOIN "given_rows" AS "_s"
  ON "_t"."product_key" IS NULL AND "_s"."product_code" = "_t"."product_code";

-- Find the new and changed members
CREATE TABLE "_vf_members" AS
SELECT DISTINCT "_s"."product_code" FROM "_vf_source" AS "_s"
WHERE "_s"."product_code" IS NOT NULL
  AND NOT EXISTS(
    SELECT 1 FROM "vf main.dim_product" AS "_t"
    WHERE "_s"."product_code" = "_t"."product_code"
      AND "_s"."product_name" IS NOT DISTINCT FROM "_t"."product_name"
      AND "_s"."category" IS NOT DISTINCT FROM "_t"."category"
      AND "_s"."list_price" IS NOT DISTINCT FROM "_t"."list_price"
  );

-- Read their latest versions
CREATE TABLE "_vf_latest" AS
WITH "versions" AS (
  SELECT "_t".*,
    ROW_NUMBER() OVER (PARTITION BY "_t"."product_code" ORDER BY "_t"."load_date" DESC) AS _vf_place
  FROM "vf main.dim_product" AS "_t"
  WHERE EXISTS(SELECT 1 FROM "_vf_members" AS "_m" WHERE "_m"."product_code" = "_t"."product_code")
)
SELECT * FROM "versions" AS "_t"
WHERE _vf_place = 1;

-- Collect their rows, and mark the newest
CREATE TABLE "_vf_rows" AS
SELECT "_s".*, COUNT(*) OVER w1 = 1 AS _vf_sole, RANK() OVER w1 = 1 AS _vf_newest,
  COALESCE("_s"._vf_at < "_o"."load_date"
    OR ("_s"._vf_at < "_k"."vaultflow_confirmed"
      AND MAX(CASE WHEN "_s"._vf_at = "_k"."vaultflow_confirmed" THEN 1 ELSE 0 END) OVER (
        PARTITION BY "_s"."product_code") = 0),
    FALSE) AS _vf_late
FROM "_vf_source" AS "_s"
LEFT JOIN "_vf_latest" AS "_o" ON "_s"."product_code" = "_o"."product_code"
LEFT JOIN "vf main.vaultflow_seen_dim_product" AS "_k" ON "_k"."product_code" = "_o"."product_code"
WHERE "_s"."product_code" IS NOT NULL
  AND EXISTS(SELECT 1 FROM "_vf_members" AS "_m" WHERE "_m"."product_code" = "_s"."product_code")
WINDOW w1 AS (PARTITION BY "_s"."product_code" ORDER BY "_s"._vf_at DESC);

-- Collect the rows that share a key
CREATE TABLE "_vf_duplicates" AS
SELECT DISTINCT "_r"."product_code", "_r"."product_name", "_r"."category", "_r"."list_price",
  "_r"._vf_at
FROM "_vf_rows" AS "_r"
WHERE "_r"._vf_newest AND NOT "_r"._vf_sole AND NOT "_r"._vf_late;

-- Refuse different rows for one key, if nothing says which is newer; a row here fails the load
-- (only if _vf_duplicates has rows)
WITH "counted" AS (
  SELECT "_r".*, COUNT(*) OVER (PARTITION BY "_r"."product_code") AS _vf_variants
  FROM "_vf_duplicates" AS "_r"
),
"faults" AS (
  SELECT "_r"."product_code", "_r"."product_name", "_r"."category", "_r"."list_price"
  FROM "counted" AS "_r"
  WHERE _vf_variants > 1
  ORDER BY "_r"."product_code"
)
SELECT * FROM "faults" LIMIT 5;

-- Overwrite the changed members
CREATE TABLE "_vf_update_9" AS
WITH "winners" AS (
  SELECT "product_code", "product_name", "category", "list_price", _vf_at FROM "_vf_rows" AS "_r"
  WHERE "_r"._vf_sole AND NOT "_r"._vf_late
  UNION ALL
  SELECT "product_code", "product_name", "category", "list_price", _vf_at FROM "_vf_duplicates"
),
"given_rows" AS (
  SELECT "_w"."product_code", "_w"."product_name", "_w"."category", "_w"."list_price",
    "_w"._vf_at AS "load_date"
  FROM "winners" AS "_w"
)
SELECT "_t"."product_key", "_t"."product_code", "_t"."product_name", "_t"."category",
  "_t"."list_price", "_t"."load_date", CAST("_t"."product_key" AS BIGINT) AS _vf_new_0,
  CAST("_t"."product_code" AS VARCHAR) AS _vf_new_1,
  CAST("_s"."product_name" AS VARCHAR) AS _vf_new_2, CAST("_s"."category" AS VARCHAR) AS _vf_new_3,
  CAST("_s"."list_price" AS DECIMAL(11,2)) AS _vf_new_4,
  CAST("_s"."load_date" AS TIMESTAMP(6)) AS _vf_new_5
FROM "vf main.dim_product" AS "_t"
JOIN "given_rows" AS "_s"
  ON "_s"."product_code" = "_t"."product_code"
    AND ("_s"."product_name" IS DISTINCT FROM "_t"."product_name"
      OR "_s"."category" IS DISTINCT FROM "_t"."category"
      OR "_s"."list_price" IS DISTINCT FROM "_t"."list_price");

-- Insert the new members
CREATE TABLE "_vf_add_10" AS
WITH "winners" AS (
  SELECT "product_code", "product_name", "category", "list_price", _vf_at FROM "_vf_rows" AS "_r"
  WHERE "_r"._vf_sole AND NOT "_r"._vf_late
  UNION ALL
  SELECT "product_code", "product_name", "category", "list_price", _vf_at FROM "_vf_duplicates"
),
"given_rows" AS (
  SELECT "_w"."product_code", "_w"."product_name", "_w"."category", "_w"."list_price",
    "_w"._vf_at AS "load_date",
    CAST(COALESCE(GREATEST(
      COALESCE((SELECT MAX("product_key") FROM "vf main.dim_product" AS "dim_product"), 0), 0),
      COALESCE((SELECT MAX("product_key") FROM "vf main.dim_product" AS "dim_product"), 0), 0)
      + ROW_NUMBER() OVER (ORDER BY "_w"."product_code") AS BIGINT) AS "product_key"
  FROM "winners" AS "_w"
  WHERE NOT EXISTS(
    SELECT 1 FROM "vf main.dim_product" AS "_t" WHERE "_w"."product_code" = "_t"."product_code"
  )
)
SELECT CAST("_s"."product_key" AS BIGINT) AS _vf_new_0,
  CAST("_s"."product_code" AS VARCHAR) AS _vf_new_1,
  CAST("_s"."product_name" AS VARCHAR) AS _vf_new_2, CAST("_s"."category" AS VARCHAR) AS _vf_new_3,
  CAST("_s"."list_price" AS DECIMAL(11,2)) AS _vf_new_4,
  CAST("_s"."load_date" AS TIMESTAMP(6)) AS _vf_new_5
FROM "given_rows" AS "_s";

-- Add the unknown row, if it is missing
CREATE TABLE "_vf_add_11" AS
WITH "given_rows" AS (
  SELECT CAST(0 AS BIGINT) AS "product_key",
    CAST('2025-02-28 23:00:00' AS TIMESTAMP(6)) AS "load_date"
  WHERE NOT EXISTS(
    SELECT 1 FROM "vf main.dim_product" AS "_t" WHERE "product_key" = CAST(0 AS BIGINT)
  )
)
SELECT CAST("_s"."product_key" AS BIGINT) AS _vf_new_0, CAST(NULL AS VARCHAR) AS _vf_new_1,
  CAST(NULL AS VARCHAR) AS _vf_new_2, CAST(NULL AS VARCHAR) AS _vf_new_3,
  CAST(NULL AS DECIMAL(11,2)) AS _vf_new_4, CAST("_s"."load_date" AS TIMESTAMP(6)) AS _vf_new_5
FROM "given_rows" AS "_s";

-- Collect the rejected rows: NULL key
CREATE TABLE "_vf_rejected" AS
WITH "rejected_rows" AS (
  SELECT "_s"."product_code", "_s"."product_name", "_s"."category", "_s"."list_price",
    CAST('NULL key' AS VARCHAR) AS _vf_reason
  FROM "_vf_source" AS "_s"
  WHERE "_s"."product_code" IS NULL
)
SELECT _vf_reason AS "reason",
  JSON_FORMAT(CAST(MAP(ARRAY['product_code', 'product_name', 'category', 'list_price'],
    ARRAY[CAST("_r"."product_code" AS JSON), CAST("_r"."product_name" AS JSON),
      CAST("_r"."category" AS JSON), CAST("_r"."list_price" AS JSON)]) AS JSON)) AS "content"
FROM "rejected_rows" AS "_r";

-- Store the rejects that are not stored yet (only if _vf_rejected has rows)
CREATE TABLE "_vf_add_13" AS
WITH "given_rows" AS (
  SELECT DISTINCT 'dim_product' AS "table_name", "_r"."reason", "_r"."content",
    LOWER(TO_HEX(MD5(TO_UTF8("_r"."content")))) AS "content_hash",
    CAST('2025-02-28 23:00:00' AS TIMESTAMP(6)) AS "load_date"
  FROM "_vf_rejected" AS "_r"
  WHERE NOT EXISTS(
    SELECT 1 FROM "vf main.vaultflow_rejects" AS "kept"
    WHERE "kept"."table_name" = 'dim_product' AND "kept"."reason" = "_r"."reason"
      AND "kept"."content_hash" = LOWER(TO_HEX(MD5(TO_UTF8("_r"."content"))))
  )
)
SELECT CAST("_s"."table_name" AS VARCHAR) AS _vf_new_0, CAST("_s"."reason" AS VARCHAR) AS _vf_new_1,
  CAST("_s"."content" AS VARCHAR) AS _vf_new_2, CAST("_s"."content_hash" AS VARCHAR) AS _vf_new_3,
  CAST("_s"."load_date" AS TIMESTAMP(6)) AS _vf_new_4
FROM "given_rows" AS "_s";

-- Test 2: ask whether later steps are needed
SELECT 1 WHERE EXISTS(SELECT 1 FROM "_vf_rows" AS "_r" WHERE "_r"._vf_late AND "_r"._vf_newest);

-- Collect the rejected rows: late (only if test 2 returned a row)
CREATE TABLE "_vf_late_rows" AS
WITH "their_versions" AS (
  SELECT "_t"."product_code", "_t"."product_name", "_t"."category", "_t"."list_price"
  FROM "vf main.dim_product" AS "_t"
  WHERE EXISTS(SELECT 1 FROM "_vf_members" AS "_m" WHERE "_m"."product_code" = "_t"."product_code")
),
"rejected_rows" AS (
  SELECT "_r"."product_code", "_r"."product_name", "_r"."category", "_r"."list_price",
    CAST('late' AS VARCHAR) AS _vf_reason
  FROM "_vf_rows" AS "_r"
  WHERE "_r"._vf_late AND "_r"._vf_newest
    AND NOT EXISTS(
      SELECT 1 FROM "their_versions" AS "_t"
      WHERE "_r"."product_code" = "_t"."product_code"
        AND COALESCE("_r"."product_name", CAST(0 AS VARCHAR)) = COALESCE(
          "_t"."product_name", CAST(0 AS VARCHAR))
        AND "_r"."product_name" IS NOT DISTINCT FROM "_t"."product_name"
        AND COALESCE("_r"."category", CAST(0 AS VARCHAR)) = COALESCE(
          "_t"."category", CAST(0 AS VARCHAR))
        AND "_r"."category" IS NOT DISTINCT FROM "_t"."category"
        AND COALESCE("_r"."list_price", CAST(0 AS DECIMAL(11,2))) = COALESCE(
          "_t"."list_price", CAST(0 AS DECIMAL(11,2)))
        AND "_r"."list_price" IS NOT DISTINCT FROM "_t"."list_price"
    )
)
SELECT _vf_reason AS "reason",
  JSON_FORMAT(CAST(MAP(ARRAY['product_code', 'product_name', 'category', 'list_price'],
    ARRAY[CAST("_r"."product_code" AS JSON), CAST("_r"."product_name" AS JSON),
      CAST("_r"."category" AS JSON), CAST("_r"."list_price" AS JSON)]) AS JSON)) AS "content"
FROM "rejected_rows" AS "_r";

-- Store the rejects that are not stored yet (only if _vf_late_rows has rows)
CREATE TABLE "_vf_add_15" AS
WITH "given_rows" AS (
  SELECT DISTINCT 'dim_product' AS "table_name", "_r"."reason", "_r"."content",
    LOWER(TO_HEX(MD5(TO_UTF8("_r"."content")))) AS "content_hash",
    CAST('2025-02-28 23:00:00' AS TIMESTAMP(6)) AS "load_date"
  FROM "_vf_late_rows" AS "_r"
  WHERE NOT EXISTS(
    SELECT 1 FROM "vf main.vaultflow_rejects" AS "kept"
    WHERE "kept"."table_name" = 'dim_product' AND "kept"."reason" = "_r"."reason"
      AND "kept"."content_hash" = LOWER(TO_HEX(MD5(TO_UTF8("_r"."content"))))
  )
)
SELECT CAST("_s"."table_name" AS VARCHAR) AS _vf_new_0, CAST("_s"."reason" AS VARCHAR) AS _vf_new_1,
  CAST("_s"."content" AS VARCHAR) AS _vf_new_2, CAST("_s"."content_hash" AS VARCHAR) AS _vf_new_3,
  CAST("_s"."load_date" AS TIMESTAMP(6)) AS _vf_new_4
FROM "given_rows" AS "_s";

-- Count the late rows that come with a later one, and so are no accident (only if test 2 returned a
-- row)
CREATE TABLE "_vf_history" AS
WITH "their_versions" AS (
  SELECT "_t"."product_code", "_t"."product_name", "_t"."category", "_t"."list_price"
  FROM "vf main.dim_product" AS "_t"
  WHERE EXISTS(SELECT 1 FROM "_vf_members" AS "_m" WHERE "_m"."product_code" = "_t"."product_code")
),
"newest_dates" AS (
  SELECT "product_code", MAX(_vf_at) AS _vf_at FROM "_vf_rows" GROUP BY "product_code"
)
SELECT 1 AS _vf_one FROM "_vf_rows" AS "_r"
WHERE "_r"._vf_late AND "_r"._vf_newest
  AND NOT EXISTS(
    SELECT 1 FROM "their_versions" AS "_t"
    WHERE "_r"."product_code" = "_t"."product_code"
      AND COALESCE("_r"."product_name", CAST(0 AS VARCHAR)) = COALESCE(
        "_t"."product_name", CAST(0 AS VARCHAR))
      AND "_r"."product_name" IS NOT DISTINCT FROM "_t"."product_name"
      AND COALESCE("_r"."category", CAST(0 AS VARCHAR)) = COALESCE(
        "_t"."category", CAST(0 AS VARCHAR))
      AND "_r"."category" IS NOT DISTINCT FROM "_t"."category"
      AND COALESCE("_r"."list_price", CAST(0 AS DECIMAL(11,2))) = COALESCE(
        "_t"."list_price", CAST(0 AS DECIMAL(11,2)))
      AND "_r"."list_price" IS NOT DISTINCT FROM "_t"."list_price"
  )
  AND EXISTS(
    SELECT 1 FROM "newest_dates" AS "_n"
    WHERE "_n"."product_code" = "_r"."product_code" AND "_n"._vf_at > "_r"._vf_at
  );

-- Find the members whose newest row is not stored
CREATE TABLE "_vf_confirmed" AS
WITH "newest_dates" AS (
  SELECT "_s"."product_code", MAX("_s"._vf_at) AS "vaultflow_confirmed" FROM "_vf_source" AS "_s"
  WHERE "_s"."product_code" IS NOT NULL AND "_s"._vf_at IS NOT NULL
  GROUP BY "_s"."product_code"
)
SELECT "_n"."product_code", "_n"."vaultflow_confirmed" FROM "newest_dates" AS "_n"
WHERE NOT EXISTS(
  SELECT 1 FROM "vf main.dim_product" AS "_t"
  WHERE "_t"."product_code" = "_n"."product_code" AND "_t"."load_date" >= "_n"."vaultflow_confirmed"
)
  AND NOT EXISTS(
    SELECT 1 FROM "vf main.vaultflow_seen_dim_product" AS "_t"
    WHERE "_t"."product_code" = "_n"."product_code"
      AND "_t"."vaultflow_confirmed" >= "_n"."vaultflow_confirmed"
  );

-- Forget their old times (this and the next 1 only if _vf_confirmed has rows)
CREATE TABLE "_vf_remove_18" AS
WITH "given_rows" AS (SELECT "product_code", "vaultflow_confirmed" FROM "_vf_confirmed")
SELECT "_t"."product_code", "_t"."vaultflow_confirmed"
FROM "vf main.vaultflow_seen_dim_product" AS "_t"
WHERE EXISTS(SELECT 1 FROM "given_rows" AS "_s" WHERE "_s"."product_code" = "_t"."product_code");

-- Remember the new ones
CREATE TABLE "_vf_add_19" AS
WITH "given_rows" AS (SELECT "product_code", "vaultflow_confirmed" FROM "_vf_confirmed")
SELECT CAST("_s"."product_code" AS VARCHAR) AS _vf_new_0,
  CAST("_s"."vaultflow_confirmed" AS TIMESTAMP(6)) AS _vf_new_1
FROM "given_rows" AS "_s";

-- Count the rows late
SELECT COUNT(*) FROM "_vf_rows" AS "_r" WHERE "_r"._vf_late AND "_r"._vf_newest;

-- Count the rows superseded
SELECT COUNT(*) FROM "_vf_rows" AS "_r" WHERE NOT "_r"._vf_newest;

-- Write to main.vaultflow_rejects
INSERT INTO "main"."vaultflow_rejects" (
  "table_name", "reason", "content", "content_hash", "load_date")
SELECT "table_name", "reason", "content", "content_hash", "load_date"
FROM "main"."vaultflow_rejects"
WHERE FALSE
UNION ALL
SELECT _vf_new_0 AS "table_name", _vf_new_1 AS "reason", _vf_new_2 AS "content",
  _vf_new_3 AS "content_hash", _vf_new_4 AS "load_date"
FROM "_vf_add_13"
UNION ALL
SELECT _vf_new_0 AS "table_name", _vf_new_1 AS "reason", _vf_new_2 AS "content",
  _vf_new_3 AS "content_hash", _vf_new_4 AS "load_date"
FROM "_vf_add_15";

-- Write to main.dim_product
MERGE INTO "main"."dim_product" AS "_t"
USING (
  WITH "lost_rows" AS (
    SELECT "product_key", "product_code", "product_name", "category", "list_price", "load_date"
    FROM "_vf_update_3"
    UNION ALL
    SELECT "product_key", "product_code", "product_name", "category", "list_price", "load_date"
    FROM "_vf_update_9"
  ),
  "rows_so_far" AS (
    SELECT "product_key", "product_code", "product_name", "category", "list_price", "load_date"
    FROM "main"."dim_product"
    WHERE FALSE
  ),
  "rows_so_far_2" AS (
    SELECT * FROM "rows_so_far" AS "_t"
    WHERE NOT EXISTS(
      SELECT 1 FROM "_vf_update_3" AS "_s"
      WHERE COALESCE("_t"."product_key", CAST(0 AS BIGINT)) = COALESCE(
        "_s"."product_key", CAST(0 AS BIGINT))
        AND "_t"."product_key" IS NOT DISTINCT FROM "_s"."product_key"
        AND COALESCE("_t"."product_code", CAST(0 AS VARCHAR)) = COALESCE(
          "_s"."product_code", CAST(0 AS VARCHAR))
        AND "_t"."product_code" IS NOT DISTINCT FROM "_s"."product_code"
        AND COALESCE("_t"."product_name", CAST(0 AS VARCHAR)) = COALESCE(
          "_s"."product_name", CAST(0 AS VARCHAR))
        AND "_t"."product_name" IS NOT DISTINCT FROM "_s"."product_name"
        AND COALESCE("_t"."category", CAST(0 AS VARCHAR)) = COALESCE(
          "_s"."category", CAST(0 AS VARCHAR))
        AND "_t"."category" IS NOT DISTINCT FROM "_s"."category"
        AND COALESCE("_t"."list_price", CAST(0 AS DECIMAL(11,2))) = COALESCE(
          "_s"."list_price", CAST(0 AS DECIMAL(11,2)))
        AND "_t"."list_price" IS NOT DISTINCT FROM "_s"."list_price"
        AND COALESCE("_t"."load_date", CAST('2000-01-01' AS TIMESTAMP(6))) = COALESCE(
          "_s"."load_date", CAST('2000-01-01' AS TIMESTAMP(6)))
        AND "_t"."load_date" IS NOT DISTINCT FROM "_s"."load_date"
    )
    UNION ALL
    SELECT _vf_new_0 AS "product_key", _vf_new_1 AS "product_code", _vf_new_2 AS "product_name",
      _vf_new_3 AS "category", _vf_new_4 AS "list_price", _vf_new_5 AS "load_date"
    FROM "_vf_update_3"
  ),
  "gained_rows" AS (
    SELECT * FROM "rows_so_far_2" AS "_t"
    WHERE NOT EXISTS(
      SELECT 1 FROM "_vf_update_9" AS "_s"
      WHERE COALESCE("_t"."product_key", CAST(0 AS BIGINT)) = COALESCE(
        "_s"."product_key", CAST(0 AS BIGINT))
        AND "_t"."product_key" IS NOT DISTINCT FROM "_s"."product_key"
        AND COALESCE("_t"."product_code", CAST(0 AS VARCHAR)) = COALESCE(
          "_s"."product_code", CAST(0 AS VARCHAR))
        AND "_t"."product_code" IS NOT DISTINCT FROM "_s"."product_code"
        AND COALESCE("_t"."product_name", CAST(0 AS VARCHAR)) = COALESCE(
          "_s"."product_name", CAST(0 AS VARCHAR))
        AND "_t"."product_name" IS NOT DISTINCT FROM "_s"."product_name"
        AND COALESCE("_t"."category", CAST(0 AS VARCHAR)) = COALESCE(
          "_s"."category", CAST(0 AS VARCHAR))
        AND "_t"."category" IS NOT DISTINCT FROM "_s"."category"
        AND COALESCE("_t"."list_price", CAST(0 AS DECIMAL(11,2))) = COALESCE(
          "_s"."list_price", CAST(0 AS DECIMAL(11,2)))
        AND "_t"."list_price" IS NOT DISTINCT FROM "_s"."list_price"
        AND COALESCE("_t"."load_date", CAST('2000-01-01' AS TIMESTAMP(6))) = COALESCE(
          "_s"."load_date", CAST('2000-01-01' AS TIMESTAMP(6)))
        AND "_t"."load_date" IS NOT DISTINCT FROM "_s"."load_date"
    )
    UNION ALL
    SELECT _vf_new_0 AS "product_key", _vf_new_1 AS "product_code", _vf_new_2 AS "product_name",
      _vf_new_3 AS "category", _vf_new_4 AS "list_price", _vf_new_5 AS "load_date"
    FROM "_vf_update_9"
    UNION ALL
    SELECT _vf_new_0 AS "product_key", _vf_new_1 AS "product_code", _vf_new_2 AS "product_name",
      _vf_new_3 AS "category", _vf_new_4 AS "list_price", _vf_new_5 AS "load_date"
    FROM "_vf_add_10"
    UNION ALL
    SELECT _vf_new_0 AS "product_key", _vf_new_1 AS "product_code", _vf_new_2 AS "product_name",
      _vf_new_3 AS "category", _vf_new_4 AS "list_price", _vf_new_5 AS "load_date"
    FROM "_vf_add_11"
  )
  SELECT DISTINCT "product_key", "product_code", "product_name", "category", "list_price",
    "load_date", TRUE AS _vf_goes
  FROM "lost_rows" AS "_l"
  UNION ALL
  SELECT "product_key", "product_code", "product_name", "category", "list_price", "load_date",
    FALSE AS _vf_goes
  FROM "gained_rows" AS "_g"
) AS "_s"
ON "_s"._vf_goes
  AND COALESCE("_t"."product_key", CAST(0 AS BIGINT)) = COALESCE(
    "_s"."product_key", CAST(0 AS BIGINT))
  AND "_t"."product_key" IS NOT DISTINCT FROM "_s"."product_key"
  AND COALESCE("_t"."product_code", CAST(0 AS VARCHAR)) = COALESCE(
    "_s"."product_code", CAST(0 AS VARCHAR))
  AND "_t"."product_code" IS NOT DISTINCT FROM "_s"."product_code"
  AND COALESCE("_t"."product_name", CAST(0 AS VARCHAR)) = COALESCE(
    "_s"."product_name", CAST(0 AS VARCHAR))
  AND "_t"."product_name" IS NOT DISTINCT FROM "_s"."product_name"
  AND COALESCE("_t"."category", CAST(0 AS VARCHAR)) = COALESCE("_s"."category", CAST(0 AS VARCHAR))
  AND "_t"."category" IS NOT DISTINCT FROM "_s"."category"
  AND COALESCE("_t"."list_price", CAST(0 AS DECIMAL(11,2))) = COALESCE(
    "_s"."list_price", CAST(0 AS DECIMAL(11,2)))
  AND "_t"."list_price" IS NOT DISTINCT FROM "_s"."list_price"
  AND COALESCE("_t"."load_date", CAST('2000-01-01' AS TIMESTAMP(6))) = COALESCE(
    "_s"."load_date", CAST('2000-01-01' AS TIMESTAMP(6)))
  AND "_t"."load_date" IS NOT DISTINCT FROM "_s"."load_date"
WHEN MATCHED THEN DELETE
WHEN NOT MATCHED AND NOT "_s"._vf_goes
  THEN INSERT ("product_key", "product_code", "product_name", "category", "list_price", "load_date") VALUES ("_s"."product_key",
    "_s"."product_code", "_s"."product_name", "_s"."category", "_s"."list_price", "_s"."load_date");

-- Write to main.vaultflow_seen_dim_product
MERGE INTO "main"."vaultflow_seen_dim_product" AS "_t"
USING (
  WITH "lost_rows" AS (SELECT "product_code", "vaultflow_confirmed" FROM "_vf_remove_18"),
  "rows_so_far" AS (
    SELECT "product_code", "vaultflow_confirmed" FROM "main"."vaultflow_seen_dim_product"
    WHERE FALSE
  ),
  "gained_rows" AS (
    SELECT * FROM "rows_so_far" AS "_t"
    WHERE NOT EXISTS(
      SELECT 1 FROM "_vf_remove_18" AS "_s"
      WHERE COALESCE("_t"."product_code", CAST(0 AS VARCHAR)) = COALESCE(
        "_s"."product_code", CAST(0 AS VARCHAR))
        AND "_t"."product_code" IS NOT DISTINCT FROM "_s"."product_code"
        AND COALESCE("_t"."vaultflow_confirmed", CAST('2000-01-01' AS TIMESTAMP(6))) = COALESCE(
          "_s"."vaultflow_confirmed", CAST('2000-01-01' AS TIMESTAMP(6)))
        AND "_t"."vaultflow_confirmed" IS NOT DISTINCT FROM "_s"."vaultflow_confirmed"
    )
    UNION ALL
    SELECT _vf_new_0 AS "product_code", _vf_new_1 AS "vaultflow_confirmed" FROM "_vf_add_19"
  )
  SELECT DISTINCT "product_code", "vaultflow_confirmed", TRUE AS _vf_goes FROM "lost_rows" AS "_l"
  UNION ALL
  SELECT "product_code", "vaultflow_confirmed", FALSE AS _vf_goes FROM "gained_rows" AS "_g"
) AS "_s"
ON "_s"._vf_goes
  AND COALESCE("_t"."product_code", CAST(0 AS VARCHAR)) = COALESCE(
    "_s"."product_code", CAST(0 AS VARCHAR))
  AND "_t"."product_code" IS NOT DISTINCT FROM "_s"."product_code"
  AND COALESCE("_t"."vaultflow_confirmed", CAST('2000-01-01' AS TIMESTAMP(6))) = COALESCE(
    "_s"."vaultflow_confirmed", CAST('2000-01-01' AS TIMESTAMP(6)))
  AND "_t"."vaultflow_confirmed" IS NOT DISTINCT FROM "_s"."vaultflow_confirmed"
WHEN MATCHED THEN DELETE
WHEN NOT MATCHED AND NOT "_s"._vf_goes
  THEN INSERT ("product_code", "vaultflow_confirmed") VALUES (
    "_s"."product_code", "_s"."vaultflow_confirmed");

-- dimension dim_date, declared at shop/models/sales.hdm:77
-- Trino has no temporary tables, and commits each statement. So each _vf_ table is made under a
-- name of its own, which starts with vaultflow_work_, and is dropped at the end. A table named "vf
-- ..." is the stored one with the changes so far. A query is sent behind a WITH clause that defines
-- these names. The last statements write the stored tables, and leave out the _vf_ tables that were
-- skipped or are empty.

-- Read the source
CREATE TABLE "_vf_source" AS
SELECT CAST("_f"."date_key" AS INTEGER) AS "date_key",
  CAST("_f"."full_date" AS TIMESTAMP(6)) AS "full_date", CAST("_f"."year" AS INTEGER) AS "year",
  CAST("_f"."month" AS INTEGER) AS "month", "_f"."month_name", "_f"."is_weekend"
FROM (
  SELECT "date_key", "full_date", "year", "month", "month_name", "is_weekend"
  FROM "main"."feed_dim_date"
) AS "_f";

-- Find the new and changed members
CREATE TABLE "_vf_members" AS
SELECT DISTINCT "_s"."date_key" FROM "_vf_source" AS "_s"
WHERE "_s"."date_key" IS NOT NULL
  AND NOT EXISTS(
    SELECT 1 FROM "vf main.dim_date" AS "_t"
    WHERE "_s"."date_key" = "_t"."date_key"
      AND "_s"."full_date" IS NOT DISTINCT FROM "_t"."full_date"
      AND "_s"."year" IS NOT DISTINCT FROM "_t"."year"
      AND "_s"."month" IS NOT DISTINCT FROM "_t"."month"
      AND "_s"."month_name" IS NOT DISTINCT FROM "_t"."month_name"
      AND "_s"."is_weekend" IS NOT DISTINCT FROM "_t"."is_weekend"
  );

-- Collect their rows, and mark the newest
CREATE TABLE "_vf_rows" AS
SELECT "_s".*, COUNT(*) OVER (PARTITION BY "_s"."date_key") = 1 AS _vf_sole
FROM "_vf_source" AS "_s"
WHERE "_s"."date_key" IS NOT NULL
  AND EXISTS(SELECT 1 FROM "_vf_members" AS "_m" WHERE "_m"."date_key" = "_s"."date_key");

-- Collect the rows that share a key
CREATE TABLE "_vf_duplicates" AS
SELECT DISTINCT "_r"."date_key", "_r"."full_date", "_r"."year", "_r"."month", "_r"."month_name",
  "_r"."is_weekend"
FROM "_vf_rows" AS "_r"
WHERE NOT "_r"._vf_sole;

-- Refuse different rows for one key, if nothing says which is newer; a row here fails the load
-- (only if _vf_duplicates has rows)
WITH "counted" AS (
  SELECT "_r".*, COUNT(*) OVER (PARTITION BY "_r"."date_key") AS _vf_variants
  FROM "_vf_duplicates" AS "_r"
),
"faults" AS (
  SELECT "_r"."date_key", "_r"."full_date", "_r"."year", "_r"."month", "_r"."month_name",
    "_r"."is_weekend"
  FROM "counted" AS "_r"
  WHERE _vf_variants > 1
  ORDER BY "_r"."date_key"
)
SELECT * FROM "faults" LIMIT 5;

-- Overwrite the changed members
CREATE TABLE "_vf_update_6" AS
WITH "winners" AS (
  SELECT "date_key", "full_date", "year", "month", "month_name", "is_weekend"
  FROM "_vf_rows" AS "_r"
  WHERE "_r"._vf_sole
  UNION ALL
  SELECT "date_key", "full_date", "year", "month", "month_name", "is_weekend" FROM "_vf_duplicates"
),
"given_rows" AS (
  SELECT "_w"."date_key", "_w"."full_date", "_w"."year", "_w"."month", "_w"."month_name",
    "_w"."is_weekend", CAST('2025-02-28 23:00:00' AS TIMESTAMP(6)) AS "load_date"
  FROM "winners" AS "_w"
)
SELECT "_t"."date_key", "_t"."full_date", "_t"."year", "_t"."month", "_t"."month_name",
  "_t"."is_weekend", "_t"."load_date", CAST("_t"."date_key" AS INTEGER) AS _vf_new_0,
  CAST("_s"."full_date" AS TIMESTAMP(6)) AS _vf_new_1, CAST("_s"."year" AS INTEGER) AS _vf_new_2,
  CAST("_s"."month" AS INTEGER) AS _vf_new_3, CAST("_s"."month_name" AS VARCHAR) AS _vf_new_4,
  CAST("_s"."is_weekend" AS BOOLEAN) AS _vf_new_5,
  CAST("_s"."load_date" AS TIMESTAMP(6)) AS _vf_new_6
FROM "vf main.dim_date" AS "_t"
JOIN "given_rows" AS "_s"
  ON "_s"."date_key" = "_t"."date_key"
    AND ("_s"."full_date" IS DISTINCT FROM "_t"."full_date"
      OR "_s"."year" IS DISTINCT FROM "_t"."year" OR "_s"."month" IS DISTINCT FROM "_t"."month"
      OR "_s"."month_name" IS DISTINCT FROM "_t"."month_name"
      OR "_s"."is_weekend" IS DISTINCT FROM "_t"."is_weekend");

-- Insert the new members
CREATE TABLE "_vf_add_7" AS
WITH "winners" AS (
  SELECT "date_key", "full_date", "year", "month", "month_name", "is_weekend"
  FROM "_vf_rows" AS "_r"
  WHERE "_r"._vf_sole
  UNION ALL
  SELECT "date_key", "full_date", "year", "month", "month_name", "is_weekend" FROM "_vf_duplicates"
),
"given_rows" AS (
  SELECT "_w"."date_key", "_w"."full_date", "_w"."year", "_w"."month", "_w"."month_name",
    "_w"."is_weekend", CAST('2025-02-28 23:00:00' AS TIMESTAMP(6)) AS "load_date"
  FROM "winners" AS "_w"
  WHERE NOT EXISTS(SELECT 1 FROM "vf main.dim_date" AS "_t" WHERE "_w"."date_key" = "_t"."date_key")
)
SELECT CAST("_s"."date_key" AS INTEGER) AS _vf_new_0,
  CAST("_s"."full_date" AS TIMESTAMP(6)) AS _vf_new_1, CAST("_s"."year" AS INTEGER) AS _vf_new_2,
  CAST("_s"."month" AS INTEGER) AS _vf_new_3, CAST("_s"."month_name" AS VARCHAR) AS _vf_new_4,
  CAST("_s"."is_weekend" AS BOOLEAN) AS _vf_new_5,
  CAST("_s"."load_date" AS TIMESTAMP(6)) AS _vf_new_6
FROM "given_rows" AS "_s";

-- Collect the rejected rows: NULL key
CREATE TABLE "_vf_rejected" AS
WITH "rejected_rows" AS (
  SELECT "_s"."date_key", "_s"."full_date", "_s"."year", "_s"."month", "_s"."month_name",
    "_s"."is_weekend", CAST('NULL key' AS VARCHAR) AS _vf_reason
  FROM "_vf_source" AS "_s"
  WHERE "_s"."date_key" IS NULL
)
SELECT _vf_reason AS "reason",
  JSON_FORMAT(CAST(MAP(ARRAY['date_key', 'full_date', 'year', 'month', 'month_name', 'is_weekend'],
    ARRAY[CAST("_r"."date_key" AS JSON),
      CAST(CASE
        WHEN STRPOS(CAST(CAST("_r"."full_date" AS TIMESTAMP(6)) AS VARCHAR), '.') > 0
          THEN RTRIM(RTRIM(CAST(CAST("_r"."full_date" AS TIMESTAMP(6)) AS VARCHAR), '0'), '.')
        ELSE CAST(CAST("_r"."full_date" AS TIMESTAMP(6)) AS VARCHAR)
      END AS JSON),
      CAST("_r"."year" AS JSON), CAST("_r"."month" AS JSON), CAST("_r"."month_name" AS JSON),
      CAST("_r"."is_weekend" AS JSON)]) AS JSON)) AS "content"
FROM "rejected_rows" AS "_r";

-- Store the rejects that are not stored yet (only if _vf_rejected has rows)
CREATE TABLE "_vf_add_9" AS
WITH "given_rows" AS (
  SELECT DISTINCT 'dim_date' AS "table_name", "_r"."reason", "_r"."content",
    LOWER(TO_HEX(MD5(TO_UTF8("_r"."content")))) AS "content_hash",
    CAST('2025-02-28 23:00:00' AS TIMESTAMP(6)) AS "load_date"
  FROM "_vf_rejected" AS "_r"
  WHERE NOT EXISTS(
    SELECT 1 FROM "vf main.vaultflow_rejects" AS "kept"
    WHERE "kept"."table_name" = 'dim_date' AND "kept"."reason" = "_r"."reason"
      AND "kept"."content_hash" = LOWER(TO_HEX(MD5(TO_UTF8("_r"."content"))))
  )
)
SELECT CAST("_s"."table_name" AS VARCHAR) AS _vf_new_0, CAST("_s"."reason" AS VARCHAR) AS _vf_new_1,
  CAST("_s"."content" AS VARCHAR) AS _vf_new_2, CAST("_s"."content_hash" AS VARCHAR) AS _vf_new_3,
  CAST("_s"."load_date" AS TIMESTAMP(6)) AS _vf_new_4
FROM "given_rows" AS "_s";

-- Write to main.vaultflow_rejects
INSERT INTO "main"."vaultflow_rejects" (
  "table_name", "reason", "content", "content_hash", "load_date")
SELECT "table_name", "reason", "content", "content_hash", "load_date"
FROM "main"."vaultflow_rejects"
WHERE FALSE
UNION ALL
SELECT _vf_new_0 AS "table_name", _vf_new_1 AS "reason", _vf_new_2 AS "content",
  _vf_new_3 AS "content_hash", _vf_new_4 AS "load_date"
FROM "_vf_add_9";

-- Write to main.dim_date
MERGE INTO "main"."dim_date" AS "_t"
USING (
  WITH "lost_rows" AS (
    SELECT "date_key", "full_date", "year", "month", "month_name", "is_weekend", "load_date"
    FROM "_vf_update_6"
  ),
  "rows_so_far" AS (
    SELECT "date_key", "full_date", "year", "month", "month_name", "is_weekend", "load_date"
    FROM "main"."dim_date"
    WHERE FALSE
  ),
  "gained_rows" AS (
    SELECT * FROM "rows_so_far" AS "_t"
    WHERE NOT EXISTS(
      SELECT 1 FROM "_vf_update_6" AS "_s"
      WHERE COALESCE("_t"."date_key", CAST(0 AS INTEGER)) = COALESCE(
        "_s"."date_key", CAST(0 AS INTEGER))
        AND "_t"."date_key" IS NOT DISTINCT FROM "_s"."date_key"
        AND COALESCE("_t"."full_date", CAST('2000-01-01' AS TIMESTAMP(6))) = COALESCE(
          "_s"."full_date", CAST('2000-01-01' AS TIMESTAMP(6)))
        AND "_t"."full_date" IS NOT DISTINCT FROM "_s"."full_date"
        AND COALESCE("_t"."year", CAST(0 AS INTEGER)) = COALESCE("_s"."year", CAST(0 AS INTEGER))
        AND "_t"."year" IS NOT DISTINCT FROM "_s"."year"
        AND COALESCE("_t"."month", CAST(0 AS INTEGER)) = COALESCE("_s"."month", CAST(0 AS INTEGER))
        AND "_t"."month" IS NOT DISTINCT FROM "_s"."month"
        AND COALESCE("_t"."month_name", CAST(0 AS VARCHAR)) = COALESCE(
          "_s"."month_name", CAST(0 AS VARCHAR))
        AND "_t"."month_name" IS NOT DISTINCT FROM "_s"."month_name"
        AND COALESCE("_t"."is_weekend", CAST(0 AS BOOLEAN)) = COALESCE(
          "_s"."is_weekend", CAST(0 AS BOOLEAN))
        AND "_t"."is_weekend" IS NOT DISTINCT FROM "_s"."is_weekend"
        AND COALESCE("_t"."load_date", CAST('2000-01-01' AS TIMESTAMP(6))) = COALESCE(
          "_s"."load_date", CAST('2000-01-01' AS TIMESTAMP(6)))
        AND "_t"."load_date" IS NOT DISTINCT FROM "_s"."load_date"
    )
    UNION ALL
    SELECT _vf_new_0 AS "date_key", _vf_new_1 AS "full_date", _vf_new_2 AS "year",
      _vf_new_3 AS "month", _vf_new_4 AS "month_name", _vf_new_5 AS "is_weekend",
      _vf_new_6 AS "load_date"
    FROM "_vf_update_6"
    UNION ALL
    SELECT _vf_new_0 AS "date_key", _vf_new_1 AS "full_date", _vf_new_2 AS "year",
      _vf_new_3 AS "month", _vf_new_4 AS "month_name", _vf_new_5 AS "is_weekend",
      _vf_new_6 AS "load_date"
    FROM "_vf_add_7"
  )
  SELECT DISTINCT "date_key", "full_date", "year", "month", "month_name", "is_weekend", "load_date",
    TRUE AS _vf_goes
  FROM "lost_rows" AS "_l"
  UNION ALL
  SELECT "date_key", "full_date", "year", "month", "month_name", "is_weekend", "load_date",
    FALSE AS _vf_goes
  FROM "gained_rows" AS "_g"
) AS "_s"
ON "_s"._vf_goes
  AND COALESCE("_t"."date_key", CAST(0 AS INTEGER)) = COALESCE("_s"."date_key", CAST(0 AS INTEGER))
  AND "_t"."date_key" IS NOT DISTINCT FROM "_s"."date_key"
  AND COALESCE("_t"."full_date", CAST('2000-01-01' AS TIMESTAMP(6))) = COALESCE(
    "_s"."full_date", CAST('2000-01-01' AS TIMESTAMP(6)))
  AND "_t"."full_date" IS NOT DISTINCT FROM "_s"."full_date"
  AND COALESCE("_t"."year", CAST(0 AS INTEGER)) = COALESCE("_s"."year", CAST(0 AS INTEGER))
  AND "_t"."year" IS NOT DISTINCT FROM "_s"."year"
  AND COALESCE("_t"."month", CAST(0 AS INTEGER)) = COALESCE("_s"."month", CAST(0 AS INTEGER))
  AND "_t"."month" IS NOT DISTINCT FROM "_s"."month"
  AND COALESCE("_t"."month_name", CAST(0 AS VARCHAR)) = COALESCE(
    "_s"."month_name", CAST(0 AS VARCHAR))
  AND "_t"."month_name" IS NOT DISTINCT FROM "_s"."month_name"
  AND COALESCE("_t"."is_weekend", CAST(0 AS BOOLEAN)) = COALESCE(
    "_s"."is_weekend", CAST(0 AS BOOLEAN))
  AND "_t"."is_weekend" IS NOT DISTINCT FROM "_s"."is_weekend"
  AND COALESCE("_t"."load_date", CAST('2000-01-01' AS TIMESTAMP(6))) = COALESCE(
    "_s"."load_date", CAST('2000-01-01' AS TIMESTAMP(6)))
  AND "_t"."load_date" IS NOT DISTINCT FROM "_s"."load_date"
WHEN MATCHED THEN DELETE
WHEN NOT MATCHED AND NOT "_s"._vf_goes
  THEN INSERT ("date_key", "full_date", "year", "month", "month_name", "is_weekend", "load_date") VALUES ("_s"."date_key",
    "_s"."full_date", "_s"."year", "_s"."month", "_s"."month_name", "_s"."is_weekend",
    "_s"."load_date");

-- fact fact_sales, declared at shop/models/sales.hdm:153
-- Trino has no temporary tables, and commits each statement. So each _vf_ table is made under a
-- name of its own, which starts with vaultflow_work_, and is dropped at the end. A table named "vf
-- ..." is the stored one with the changes so far. A query is sent behind a WITH clause that defines
-- these names. The last statements write the stored tables, and leave out the _vf_ tables that were
-- skipped or are empty.

-- Read the source
CREATE TABLE "_vf_source" AS
SELECT "_f"."order_no", "_f"."line_no", "_f"."quantity", "_f"."amount", "_f"."ordered_at",
  "_f"."customer_no", "_f"."product_code"
FROM (
  SELECT "order_no", "line_no", "quantity", "amount", "ordered_at", "customer_no", "product_code"
  FROM "main"."feed_fact_sales"
) AS "_f";

-- Look up the keys of the dimensions
CREATE TABLE "_vf_batch" AS
WITH "customer_key_many_versions" AS (
  SELECT DISTINCT "_d"."customer_no", 1 AS _vf_is_version FROM "main"."dim_customer" AS "_d"
  WHERE "_d"."version" > 50
),
"customer_key_timeline" AS (
  SELECT "_m"."customer_no", "_d"."date_from" AS _vf_at, 1 AS _vf_is_version
  FROM "main"."dim_customer" AS "_d"
  JOIN "customer_key_many_versions" AS "_m" ON "_d"."customer_no" = "_m"."customer_no"
  UNION ALL
  SELECT DISTINCT "_m"."customer_no",
    COALESCE(CAST("_f"."ordered_at" AS TIMESTAMP(6)),
      CAST('9999-12-31 23:59:59' AS TIMESTAMP(6))) AS _vf_at,
    0 AS _vf_is_version
  FROM "_vf_source" AS "_f"
  JOIN "customer_key_many_versions" AS "_m" ON "_f"."customer_no" = "_m"."customer_no"
),
"customer_key_counted" AS (
  SELECT "_e".*,
    SUM(_vf_is_version) OVER (
      PARTITION BY "customer_no"
      ORDER BY _vf_at NULLS FIRST, _vf_is_version DESC
      ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) AS _vf_place
  FROM "customer_key_timeline" AS "_e"
),
"customer_key_places" AS (
  SELECT "customer_no", _vf_at,
    CAST(COALESCE(GREATEST(_vf_place, 1), _vf_place, 1) AS BIGINT) AS _vf_place
  FROM "customer_key_counted" AS "_e"
  WHERE _vf_is_version = 0
),
"customer_key_lookup" AS (
  SELECT "_d"."customer_no", "_d"."customer_key" AS _vf_key,
    CASE WHEN ROW_NUMBER() OVER w1 > 1 THEN "_d"."date_from" END AS _vf_from,
    CASE WHEN "_m"._vf_is_version IS NOT NULL THEN ROW_NUMBER() OVER w1 ELSE 0 END AS _vf_place,
    COALESCE(LEAST(CASE
      WHEN "_d"."date_to" <= CAST('2025-02-28 23:00:00' AS TIMESTAMP(6)) THEN "_d"."date_to"
    END,
      LEAD("_d"."date_from") OVER w1),
      CASE
        WHEN "_d"."date_to" <= CAST('2025-02-28 23:00:00' AS TIMESTAMP(6)) THEN "_d"."date_to"
      END,
      LEAD("_d"."date_from") OVER w1) AS _vf_to
  FROM "main"."dim_customer" AS "_d"
  LEFT JOIN "customer_key_many_versions" AS "_m" ON "_d"."customer_no" = "_m"."customer_no"
  WHERE "_d"."customer_no" IS NOT NULL
    AND EXISTS(SELECT 1 FROM "_vf_source" AS "_f" WHERE "_f"."customer_no" = "_d"."customer_no")
  WINDOW w1 AS (
    PARTITION BY "_d"."customer_no"
    ORDER BY "_d"."date_from" NULLS FIRST, "_d"."version" NULLS FIRST)
),
"product_key_lookup" AS (
  SELECT "_d"."product_code", "_d"."product_key" AS _vf_key,
    COUNT(*) OVER (PARTITION BY "_d"."product_code") AS _vf_copies
  FROM "main"."dim_product" AS "_d"
  WHERE "_d"."product_code" IS NOT NULL
    AND EXISTS(SELECT 1 FROM "_vf_source" AS "_f" WHERE "_f"."product_code" = "_d"."product_code")
)
SELECT CAST(((YEAR(CAST("_f"."ordered_at" AS TIMESTAMP(6))) * 10000)
  + (MONTH(CAST("_f"."ordered_at" AS TIMESTAMP(6))) * 100))
  + DAY(CAST("_f"."ordered_at" AS TIMESTAMP(6))) AS INTEGER) AS "date_key",
  COALESCE(d1._vf_key, CAST(0 AS BIGINT)) AS "customer_key",
  COALESCE(CASE
    WHEN d2._vf_copies > 1
      THEN CAST(FAIL('<vaultflow>'
        || COALESCE('dimension ''dim_product'' holds the member '''
          || CAST(d2."product_code" AS VARCHAR) || ''' twice
Delete one of the two rows.',
          'a member is there twice')
        || '<vaultflow>') AS BIGINT)
    ELSE d2._vf_key
  END,
    CAST(0 AS BIGINT)) AS "product_key",
  "_f"."order_no", CAST("_f"."line_no" AS INTEGER) AS "line_no",
  CAST("_f"."quantity" AS INTEGER) AS "quantity", CAST("_f"."amount" AS DECIMAL(14,2)) AS "amount"
FROM "_vf_source" AS "_f"
LEFT JOIN "customer_key_places" AS "d1_place"
  ON "_f"."customer_no" = "d1_place"."customer_no"
    AND "d1_place"._vf_at = COALESCE(
      CAST("_f"."ordered_at" AS TIMESTAMP(6)), CAST('9999-12-31 23:59:59' AS TIMESTAMP(6)))
LEFT JOIN "customer_key_lookup" AS d1
  ON "_f"."customer_no" = d1."customer_no" AND d1._vf_place = COALESCE("d1_place"._vf_place, 0)
    AND (d1._vf_from IS NULL
      OR d1._vf_from <= COALESCE(
        CAST("_f"."ordered_at" AS TIMESTAMP(6)), CAST('9999-12-31 23:59:59' AS TIMESTAMP(6))))
    AND (d1._vf_to IS NULL
      OR COALESCE(CAST("_f"."ordered_at" AS TIMESTAMP(6)),
        CAST('9999-12-31 23:59:59' AS TIMESTAMP(6))) < d1._vf_to)
LEFT JOIN "product_key_lookup" AS d2 ON "_f"."product_code" = d2."product_code";

-- Refuse an empty source; a row here fails the load
WITH "faults" AS (SELECT 0 AS "rows" WHERE NOT EXISTS(SELECT 1 FROM "_vf_batch"))
SELECT * FROM "faults" LIMIT 5;

-- Find the rows that are not stored
CREATE TABLE "_vf_new" AS
SELECT "date_key", "customer_key", "product_key", "order_no", "line_no", "quantity", "amount"
FROM "_vf_batch"
EXCEPT ALL
SELECT "_t"."date_key", "_t"."customer_key", "_t"."product_key", "_t"."order_no", "_t"."line_no",
  "_t"."quantity", "_t"."amount"
FROM "vf main.fact_sales" AS "_t";

-- Note whether the batch lacks a stored row
CREATE TABLE "_vf_differs" AS
WITH "compared_rows" AS (SELECT "_t"."date_key" FROM "vf main.fact_sales" AS "_t"),
"counts" AS (
  SELECT COUNT(*) - (SELECT COUNT(*) FROM "_vf_batch") AS _vf_lost FROM "compared_rows" AS "_u"
)
SELECT _vf_lost FROM "counts" AS "_n"
WHERE (_vf_lost + (SELECT COUNT(*) FROM "_vf_new")) > 0;

-- If it lacks none, insert the new rows (only if _vf_differs is empty)
CREATE TABLE "_vf_add_6" AS
WITH "given_rows" AS (
  SELECT "date_key", "customer_key", "product_key", "order_no", "line_no", "quantity", "amount"
  FROM "_vf_new"
)
SELECT CAST("_s"."date_key" AS INTEGER) AS _vf_new_0,
  CAST("_s"."customer_key" AS BIGINT) AS _vf_new_1, CAST("_s"."product_key" AS BIGINT) AS _vf_new_2,
  CAST("_s"."order_no" AS VARCHAR) AS _vf_new_3, CAST("_s"."line_no" AS INTEGER) AS _vf_new_4,
  CAST("_s"."quantity" AS INTEGER) AS _vf_new_5, CAST("_s"."amount" AS DECIMAL(14,2)) AS _vf_new_6
FROM "given_rows" AS "_s";

-- Test 1: ask whether later steps are needed
SELECT 1
WHERE EXISTS(SELECT 1 FROM "_vf_batch") AND (SELECT MAX(_vf_lost) FROM "_vf_differs") >= 20;

-- Refuse to delete much of the table; a row here fails the load (only if test 1 returned a row)
WITH "counts" AS (
  SELECT (SELECT MAX(_vf_lost) FROM "_vf_differs") AS "rows to delete",
    (SELECT COUNT(*) FROM "vf main.fact_sales" AS "fact_sales") AS "of"
),
"faults" AS (
  SELECT "_n"."rows to delete", "_n"."of" FROM "counts" AS "_n"
  WHERE "_n"."rows to delete" >= 20 AND "_n"."rows to delete" > ("_n"."of" * 0.5)
)
SELECT * FROM "faults" LIMIT 5;

-- Otherwise delete the rows that the batch replaces (this and the next 1 only if _vf_differs has
-- rows)
CREATE TABLE "_vf_remove_8" AS
SELECT "_t"."date_key", "_t"."customer_key", "_t"."product_key", "_t"."order_no", "_t"."line_no",
  "_t"."quantity", "_t"."amount"
FROM "vf main.fact_sales" AS "_t";

-- Insert the batch in their place
CREATE TABLE "_vf_add_9" AS
WITH "given_rows" AS (
  SELECT "date_key", "customer_key", "product_key", "order_no", "line_no", "quantity", "amount"
  FROM "_vf_batch"
)
SELECT CAST("_s"."date_key" AS INTEGER) AS _vf_new_0,
  CAST("_s"."customer_key" AS BIGINT) AS _vf_new_1, CAST("_s"."product_key" AS BIGINT) AS _vf_new_2,
  CAST("_s"."order_no" AS VARCHAR) AS _vf_new_3, CAST("_s"."line_no" AS INTEGER) AS _vf_new_4,
  CAST("_s"."quantity" AS INTEGER) AS _vf_new_5, CAST("_s"."amount" AS DECIMAL(14,2)) AS _vf_new_6
FROM "given_rows" AS "_s";

-- Run the table's tests
-- A test that fails then asks for its sample rows.
WITH "tested_rows" AS (
  SELECT "_t"."date_key", "_t"."customer_key", "_t"."product_key", "_t"."order_no", "_t"."line_no",
    "_t"."quantity", "_t"."amount"
  FROM "vf main.fact_sales" AS "_t"
)
SELECT COUNT(*) AS _vf_rows FROM "tested_rows" AS "_f";
WITH _vf_tested_rows AS (
  SELECT "_t"."date_key", "_t"."customer_key", "_t"."product_key", "_t"."order_no", "_t"."line_no",
    "_t"."quantity", "_t"."amount"
  FROM "vf main.fact_sales" AS "_t"
),
_vf_this AS (
  SELECT "_f"."date_key", "_f"."customer_key", "_f"."product_key", "_f"."order_no", "_f"."line_no",
    "_f"."quantity", "_f"."amount"
  FROM "_vf_tested_rows" AS "_f"
),
_vf_users_query AS (SELECT * FROM _vf_this WHERE amount < 0)
SELECT "_q".*, COUNT(*) OVER () AS _vf_total FROM "_vf_users_query" AS "_q" LIMIT 5;

-- Count the rows already stored
SELECT CASE
  WHEN NOT EXISTS(SELECT 1 FROM "_vf_differs")
    THEN (SELECT COUNT(*) FROM "_vf_batch") - (SELECT COUNT(*) FROM "_vf_new")
END;

-- Count the rows unknown
SELECT COUNT(*) FROM "_vf_batch" AS "_b"
WHERE "_b"."customer_key" IS NULL OR "_b"."customer_key" = CAST(0 AS BIGINT)
  OR "_b"."product_key" IS NULL OR "_b"."product_key" = CAST(0 AS BIGINT);

-- Count the rows unmatched, if any are unknown
SELECT (
  SELECT COUNT(
    CASE WHEN "_b"."customer_key" IS NULL OR "_b"."customer_key" = CAST(0 AS BIGINT) THEN 1 END)
    + COUNT(CASE
      WHEN "_b"."product_key" IS NULL OR "_b"."product_key" = CAST(0 AS BIGINT) THEN 1
    END) AS "total"
  FROM "_vf_batch" AS "_b"
)
  - (
    SELECT COUNT(CASE WHEN "_f"."customer_no" IS NULL THEN 1 END)
      + COUNT(CASE WHEN "_f"."product_code" IS NULL THEN 1 END) AS "total"
    FROM "_vf_source" AS "_f"
  ) AS "unmatched";

-- Write to main.fact_sales
MERGE INTO "main"."fact_sales" AS "_t"
USING (
  WITH "lost_rows" AS (
    SELECT "date_key", "customer_key", "product_key", "order_no", "line_no", "quantity", "amount"
    FROM "_vf_remove_8"
  ),
  "rows_so_far" AS (
    SELECT "date_key", "customer_key", "product_key", "order_no", "line_no", "quantity", "amount"
    FROM "main"."fact_sales"
    WHERE FALSE
    UNION ALL
    SELECT _vf_new_0 AS "date_key", _vf_new_1 AS "customer_key", _vf_new_2 AS "product_key",
      _vf_new_3 AS "order_no", _vf_new_4 AS "line_no", _vf_new_5 AS "quantity",
      _vf_new_6 AS "amount"
    FROM "_vf_add_6"
  ),
  "gained_rows" AS (
    SELECT * FROM "rows_so_far" AS "_t"
    WHERE NOT EXISTS(
      SELECT 1 FROM "_vf_remove_8" AS "_s"
      WHERE COALESCE("_t"."date_key", CAST(0 AS INTEGER)) = COALESCE(
        "_s"."date_key", CAST(0 AS INTEGER))
        AND "_t"."date_key" IS NOT DISTINCT FROM "_s"."date_key"
        AND COALESCE("_t"."customer_key", CAST(0 AS BIGINT)) = COALESCE(
          "_s"."customer_key", CAST(0 AS BIGINT))
        AND "_t"."customer_key" IS NOT DISTINCT FROM "_s"."customer_key"
        AND COALESCE("_t"."product_key", CAST(0 AS BIGINT)) = COALESCE(
          "_s"."product_key", CAST(0 AS BIGINT))
        AND "_t"."product_key" IS NOT DISTINCT FROM "_s"."product_key"
        AND COALESCE("_t"."order_no", CAST(0 AS VARCHAR)) = COALESCE(
          "_s"."order_no", CAST(0 AS VARCHAR))
        AND "_t"."order_no" IS NOT DISTINCT FROM "_s"."order_no"
        AND COALESCE("_t"."line_no", CAST(0 AS INTEGER)) = COALESCE(
          "_s"."line_no", CAST(0 AS INTEGER))
        AND "_t"."line_no" IS NOT DISTINCT FROM "_s"."line_no"
        AND COALESCE("_t"."quantity", CAST(0 AS INTEGER)) = COALESCE(
          "_s"."quantity", CAST(0 AS INTEGER))
        AND "_t"."quantity" IS NOT DISTINCT FROM "_s"."quantity"
        AND COALESCE("_t"."amount", CAST(0 AS DECIMAL(14,2))) = COALESCE(
          "_s"."amount", CAST(0 AS DECIMAL(14,2)))
        AND "_t"."amount" IS NOT DISTINCT FROM "_s"."amount"
    )
    UNION ALL
    SELECT _vf_new_0 AS "date_key", _vf_new_1 AS "customer_key", _vf_new_2 AS "product_key",
      _vf_new_3 AS "order_no", _vf_new_4 AS "line_no", _vf_new_5 AS "quantity",
      _vf_new_6 AS "amount"
    FROM "_vf_add_9"
  )
  SELECT DISTINCT "date_key", "customer_key", "product_key", "order_no", "line_no", "quantity",
    "amount", TRUE AS _vf_goes
  FROM "lost_rows" AS "_l"
  UNION ALL
  SELECT "date_key", "customer_key", "product_key", "order_no", "line_no", "quantity", "amount",
    FALSE AS _vf_goes
  FROM "gained_rows" AS "_g"
) AS "_s"
ON "_s"._vf_goes
  AND COALESCE("_t"."date_key", CAST(0 AS INTEGER)) = COALESCE("_s"."date_key", CAST(0 AS INTEGER))
  AND "_t"."date_key" IS NOT DISTINCT FROM "_s"."date_key"
  AND COALESCE("_t"."customer_key", CAST(0 AS BIGINT)) = COALESCE(
    "_s"."customer_key", CAST(0 AS BIGINT))
  AND "_t"."customer_key" IS NOT DISTINCT FROM "_s"."customer_key"
  AND COALESCE("_t"."product_key", CAST(0 AS BIGINT)) = COALESCE(
    "_s"."product_key", CAST(0 AS BIGINT))
  AND "_t"."product_key" IS NOT DISTINCT FROM "_s"."product_key"
  AND COALESCE("_t"."order_no", CAST(0 AS VARCHAR)) = COALESCE("_s"."order_no", CAST(0 AS VARCHAR))
  AND "_t"."order_no" IS NOT DISTINCT FROM "_s"."order_no"
  AND COALESCE("_t"."line_no", CAST(0 AS INTEGER)) = COALESCE("_s"."line_no", CAST(0 AS INTEGER))
  AND "_t"."line_no" IS NOT DISTINCT FROM "_s"."line_no"
  AND COALESCE("_t"."quantity", CAST(0 AS INTEGER)) = COALESCE("_s"."quantity", CAST(0 AS INTEGER))
  AND "_t"."quantity" IS NOT DISTINCT FROM "_s"."quantity"
  AND COALESCE("_t"."amount", CAST(0 AS DECIMAL(14,2))) = COALESCE(
    "_s"."amount", CAST(0 AS DECIMAL(14,2)))
  AND "_t"."amount" IS NOT DISTINCT FROM "_s"."amount"
WHEN MATCHED THEN DELETE
WHEN NOT MATCHED AND NOT "_s"._vf_goes
  THEN INSERT (
    "date_key", "customer_key", "product_key", "order_no", "line_no", "quantity", "amount") VALUES ("_s"."date_key",
      "_s"."customer_key", "_s"."product_key", "_s"."order_no", "_s"."line_no", "_s"."quantity",
      "_s"."amount");
