-- hub hub_customer, declared at shop/models/shop.hdv:7

BEGIN;

-- Fails if it returns a row: its stored hash keys are not the ones that the model gives their business keys
SELECT
  *
FROM (
  SELECT
    COUNT(*) AS "keys tried",
    COUNT(
      CASE
        WHEN "customer_hk" IS DISTINCT FROM LOWER(
          TO_HEX(
            MD5(
              TO_UTF8(
                CASE
                  WHEN REGEXP_LIKE("customer_no", '\A[!-~]([ -~]*[!-~])?\z')
                  THEN UPPER("customer_no")
                  WHEN "customer_no" <> ''
                  THEN NULLIF(
                    UPPER(
                      REGEXP_REPLACE(
                        REGEXP_REPLACE("customer_no", '\A[\x00-\x20]+|[\x00-\x20]+\z'),
                        '([ßŉǰΐΰևẖẗẘẙẚὐὒὔὖᾀᾁᾂᾃᾄᾅᾆᾇᾈᾉᾊᾋᾌᾍᾎᾏᾐᾑᾒᾓᾔᾕᾖᾗᾘᾙᾚᾛᾜᾝᾞᾟᾠᾡᾢᾣᾤᾥᾦᾧᾨᾩᾪᾫᾬᾭᾮᾯᾲᾳᾴᾶᾷᾼῂῃῄῆῇῌῒΐῖῗῢΰῤῦῧῲῳῴῶῷῼﬀﬁﬂﬃﬄﬅﬆﬓﬔﬕﬖﬗ])',
                        "_vf_groups" -> SPLIT_PART(
                          'SS ʼN J̌ Ϊ́ Ϋ́ ԵՒ H̱ T̈ W̊ Y̊ Aʾ Υ̓ Υ̓̀ Υ̓́ Υ̓͂ ἈΙ ἉΙ ἊΙ ἋΙ ἌΙ ἍΙ ἎΙ ἏΙ ἈΙ ἉΙ ἊΙ ἋΙ ἌΙ ἍΙ ἎΙ ἏΙ ἨΙ ἩΙ ἪΙ ἫΙ ἬΙ ἭΙ ἮΙ ἯΙ ἨΙ ἩΙ ἪΙ ἫΙ ἬΙ ἭΙ ἮΙ ἯΙ ὨΙ ὩΙ ὪΙ ὫΙ ὬΙ ὭΙ ὮΙ ὯΙ ὨΙ ὩΙ ὪΙ ὫΙ ὬΙ ὭΙ ὮΙ ὯΙ ᾺΙ ΑΙ ΆΙ Α͂ Α͂Ι ΑΙ ῊΙ ΗΙ ΉΙ Η͂ Η͂Ι ΗΙ Ϊ̀ Ϊ́ Ι͂ Ϊ͂ Ϋ̀ Ϋ́ Ρ̓ Υ͂ Ϋ͂ ῺΙ ΩΙ ΏΙ Ω͂ Ω͂Ι ΩΙ FF FI FL FFI FFL ST ST ՄՆ ՄԵ ՄԻ ՎՆ ՄԽ',
                          ' ',
                          STRPOS(
                            'ßŉǰΐΰևẖẗẘẙẚὐὒὔὖᾀᾁᾂᾃᾄᾅᾆᾇᾈᾉᾊᾋᾌᾍᾎᾏᾐᾑᾒᾓᾔᾕᾖᾗᾘᾙᾚᾛᾜᾝᾞᾟᾠᾡᾢᾣᾤᾥᾦᾧᾨᾩᾪᾫᾬᾭᾮᾯᾲᾳᾴᾶᾷᾼῂῃῄῆῇῌῒΐῖῗῢΰῤῦῧῲῳῴῶῷῼﬀﬁﬂﬃﬄﬅﬆﬓﬔﬕﬖﬗ',
                            ELEMENT_AT("_vf_groups", 1)
                          )
                        )
                      )
                    ),
                    ''
                  )
                  ELSE '^^'
                END
              )
            )
          )
        )
        THEN 1
      END
    ) AS "with another hash"
  FROM (
    SELECT
      *
    FROM "vf main.hub_customer" AS "hub_customer"
    WHERE
      NOT (
        "customer_hk" IN (CAST('00000000000000000000000000000000' AS VARCHAR))
      )
      AND NOT (
        "customer_no" IS NULL
      )
      AND "record_source" IS DISTINCT FROM 'UNKNOWN'
    LIMIT 100
  ) AS "sample"
  HAVING
    (
      COUNT(
        CASE
          WHEN "customer_hk" IS DISTINCT FROM LOWER(
            TO_HEX(
              MD5(
                TO_UTF8(
                  CASE
                    WHEN REGEXP_LIKE("customer_no", '\A[!-~]([ -~]*[!-~])?\z')
                    THEN UPPER("customer_no")
                    WHEN "customer_no" <> ''
                    THEN NULLIF(
                      UPPER(
                        REGEXP_REPLACE(
                          REGEXP_REPLACE("customer_no", '\A[\x00-\x20]+|[\x00-\x20]+\z'),
                          '([ßŉǰΐΰևẖẗẘẙẚὐὒὔὖᾀᾁᾂᾃᾄᾅᾆᾇᾈᾉᾊᾋᾌᾍᾎᾏᾐᾑᾒᾓᾔᾕᾖᾗᾘᾙᾚᾛᾜᾝᾞᾟᾠᾡᾢᾣᾤᾥᾦᾧᾨᾩᾪᾫᾬᾭᾮᾯᾲᾳᾴᾶᾷᾼῂῃῄῆῇῌῒΐῖῗῢΰῤῦῧῲῳῴῶῷῼﬀﬁﬂﬃﬄﬅﬆﬓﬔﬕﬖﬗ])',
                          "_vf_groups" -> SPLIT_PART(
                            'SS ʼN J̌ Ϊ́ Ϋ́ ԵՒ H̱ T̈ W̊ Y̊ Aʾ Υ̓ Υ̓̀ Υ̓́ Υ̓͂ ἈΙ ἉΙ ἊΙ ἋΙ ἌΙ ἍΙ ἎΙ ἏΙ ἈΙ ἉΙ ἊΙ ἋΙ ἌΙ ἍΙ ἎΙ ἏΙ ἨΙ ἩΙ ἪΙ ἫΙ ἬΙ ἭΙ ἮΙ ἯΙ ἨΙ ἩΙ ἪΙ ἫΙ ἬΙ ἭΙ ἮΙ ἯΙ ὨΙ ὩΙ ὪΙ ὫΙ ὬΙ ὭΙ ὮΙ ὯΙ ὨΙ ὩΙ ὪΙ ὫΙ ὬΙ ὭΙ ὮΙ ὯΙ ᾺΙ ΑΙ ΆΙ Α͂ Α͂Ι ΑΙ ῊΙ ΗΙ ΉΙ Η͂ Η͂Ι ΗΙ Ϊ̀ Ϊ́ Ι͂ Ϊ͂ Ϋ̀ Ϋ́ Ρ̓ Υ͂ Ϋ͂ ῺΙ ΩΙ ΏΙ Ω͂ Ω͂Ι ΩΙ FF FI FL FFI FFL ST ST ՄՆ ՄԵ ՄԻ ՎՆ ՄԽ',
                            ' ',
                            STRPOS(
                              'ßŉǰΐΰևẖẗẘẙẚὐὒὔὖᾀᾁᾂᾃᾄᾅᾆᾇᾈᾉᾊᾋᾌᾍᾎᾏᾐᾑᾒᾓᾔᾕᾖᾗᾘᾙᾚᾛᾜᾝᾞᾟᾠᾡᾢᾣᾤᾥᾦᾧᾨᾩᾪᾫᾬᾭᾮᾯᾲᾳᾴᾶᾷᾼῂῃῄῆῇῌῒΐῖῗῢΰῤῦῧῲῳῴῶῷῼﬀﬁﬂﬃﬄﬅﬆﬓﬔﬕﬖﬗ',
                              ELEMENT_AT("_vf_groups", 1)
                            )
                          )
                        )
                      ),
                      ''
                    )
                    ELSE '^^'
                  END
                )
              )
            )
          )
          THEN 1
        END
      ) * 2
    ) > COUNT(*)
) AS "faults"
LIMIT 5;

-- Rows to add in main.hub_customer, which is written at the end
SELECT
  CAST("s"."customer_hk" AS VARCHAR) AS "_vf_new_0",
  CAST("s"."customer_no" AS VARCHAR) AS "_vf_new_1",
  CAST("s"."record_source" AS VARCHAR) AS "_vf_new_2",
  CAST("s"."load_date" AS TIMESTAMP(6)) AS "_vf_new_3"
FROM (
  SELECT
    CAST('00000000000000000000000000000000' AS VARCHAR) AS "customer_hk",
    'UNKNOWN' AS "customer_no",
    'UNKNOWN' AS "record_source",
    CAST('2025-02-28 23:00:00' AS TIMESTAMP(6)) AS "load_date"
  WHERE
    NOT EXISTS(
      SELECT
        1
      FROM "vf main.hub_customer" AS "t"
      WHERE
        "t"."customer_hk" = CAST('00000000000000000000000000000000' AS VARCHAR)
    )
) AS "s";

-- Scratch table "_vf_new_1"
SELECT
  "f"."customer_no",
  CASE
    WHEN NOT CASE
      WHEN CODEPOINT(CAST(CONCAT("f"."customer_no", CHR(0)) AS VARCHAR(1))) > 32
      THEN FALSE
      WHEN REGEXP_REPLACE("f"."customer_no", '\A[\x00-\x20]+|[\x00-\x20]+\z') <> ''
      THEN FALSE
      ELSE TRUE
    END
    THEN LOWER(
      TO_HEX(
        MD5(
          TO_UTF8(
            CASE
              WHEN REGEXP_LIKE("f"."customer_no", '\A[!-~]([ -~]*[!-~])?\z')
              THEN UPPER("f"."customer_no")
              WHEN "f"."customer_no" <> ''
              THEN NULLIF(
                UPPER(
                  REGEXP_REPLACE(
                    REGEXP_REPLACE("f"."customer_no", '\A[\x00-\x20]+|[\x00-\x20]+\z'),
                    '([ßŉǰΐΰևẖẗẘẙẚὐὒὔὖᾀᾁᾂᾃᾄᾅᾆᾇᾈᾉᾊᾋᾌᾍᾎᾏᾐᾑᾒᾓᾔᾕᾖᾗᾘᾙᾚᾛᾜᾝᾞᾟᾠᾡᾢᾣᾤᾥᾦᾧᾨᾩᾪᾫᾬᾭᾮᾯᾲᾳᾴᾶᾷᾼῂῃῄῆῇῌῒΐῖῗῢΰῤῦῧῲῳῴῶῷῼﬀﬁﬂﬃﬄﬅﬆﬓﬔﬕﬖﬗ])',
                    "_vf_groups" -> SPLIT_PART(
                      'SS ʼN J̌ Ϊ́ Ϋ́ ԵՒ H̱ T̈ W̊ Y̊ Aʾ Υ̓ Υ̓̀ Υ̓́ Υ̓͂ ἈΙ ἉΙ ἊΙ ἋΙ ἌΙ ἍΙ ἎΙ ἏΙ ἈΙ ἉΙ ἊΙ ἋΙ ἌΙ ἍΙ ἎΙ ἏΙ ἨΙ ἩΙ ἪΙ ἫΙ ἬΙ ἭΙ ἮΙ ἯΙ ἨΙ ἩΙ ἪΙ ἫΙ ἬΙ ἭΙ ἮΙ ἯΙ ὨΙ ὩΙ ὪΙ ὫΙ ὬΙ ὭΙ ὮΙ ὯΙ ὨΙ ὩΙ ὪΙ ὫΙ ὬΙ ὭΙ ὮΙ ὯΙ ᾺΙ ΑΙ ΆΙ Α͂ Α͂Ι ΑΙ ῊΙ ΗΙ ΉΙ Η͂ Η͂Ι ΗΙ Ϊ̀ Ϊ́ Ι͂ Ϊ͂ Ϋ̀ Ϋ́ Ρ̓ Υ͂ Ϋ͂ ῺΙ ΩΙ ΏΙ Ω͂ Ω͂Ι ΩΙ FF FI FL FFI FFL ST ST ՄՆ ՄԵ ՄԻ ՎՆ ՄԽ',
                      ' ',
                      STRPOS(
                        'ßŉǰΐΰևẖẗẘẙẚὐὒὔὖᾀᾁᾂᾃᾄᾅᾆᾇᾈᾉᾊᾋᾌᾍᾎᾏᾐᾑᾒᾓᾔᾕᾖᾗᾘᾙᾚᾛᾜᾝᾞᾟᾠᾡᾢᾣᾤᾥᾦᾧᾨᾩᾪᾫᾬᾭᾮᾯᾲᾳᾴᾶᾷᾼῂῃῄῆῇῌῒΐῖῗῢΰῤῦῧῲῳῴῶῷῼﬀﬁﬂﬃﬄﬅﬆﬓﬔﬕﬖﬗ',
                        ELEMENT_AT("_vf_groups", 1)
                      )
                    )
                  )
                ),
                ''
              )
              ELSE '^^'
            END
          )
        )
      )
    )
  END AS "_vf_hash"
FROM (
  SELECT
    "customer_no",
    "customer_name",
    "segment",
    "changed_at"
  FROM "main"."feed_customers"
) AS "f"
WHERE
  NOT EXISTS(
    SELECT
      1
    FROM (
      SELECT
        "p"."customer_hk" AS "_vf_hash",
        "p"."customer_no" AS "_vf_key_1"
      FROM "vf main.hub_customer" AS "p"
      WHERE
        NOT (
          "p"."customer_hk" IN (CAST('00000000000000000000000000000000' AS VARCHAR))
        )
    ) AS "k"
    WHERE
      "f"."customer_no" = "k"."_vf_key_1"
  );

-- Only if this returns a row: SELECT 1 FROM "_vf_new_1" LIMIT 1
-- Scratch table "_vf_new_1_rejected"
SELECT
  CAST('NULL key' AS VARCHAR) AS "reason",
  JSON_FORMAT(
    CAST(MAP(ARRAY['customer_no'], ARRAY[CAST("_vf_row"."customer_no" AS JSON)]) AS JSON)
  ) AS "content"
FROM (
  SELECT
    "f"."customer_no"
  FROM "_vf_new_1" AS "f"
  WHERE
    "f"."_vf_hash" IS NULL
) AS "_vf_row";

-- Only if this returns a row: SELECT 1 FROM "_vf_new_1_rejected" LIMIT 1
-- Rows to add in main.vaultflow_rejects, which is written at the end
SELECT
  CAST("s"."table_name" AS VARCHAR) AS "_vf_new_0",
  CAST("s"."reason" AS VARCHAR) AS "_vf_new_1",
  CAST("s"."content" AS VARCHAR) AS "_vf_new_2",
  CAST("s"."content_hash" AS VARCHAR) AS "_vf_new_3",
  CAST("s"."load_date" AS TIMESTAMP(6)) AS "_vf_new_4"
FROM (
  SELECT DISTINCT
    'hub_customer' AS "table_name",
    "r"."reason",
    "r"."content",
    LOWER(TO_HEX(MD5(TO_UTF8("r"."content")))) AS "content_hash",
    CAST('2025-02-28 23:00:00' AS TIMESTAMP(6)) AS "load_date"
  FROM "_vf_new_1_rejected" AS "r"
  WHERE
    NOT EXISTS(
      SELECT
        1
      FROM "vf main.vaultflow_rejects" AS "kept"
      WHERE
        "kept"."table_name" = 'hub_customer'
        AND "kept"."reason" = "r"."reason"
        AND "kept"."content_hash" = LOWER(TO_HEX(MD5(TO_UTF8("r"."content"))))
    )
) AS "s";

-- Only if this returns a row: SELECT 1 FROM "_vf_new_1" LIMIT 1
-- Scratch table "_vf_new_1_crowded__vf_hash"
SELECT
  "_vf_mark"
FROM (
  SELECT
    "f"."_vf_hash" AS "_vf_mark"
  FROM "_vf_new_1" AS "f"
  WHERE
    NOT (
      "f"."_vf_hash" IS NULL
    )
) AS "v"
GROUP BY
  "_vf_mark"
HAVING
  COUNT(*) > 1;

-- Only if this returns a row: SELECT 1 FROM "_vf_new_1" LIMIT 1
-- Rows to add in main.hub_customer, which is written at the end
SELECT
  CAST("s"."customer_hk" AS VARCHAR) AS "_vf_new_0",
  CAST("s"."customer_no" AS VARCHAR) AS "_vf_new_1",
  CAST("s"."record_source" AS VARCHAR) AS "_vf_new_2",
  CAST("s"."load_date" AS TIMESTAMP(6)) AS "_vf_new_3"
FROM (
  SELECT
    "f"."_vf_hash" AS "customer_hk",
    "f"."customer_no",
    CAST('shop.customers' AS VARCHAR) AS "record_source",
    CAST('2025-02-28 23:00:00' AS TIMESTAMP(6)) AS "load_date"
  FROM "_vf_new_1" AS "f"
  WHERE
    NOT (
      "f"."_vf_hash" IS NULL
    )
    AND NOT EXISTS(
      SELECT
        1
      FROM "vf main.hub_customer" AS "t"
      WHERE
        "t"."customer_hk" = "f"."_vf_hash"
    )
    AND NOT EXISTS(
      SELECT
        1
      FROM "_vf_new_1_crowded__vf_hash" AS "c"
      WHERE
        "c"."_vf_mark" = "f"."_vf_hash"
    )
) AS "s";

-- Only if this returns a row: SELECT 1 FROM "_vf_new_1_crowded__vf_hash" LIMIT 1
-- Rows to add in main.hub_customer, which is written at the end
SELECT
  CAST("s"."customer_hk" AS VARCHAR) AS "_vf_new_0",
  CAST("s"."customer_no" AS VARCHAR) AS "_vf_new_1",
  CAST("s"."record_source" AS VARCHAR) AS "_vf_new_2",
  CAST("s"."load_date" AS TIMESTAMP(6)) AS "_vf_new_3"
FROM (
  SELECT
    "f"."_vf_hash" AS "customer_hk",
    "f"."customer_no",
    CAST('shop.customers' AS VARCHAR) AS "record_source",
    CAST('2025-02-28 23:00:00' AS TIMESTAMP(6)) AS "load_date"
  FROM (
    SELECT
      "f".*,
      ROW_NUMBER() OVER (PARTITION BY "f"."_vf_hash" ORDER BY "f"."customer_no") AS "_vf_rank"
    FROM "_vf_new_1" AS "f"
    WHERE
      NOT (
        "f"."_vf_hash" IS NULL
      )
      AND NOT EXISTS(
        SELECT
          1
        FROM "vf main.hub_customer" AS "t"
        WHERE
          "t"."customer_hk" = "f"."_vf_hash"
      )
      AND EXISTS(
        SELECT
          1
        FROM "_vf_new_1_crowded__vf_hash" AS "c"
        WHERE
          "c"."_vf_mark" = "f"."_vf_hash"
      )
  ) AS "f"
  WHERE
    "_vf_rank" = 1
) AS "s";

-- Scratch table "_vf_new_2"
SELECT
  "f"."customer_no",
  CASE
    WHEN NOT CASE
      WHEN CODEPOINT(CAST(CONCAT("f"."customer_no", CHR(0)) AS VARCHAR(1))) > 32
      THEN FALSE
      WHEN REGEXP_REPLACE("f"."customer_no", '\A[\x00-\x20]+|[\x00-\x20]+\z') <> ''
      THEN FALSE
      ELSE TRUE
    END
    THEN LOWER(
      TO_HEX(
        MD5(
          TO_UTF8(
            CASE
              WHEN REGEXP_LIKE("f"."customer_no", '\A[!-~]([ -~]*[!-~])?\z')
              THEN UPPER("f"."customer_no")
              WHEN "f"."customer_no" <> ''
              THEN NULLIF(
                UPPER(
                  REGEXP_REPLACE(
                    REGEXP_REPLACE("f"."customer_no", '\A[\x00-\x20]+|[\x00-\x20]+\z'),
                    '([ßŉǰΐΰևẖẗẘẙẚὐὒὔὖᾀᾁᾂᾃᾄᾅᾆᾇᾈᾉᾊᾋᾌᾍᾎᾏᾐᾑᾒᾓᾔᾕᾖᾗᾘᾙᾚᾛᾜᾝᾞᾟᾠᾡᾢᾣᾤᾥᾦᾧᾨᾩᾪᾫᾬᾭᾮᾯᾲᾳᾴᾶᾷᾼῂῃῄῆῇῌῒΐῖῗῢΰῤῦῧῲῳῴῶῷῼﬀﬁﬂﬃﬄﬅﬆﬓﬔﬕﬖﬗ])',
                    "_vf_groups" -> SPLIT_PART(
                      'SS ʼN J̌ Ϊ́ Ϋ́ ԵՒ H̱ T̈ W̊ Y̊ Aʾ Υ̓ Υ̓̀ Υ̓́ Υ̓͂ ἈΙ ἉΙ ἊΙ ἋΙ ἌΙ ἍΙ ἎΙ ἏΙ ἈΙ ἉΙ ἊΙ ἋΙ ἌΙ ἍΙ ἎΙ ἏΙ ἨΙ ἩΙ ἪΙ ἫΙ ἬΙ ἭΙ ἮΙ ἯΙ ἨΙ ἩΙ ἪΙ ἫΙ ἬΙ ἭΙ ἮΙ ἯΙ ὨΙ ὩΙ ὪΙ ὫΙ ὬΙ ὭΙ ὮΙ ὯΙ ὨΙ ὩΙ ὪΙ ὫΙ ὬΙ ὭΙ ὮΙ ὯΙ ᾺΙ ΑΙ ΆΙ Α͂ Α͂Ι ΑΙ ῊΙ ΗΙ ΉΙ Η͂ Η͂Ι ΗΙ Ϊ̀ Ϊ́ Ι͂ Ϊ͂ Ϋ̀ Ϋ́ Ρ̓ Υ͂ Ϋ͂ ῺΙ ΩΙ ΏΙ Ω͂ Ω͂Ι ΩΙ FF FI FL FFI FFL ST ST ՄՆ ՄԵ ՄԻ ՎՆ ՄԽ',
                      ' ',
                      STRPOS(
                        'ßŉǰΐΰևẖẗẘẙẚὐὒὔὖᾀᾁᾂᾃᾄᾅᾆᾇᾈᾉᾊᾋᾌᾍᾎᾏᾐᾑᾒᾓᾔᾕᾖᾗᾘᾙᾚᾛᾜᾝᾞᾟᾠᾡᾢᾣᾤᾥᾦᾧᾨᾩᾪᾫᾬᾭᾮᾯᾲᾳᾴᾶᾷᾼῂῃῄῆῇῌῒΐῖῗῢΰῤῦῧῲῳῴῶῷῼﬀﬁﬂﬃﬄﬅﬆﬓﬔﬕﬖﬗ',
                        ELEMENT_AT("_vf_groups", 1)
                      )
                    )
                  )
                ),
                ''
              )
              ELSE '^^'
            END
          )
        )
      )
    )
  END AS "_vf_hash"
FROM (
  SELECT
    "customer_no",
    "city",
    "country",
    "changed_at"
  FROM "main"."feed_addresses"
) AS "f"
WHERE
  NOT EXISTS(
    SELECT
      1
    FROM (
      SELECT
        "p"."customer_hk" AS "_vf_hash",
        "p"."customer_no" AS "_vf_key_1"
      FROM "vf main.hub_customer" AS "p"
      WHERE
        NOT (
          "p"."customer_hk" IN (CAST('00000000000000000000000000000000' AS VARCHAR))
        )
    ) AS "k"
    WHERE
      "f"."customer_no" = "k"."_vf_key_1"
  );

-- Only if this returns a row: SELECT 1 FROM "_vf_new_2" LIMIT 1
-- Scratch table "_vf_new_2_rejected"
SELECT
  CAST('NULL key' AS VARCHAR) AS "reason",
  JSON_FORMAT(
    CAST(MAP(ARRAY['customer_no'], ARRAY[CAST("_vf_row"."customer_no" AS JSON)]) AS JSON)
  ) AS "content"
FROM (
  SELECT
    "f"."customer_no"
  FROM "_vf_new_2" AS "f"
  WHERE
    "f"."_vf_hash" IS NULL
) AS "_vf_row";

-- Only if this returns a row: SELECT 1 FROM "_vf_new_2_rejected" LIMIT 1
-- Rows to add in main.vaultflow_rejects, which is written at the end
SELECT
  CAST("s"."table_name" AS VARCHAR) AS "_vf_new_0",
  CAST("s"."reason" AS VARCHAR) AS "_vf_new_1",
  CAST("s"."content" AS VARCHAR) AS "_vf_new_2",
  CAST("s"."content_hash" AS VARCHAR) AS "_vf_new_3",
  CAST("s"."load_date" AS TIMESTAMP(6)) AS "_vf_new_4"
FROM (
  SELECT DISTINCT
    'hub_customer' AS "table_name",
    "r"."reason",
    "r"."content",
    LOWER(TO_HEX(MD5(TO_UTF8("r"."content")))) AS "content_hash",
    CAST('2025-02-28 23:00:00' AS TIMESTAMP(6)) AS "load_date"
  FROM "_vf_new_2_rejected" AS "r"
  WHERE
    NOT EXISTS(
      SELECT
        1
      FROM "vf main.vaultflow_rejects" AS "kept"
      WHERE
        "kept"."table_name" = 'hub_customer'
        AND "kept"."reason" = "r"."reason"
        AND "kept"."content_hash" = LOWER(TO_HEX(MD5(TO_UTF8("r"."content"))))
    )
) AS "s";

-- Only if this returns a row: SELECT 1 FROM "_vf_new_2" LIMIT 1
-- Scratch table "_vf_new_2_crowded__vf_hash"
SELECT
  "_vf_mark"
FROM (
  SELECT
    "f"."_vf_hash" AS "_vf_mark"
  FROM "_vf_new_2" AS "f"
  WHERE
    NOT (
      "f"."_vf_hash" IS NULL
    )
) AS "v"
GROUP BY
  "_vf_mark"
HAVING
  COUNT(*) > 1;

-- Only if this returns a row: SELECT 1 FROM "_vf_new_2" LIMIT 1
-- Rows to add in main.hub_customer, which is written at the end
SELECT
  CAST("s"."customer_hk" AS VARCHAR) AS "_vf_new_0",
  CAST("s"."customer_no" AS VARCHAR) AS "_vf_new_1",
  CAST("s"."record_source" AS VARCHAR) AS "_vf_new_2",
  CAST("s"."load_date" AS TIMESTAMP(6)) AS "_vf_new_3"
FROM (
  SELECT
    "f"."_vf_hash" AS "customer_hk",
    "f"."customer_no",
    CAST('shop.addresses' AS VARCHAR) AS "record_source",
    CAST('2025-02-28 23:00:00' AS TIMESTAMP(6)) AS "load_date"
  FROM "_vf_new_2" AS "f"
  WHERE
    NOT (
      "f"."_vf_hash" IS NULL
    )
    AND NOT EXISTS(
      SELECT
        1
      FROM "vf main.hub_customer" AS "t"
      WHERE
        "t"."customer_hk" = "f"."_vf_hash"
    )
    AND NOT EXISTS(
      SELECT
        1
      FROM "_vf_new_2_crowded__vf_hash" AS "c"
      WHERE
        "c"."_vf_mark" = "f"."_vf_hash"
    )
) AS "s";

-- Only if this returns a row: SELECT 1 FROM "_vf_new_2_crowded__vf_hash" LIMIT 1
-- Rows to add in main.hub_customer, which is written at the end
SELECT
  CAST("s"."customer_hk" AS VARCHAR) AS "_vf_new_0",
  CAST("s"."customer_no" AS VARCHAR) AS "_vf_new_1",
  CAST("s"."record_source" AS VARCHAR) AS "_vf_new_2",
  CAST("s"."load_date" AS TIMESTAMP(6)) AS "_vf_new_3"
FROM (
  SELECT
    "f"."_vf_hash" AS "customer_hk",
    "f"."customer_no",
    CAST('shop.addresses' AS VARCHAR) AS "record_source",
    CAST('2025-02-28 23:00:00' AS TIMESTAMP(6)) AS "load_date"
  FROM (
    SELECT
      "f".*,
      ROW_NUMBER() OVER (PARTITION BY "f"."_vf_hash" ORDER BY "f"."customer_no") AS "_vf_rank"
    FROM "_vf_new_2" AS "f"
    WHERE
      NOT (
        "f"."_vf_hash" IS NULL
      )
      AND NOT EXISTS(
        SELECT
          1
        FROM "vf main.hub_customer" AS "t"
        WHERE
          "t"."customer_hk" = "f"."_vf_hash"
      )
      AND EXISTS(
        SELECT
          1
        FROM "_vf_new_2_crowded__vf_hash" AS "c"
        WHERE
          "c"."_vf_mark" = "f"."_vf_hash"
      )
  ) AS "f"
  WHERE
    "_vf_rank" = 1
) AS "s";

-- Rows read
SELECT
  (
    SELECT
      COUNT(*)
    FROM (
      SELECT
        "customer_no",
        "customer_name",
        "segment",
        "changed_at"
      FROM "main"."feed_customers"
    ) AS "f"
  ) + (
    SELECT
      COUNT(*)
    FROM (
      SELECT
        "customer_no",
        "city",
        "country",
        "changed_at"
      FROM "main"."feed_addresses"
    ) AS "f"
  );

COMMIT;

-- hub hub_order, declared at shop/models/shop.hdv:33

BEGIN;

-- Fails if it returns a row: its stored hash keys are not the ones that the model gives their business keys
SELECT
  *
FROM (
  SELECT
    COUNT(*) AS "keys tried",
    COUNT(
      CASE
        WHEN "order_hk" IS DISTINCT FROM LOWER(
          TO_HEX(
            MD5(
              TO_UTF8(
                CASE
                  WHEN REGEXP_LIKE("order_no", '\A[!-~]([ -~]*[!-~])?\z')
                  THEN UPPER("order_no")
                  WHEN "order_no" <> ''
                  THEN NULLIF(
                    UPPER(
                      REGEXP_REPLACE(
                        REGEXP_REPLACE("order_no", '\A[\x00-\x20]+|[\x00-\x20]+\z'),
                        '([ßŉǰΐΰևẖẗẘẙẚὐὒὔὖᾀᾁᾂᾃᾄᾅᾆᾇᾈᾉᾊᾋᾌᾍᾎᾏᾐᾑᾒᾓᾔᾕᾖᾗᾘᾙᾚᾛᾜᾝᾞᾟᾠᾡᾢᾣᾤᾥᾦᾧᾨᾩᾪᾫᾬᾭᾮᾯᾲᾳᾴᾶᾷᾼῂῃῄῆῇῌῒΐῖῗῢΰῤῦῧῲῳῴῶῷῼﬀﬁﬂﬃﬄﬅﬆﬓﬔﬕﬖﬗ])',
                        "_vf_groups" -> SPLIT_PART(
                          'SS ʼN J̌ Ϊ́ Ϋ́ ԵՒ H̱ T̈ W̊ Y̊ Aʾ Υ̓ Υ̓̀ Υ̓́ Υ̓͂ ἈΙ ἉΙ ἊΙ ἋΙ ἌΙ ἍΙ ἎΙ ἏΙ ἈΙ ἉΙ ἊΙ ἋΙ ἌΙ ἍΙ ἎΙ ἏΙ ἨΙ ἩΙ ἪΙ ἫΙ ἬΙ ἭΙ ἮΙ ἯΙ ἨΙ ἩΙ ἪΙ ἫΙ ἬΙ ἭΙ ἮΙ ἯΙ ὨΙ ὩΙ ὪΙ ὫΙ ὬΙ ὭΙ ὮΙ ὯΙ ὨΙ ὩΙ ὪΙ ὫΙ ὬΙ ὭΙ ὮΙ ὯΙ ᾺΙ ΑΙ ΆΙ Α͂ Α͂Ι ΑΙ ῊΙ ΗΙ ΉΙ Η͂ Η͂Ι ΗΙ Ϊ̀ Ϊ́ Ι͂ Ϊ͂ Ϋ̀ Ϋ́ Ρ̓ Υ͂ Ϋ͂ ῺΙ ΩΙ ΏΙ Ω͂ Ω͂Ι ΩΙ FF FI FL FFI FFL ST ST ՄՆ ՄԵ ՄԻ ՎՆ ՄԽ',
                          ' ',
                          STRPOS(
                            'ßŉǰΐΰևẖẗẘẙẚὐὒὔὖᾀᾁᾂᾃᾄᾅᾆᾇᾈᾉᾊᾋᾌᾍᾎᾏᾐᾑᾒᾓᾔᾕᾖᾗᾘᾙᾚᾛᾜᾝᾞᾟᾠᾡᾢᾣᾤᾥᾦᾧᾨᾩᾪᾫᾬᾭᾮᾯᾲᾳᾴᾶᾷᾼῂῃῄῆῇῌῒΐῖῗῢΰῤῦῧῲῳῴῶῷῼﬀﬁﬂﬃﬄﬅﬆﬓﬔﬕﬖﬗ',
                            ELEMENT_AT("_vf_groups", 1)
                          )
                        )
                      )
                    ),
                    ''
                  )
                  ELSE '^^'
                END
              )
            )
          )
        )
        THEN 1
      END
    ) AS "with another hash"
  FROM (
    SELECT
      *
    FROM "vf main.hub_order" AS "hub_order"
    WHERE
      NOT (
        "order_hk" IN (CAST('00000000000000000000000000000000' AS VARCHAR))
      )
      AND NOT (
        "order_no" IS NULL
      )
      AND "record_source" IS DISTINCT FROM 'UNKNOWN'
    LIMIT 100
  ) AS "sample"
  HAVING
    (
      COUNT(
        CASE
          WHEN "order_hk" IS DISTINCT FROM LOWER(
            TO_HEX(
              MD5(
                TO_UTF8(
                  CASE
                    WHEN REGEXP_LIKE("order_no", '\A[!-~]([ -~]*[!-~])?\z')
                    THEN UPPER("order_no")
                    WHEN "order_no" <> ''
                    THEN NULLIF(
                      UPPER(
                        REGEXP_REPLACE(
                          REGEXP_REPLACE("order_no", '\A[\x00-\x20]+|[\x00-\x20]+\z'),
                          '([ßŉǰΐΰևẖẗẘẙẚὐὒὔὖᾀᾁᾂᾃᾄᾅᾆᾇᾈᾉᾊᾋᾌᾍᾎᾏᾐᾑᾒᾓᾔᾕᾖᾗᾘᾙᾚᾛᾜᾝᾞᾟᾠᾡᾢᾣᾤᾥᾦᾧᾨᾩᾪᾫᾬᾭᾮᾯᾲᾳᾴᾶᾷᾼῂῃῄῆῇῌῒΐῖῗῢΰῤῦῧῲῳῴῶῷῼﬀﬁﬂﬃﬄﬅﬆﬓﬔﬕﬖﬗ])',
                          "_vf_groups" -> SPLIT_PART(
                            'SS ʼN J̌ Ϊ́ Ϋ́ ԵՒ H̱ T̈ W̊ Y̊ Aʾ Υ̓ Υ̓̀ Υ̓́ Υ̓͂ ἈΙ ἉΙ ἊΙ ἋΙ ἌΙ ἍΙ ἎΙ ἏΙ ἈΙ ἉΙ ἊΙ ἋΙ ἌΙ ἍΙ ἎΙ ἏΙ ἨΙ ἩΙ ἪΙ ἫΙ ἬΙ ἭΙ ἮΙ ἯΙ ἨΙ ἩΙ ἪΙ ἫΙ ἬΙ ἭΙ ἮΙ ἯΙ ὨΙ ὩΙ ὪΙ ὫΙ ὬΙ ὭΙ ὮΙ ὯΙ ὨΙ ὩΙ ὪΙ ὫΙ ὬΙ ὭΙ ὮΙ ὯΙ ᾺΙ ΑΙ ΆΙ Α͂ Α͂Ι ΑΙ ῊΙ ΗΙ ΉΙ Η͂ Η͂Ι ΗΙ Ϊ̀ Ϊ́ Ι͂ Ϊ͂ Ϋ̀ Ϋ́ Ρ̓ Υ͂ Ϋ͂ ῺΙ ΩΙ ΏΙ Ω͂ Ω͂Ι ΩΙ FF FI FL FFI FFL ST ST ՄՆ ՄԵ ՄԻ ՎՆ ՄԽ',
                            ' ',
                            STRPOS(
                              'ßŉǰΐΰևẖẗẘẙẚὐὒὔὖᾀᾁᾂᾃᾄᾅᾆᾇᾈᾉᾊᾋᾌᾍᾎᾏᾐᾑᾒᾓᾔᾕᾖᾗᾘᾙᾚᾛᾜᾝᾞᾟᾠᾡᾢᾣᾤᾥᾦᾧᾨᾩᾪᾫᾬᾭᾮᾯᾲᾳᾴᾶᾷᾼῂῃῄῆῇῌῒΐῖῗῢΰῤῦῧῲῳῴῶῷῼﬀﬁﬂﬃﬄﬅﬆﬓﬔﬕﬖﬗ',
                              ELEMENT_AT("_vf_groups", 1)
                            )
                          )
                        )
                      ),
                      ''
                    )
                    ELSE '^^'
                  END
                )
              )
            )
          )
          THEN 1
        END
      ) * 2
    ) > COUNT(*)
) AS "faults"
LIMIT 5;

-- Rows to add in main.hub_order, which is written at the end
SELECT
  CAST("s"."order_hk" AS VARCHAR) AS "_vf_new_0",
  CAST("s"."order_no" AS VARCHAR) AS "_vf_new_1",
  CAST("s"."record_source" AS VARCHAR) AS "_vf_new_2",
  CAST("s"."load_date" AS TIMESTAMP(6)) AS "_vf_new_3"
FROM (
  SELECT
    CAST('00000000000000000000000000000000' AS VARCHAR) AS "order_hk",
    'UNKNOWN' AS "order_no",
    'UNKNOWN' AS "record_source",
    CAST('2025-02-28 23:00:00' AS TIMESTAMP(6)) AS "load_date"
  WHERE
    NOT EXISTS(
      SELECT
        1
      FROM "vf main.hub_order" AS "t"
      WHERE
        "t"."order_hk" = CAST('00000000000000000000000000000000' AS VARCHAR)
    )
) AS "s";

-- Scratch table "_vf_new_1"
SELECT
  "f"."order_no",
  CASE
    WHEN NOT CASE
      WHEN CODEPOINT(CAST(CONCAT("f"."order_no", CHR(0)) AS VARCHAR(1))) > 32
      THEN FALSE
      WHEN REGEXP_REPLACE("f"."order_no", '\A[\x00-\x20]+|[\x00-\x20]+\z') <> ''
      THEN FALSE
      ELSE TRUE
    END
    THEN LOWER(
      TO_HEX(
        MD5(
          TO_UTF8(
            CASE
              WHEN REGEXP_LIKE("f"."order_no", '\A[!-~]([ -~]*[!-~])?\z')
              THEN UPPER("f"."order_no")
              WHEN "f"."order_no" <> ''
              THEN NULLIF(
                UPPER(
                  REGEXP_REPLACE(
                    REGEXP_REPLACE("f"."order_no", '\A[\x00-\x20]+|[\x00-\x20]+\z'),
                    '([ßŉǰΐΰևẖẗẘẙẚὐὒὔὖᾀᾁᾂᾃᾄᾅᾆᾇᾈᾉᾊᾋᾌᾍᾎᾏᾐᾑᾒᾓᾔᾕᾖᾗᾘᾙᾚᾛᾜᾝᾞᾟᾠᾡᾢᾣᾤᾥᾦᾧᾨᾩᾪᾫᾬᾭᾮᾯᾲᾳᾴᾶᾷᾼῂῃῄῆῇῌῒΐῖῗῢΰῤῦῧῲῳῴῶῷῼﬀﬁﬂﬃﬄﬅﬆﬓﬔﬕﬖﬗ])',
                    "_vf_groups" -> SPLIT_PART(
                      'SS ʼN J̌ Ϊ́ Ϋ́ ԵՒ H̱ T̈ W̊ Y̊ Aʾ Υ̓ Υ̓̀ Υ̓́ Υ̓͂ ἈΙ ἉΙ ἊΙ ἋΙ ἌΙ ἍΙ ἎΙ ἏΙ ἈΙ ἉΙ ἊΙ ἋΙ ἌΙ ἍΙ ἎΙ ἏΙ ἨΙ ἩΙ ἪΙ ἫΙ ἬΙ ἭΙ ἮΙ ἯΙ ἨΙ ἩΙ ἪΙ ἫΙ ἬΙ ἭΙ ἮΙ ἯΙ ὨΙ ὩΙ ὪΙ ὫΙ ὬΙ ὭΙ ὮΙ ὯΙ ὨΙ ὩΙ ὪΙ ὫΙ ὬΙ ὭΙ ὮΙ ὯΙ ᾺΙ ΑΙ ΆΙ Α͂ Α͂Ι ΑΙ ῊΙ ΗΙ ΉΙ Η͂ Η͂Ι ΗΙ Ϊ̀ Ϊ́ Ι͂ Ϊ͂ Ϋ̀ Ϋ́ Ρ̓ Υ͂ Ϋ͂ ῺΙ ΩΙ ΏΙ Ω͂ Ω͂Ι ΩΙ FF FI FL FFI FFL ST ST ՄՆ ՄԵ ՄԻ ՎՆ ՄԽ',
                      ' ',
                      STRPOS(
                        'ßŉǰΐΰևẖẗẘẙẚὐὒὔὖᾀᾁᾂᾃᾄᾅᾆᾇᾈᾉᾊᾋᾌᾍᾎᾏᾐᾑᾒᾓᾔᾕᾖᾗᾘᾙᾚᾛᾜᾝᾞᾟᾠᾡᾢᾣᾤᾥᾦᾧᾨᾩᾪᾫᾬᾭᾮᾯᾲᾳᾴᾶᾷᾼῂῃῄῆῇῌῒΐῖῗῢΰῤῦῧῲῳῴῶῷῼﬀﬁﬂﬃﬄﬅﬆﬓﬔﬕﬖﬗ',
                        ELEMENT_AT("_vf_groups", 1)
                      )
                    )
                  )
                ),
                ''
              )
              ELSE '^^'
            END
          )
        )
      )
    )
  END AS "_vf_hash"
FROM (
  SELECT
    "order_no",
    "customer_no",
    "ordered_at",
    "status"
  FROM "main"."feed_orders"
) AS "f"
WHERE
  NOT EXISTS(
    SELECT
      1
    FROM (
      SELECT
        "p"."order_hk" AS "_vf_hash",
        "p"."order_no" AS "_vf_key_1"
      FROM "vf main.hub_order" AS "p"
      WHERE
        NOT (
          "p"."order_hk" IN (CAST('00000000000000000000000000000000' AS VARCHAR))
        )
    ) AS "k"
    WHERE
      "f"."order_no" = "k"."_vf_key_1"
  );

-- Only if this returns a row: SELECT 1 FROM "_vf_new_1" LIMIT 1
-- Scratch table "_vf_new_1_rejected"
SELECT
  CAST('NULL key' AS VARCHAR) AS "reason",
  JSON_FORMAT(CAST(MAP(ARRAY['order_no'], ARRAY[CAST("_vf_row"."order_no" AS JSON)]) AS JSON)) AS "content"
FROM (
  SELECT
    "f"."order_no"
  FROM "_vf_new_1" AS "f"
  WHERE
    "f"."_vf_hash" IS NULL
) AS "_vf_row";

-- Only if this returns a row: SELECT 1 FROM "_vf_new_1_rejected" LIMIT 1
-- Rows to add in main.vaultflow_rejects, which is written at the end
SELECT
  CAST("s"."table_name" AS VARCHAR) AS "_vf_new_0",
  CAST("s"."reason" AS VARCHAR) AS "_vf_new_1",
  CAST("s"."content" AS VARCHAR) AS "_vf_new_2",
  CAST("s"."content_hash" AS VARCHAR) AS "_vf_new_3",
  CAST("s"."load_date" AS TIMESTAMP(6)) AS "_vf_new_4"
FROM (
  SELECT DISTINCT
    'hub_order' AS "table_name",
    "r"."reason",
    "r"."content",
    LOWER(TO_HEX(MD5(TO_UTF8("r"."content")))) AS "content_hash",
    CAST('2025-02-28 23:00:00' AS TIMESTAMP(6)) AS "load_date"
  FROM "_vf_new_1_rejected" AS "r"
  WHERE
    NOT EXISTS(
      SELECT
        1
      FROM "vf main.vaultflow_rejects" AS "kept"
      WHERE
        "kept"."table_name" = 'hub_order'
        AND "kept"."reason" = "r"."reason"
        AND "kept"."content_hash" = LOWER(TO_HEX(MD5(TO_UTF8("r"."content"))))
    )
) AS "s";

-- Only if this returns a row: SELECT 1 FROM "_vf_new_1" LIMIT 1
-- Scratch table "_vf_new_1_crowded__vf_hash"
SELECT
  "_vf_mark"
FROM (
  SELECT
    "f"."_vf_hash" AS "_vf_mark"
  FROM "_vf_new_1" AS "f"
  WHERE
    NOT (
      "f"."_vf_hash" IS NULL
    )
) AS "v"
GROUP BY
  "_vf_mark"
HAVING
  COUNT(*) > 1;

-- Only if this returns a row: SELECT 1 FROM "_vf_new_1" LIMIT 1
-- Rows to add in main.hub_order, which is written at the end
SELECT
  CAST("s"."order_hk" AS VARCHAR) AS "_vf_new_0",
  CAST("s"."order_no" AS VARCHAR) AS "_vf_new_1",
  CAST("s"."record_source" AS VARCHAR) AS "_vf_new_2",
  CAST("s"."load_date" AS TIMESTAMP(6)) AS "_vf_new_3"
FROM (
  SELECT
    "f"."_vf_hash" AS "order_hk",
    "f"."order_no",
    CAST('shop.orders' AS VARCHAR) AS "record_source",
    CAST('2025-02-28 23:00:00' AS TIMESTAMP(6)) AS "load_date"
  FROM "_vf_new_1" AS "f"
  WHERE
    NOT (
      "f"."_vf_hash" IS NULL
    )
    AND NOT EXISTS(
      SELECT
        1
      FROM "vf main.hub_order" AS "t"
      WHERE
        "t"."order_hk" = "f"."_vf_hash"
    )
    AND NOT EXISTS(
      SELECT
        1
      FROM "_vf_new_1_crowded__vf_hash" AS "c"
      WHERE
        "c"."_vf_mark" = "f"."_vf_hash"
    )
) AS "s";

-- Only if this returns a row: SELECT 1 FROM "_vf_new_1_crowded__vf_hash" LIMIT 1
-- Rows to add in main.hub_order, which is written at the end
SELECT
  CAST("s"."order_hk" AS VARCHAR) AS "_vf_new_0",
  CAST("s"."order_no" AS VARCHAR) AS "_vf_new_1",
  CAST("s"."record_source" AS VARCHAR) AS "_vf_new_2",
  CAST("s"."load_date" AS TIMESTAMP(6)) AS "_vf_new_3"
FROM (
  SELECT
    "f"."_vf_hash" AS "order_hk",
    "f"."order_no",
    CAST('shop.orders' AS VARCHAR) AS "record_source",
    CAST('2025-02-28 23:00:00' AS TIMESTAMP(6)) AS "load_date"
  FROM (
    SELECT
      "f".*,
      ROW_NUMBER() OVER (PARTITION BY "f"."_vf_hash" ORDER BY "f"."order_no") AS "_vf_rank"
    FROM "_vf_new_1" AS "f"
    WHERE
      NOT (
        "f"."_vf_hash" IS NULL
      )
      AND NOT EXISTS(
        SELECT
          1
        FROM "vf main.hub_order" AS "t"
        WHERE
          "t"."order_hk" = "f"."_vf_hash"
      )
      AND EXISTS(
        SELECT
          1
        FROM "_vf_new_1_crowded__vf_hash" AS "c"
        WHERE
          "c"."_vf_mark" = "f"."_vf_hash"
      )
  ) AS "f"
  WHERE
    "_vf_rank" = 1
) AS "s";

-- Rows read
SELECT
  (
    SELECT
      COUNT(*)
    FROM (
      SELECT
        "order_no",
        "customer_no",
        "ordered_at",
        "status"
      FROM "main"."feed_orders"
    ) AS "f"
  );

COMMIT;

-- hub hub_product, declared at shop/models/shop.hdv:51

BEGIN;

-- Fails if it returns a row: its stored hash keys are not the ones that the model gives their business keys
SELECT
  *
FROM (
  SELECT
    COUNT(*) AS "keys tried",
    COUNT(
      CASE
        WHEN "product_hk" IS DISTINCT FROM LOWER(
          TO_HEX(
            MD5(
              TO_UTF8(
                CASE
                  WHEN REGEXP_LIKE("product_code", '\A[!-~]([ -~]*[!-~])?\z')
                  THEN UPPER("product_code")
                  WHEN "product_code" <> ''
                  THEN NULLIF(
                    UPPER(
                      REGEXP_REPLACE(
                        REGEXP_REPLACE("product_code", '\A[\x00-\x20]+|[\x00-\x20]+\z'),
                        '([ßŉǰΐΰևẖẗẘẙẚὐὒὔὖᾀᾁᾂᾃᾄᾅᾆᾇᾈᾉᾊᾋᾌᾍᾎᾏᾐᾑᾒᾓᾔᾕᾖᾗᾘᾙᾚᾛᾜᾝᾞᾟᾠᾡᾢᾣᾤᾥᾦᾧᾨᾩᾪᾫᾬᾭᾮᾯᾲᾳᾴᾶᾷᾼῂῃῄῆῇῌῒΐῖῗῢΰῤῦῧῲῳῴῶῷῼﬀﬁﬂﬃﬄﬅﬆﬓﬔﬕﬖﬗ])',
                        "_vf_groups" -> SPLIT_PART(
                          'SS ʼN J̌ Ϊ́ Ϋ́ ԵՒ H̱ T̈ W̊ Y̊ Aʾ Υ̓ Υ̓̀ Υ̓́ Υ̓͂ ἈΙ ἉΙ ἊΙ ἋΙ ἌΙ ἍΙ ἎΙ ἏΙ ἈΙ ἉΙ ἊΙ ἋΙ ἌΙ ἍΙ ἎΙ ἏΙ ἨΙ ἩΙ ἪΙ ἫΙ ἬΙ ἭΙ ἮΙ ἯΙ ἨΙ ἩΙ ἪΙ ἫΙ ἬΙ ἭΙ ἮΙ ἯΙ ὨΙ ὩΙ ὪΙ ὫΙ ὬΙ ὭΙ ὮΙ ὯΙ ὨΙ ὩΙ ὪΙ ὫΙ ὬΙ ὭΙ ὮΙ ὯΙ ᾺΙ ΑΙ ΆΙ Α͂ Α͂Ι ΑΙ ῊΙ ΗΙ ΉΙ Η͂ Η͂Ι ΗΙ Ϊ̀ Ϊ́ Ι͂ Ϊ͂ Ϋ̀ Ϋ́ Ρ̓ Υ͂ Ϋ͂ ῺΙ ΩΙ ΏΙ Ω͂ Ω͂Ι ΩΙ FF FI FL FFI FFL ST ST ՄՆ ՄԵ ՄԻ ՎՆ ՄԽ',
                          ' ',
                          STRPOS(
                            'ßŉǰΐΰևẖẗẘẙẚὐὒὔὖᾀᾁᾂᾃᾄᾅᾆᾇᾈᾉᾊᾋᾌᾍᾎᾏᾐᾑᾒᾓᾔᾕᾖᾗᾘᾙᾚᾛᾜᾝᾞᾟᾠᾡᾢᾣᾤᾥᾦᾧᾨᾩᾪᾫᾬᾭᾮᾯᾲᾳᾴᾶᾷᾼῂῃῄῆῇῌῒΐῖῗῢΰῤῦῧῲῳῴῶῷῼﬀﬁﬂﬃﬄﬅﬆﬓﬔﬕﬖﬗ',
                            ELEMENT_AT("_vf_groups", 1)
                          )
                        )
                      )
                    ),
                    ''
                  )
                  ELSE '^^'
                END
              )
            )
          )
        )
        THEN 1
      END
    ) AS "with another hash"
  FROM (
    SELECT
      *
    FROM "vf main.hub_product" AS "hub_product"
    WHERE
      NOT (
        "product_hk" IN (CAST('00000000000000000000000000000000' AS VARCHAR))
      )
      AND NOT (
        "product_code" IS NULL
      )
      AND "record_source" IS DISTINCT FROM 'UNKNOWN'
    LIMIT 100
  ) AS "sample"
  HAVING
    (
      COUNT(
        CASE
          WHEN "product_hk" IS DISTINCT FROM LOWER(
            TO_HEX(
              MD5(
                TO_UTF8(
                  CASE
                    WHEN REGEXP_LIKE("product_code", '\A[!-~]([ -~]*[!-~])?\z')
                    THEN UPPER("product_code")
                    WHEN "product_code" <> ''
                    THEN NULLIF(
                      UPPER(
                        REGEXP_REPLACE(
                          REGEXP_REPLACE("product_code", '\A[\x00-\x20]+|[\x00-\x20]+\z'),
                          '([ßŉǰΐΰևẖẗẘẙẚὐὒὔὖᾀᾁᾂᾃᾄᾅᾆᾇᾈᾉᾊᾋᾌᾍᾎᾏᾐᾑᾒᾓᾔᾕᾖᾗᾘᾙᾚᾛᾜᾝᾞᾟᾠᾡᾢᾣᾤᾥᾦᾧᾨᾩᾪᾫᾬᾭᾮᾯᾲᾳᾴᾶᾷᾼῂῃῄῆῇῌῒΐῖῗῢΰῤῦῧῲῳῴῶῷῼﬀﬁﬂﬃﬄﬅﬆﬓﬔﬕﬖﬗ])',
                          "_vf_groups" -> SPLIT_PART(
                            'SS ʼN J̌ Ϊ́ Ϋ́ ԵՒ H̱ T̈ W̊ Y̊ Aʾ Υ̓ Υ̓̀ Υ̓́ Υ̓͂ ἈΙ ἉΙ ἊΙ ἋΙ ἌΙ ἍΙ ἎΙ ἏΙ ἈΙ ἉΙ ἊΙ ἋΙ ἌΙ ἍΙ ἎΙ ἏΙ ἨΙ ἩΙ ἪΙ ἫΙ ἬΙ ἭΙ ἮΙ ἯΙ ἨΙ ἩΙ ἪΙ ἫΙ ἬΙ ἭΙ ἮΙ ἯΙ ὨΙ ὩΙ ὪΙ ὫΙ ὬΙ ὭΙ ὮΙ ὯΙ ὨΙ ὩΙ ὪΙ ὫΙ ὬΙ ὭΙ ὮΙ ὯΙ ᾺΙ ΑΙ ΆΙ Α͂ Α͂Ι ΑΙ ῊΙ ΗΙ ΉΙ Η͂ Η͂Ι ΗΙ Ϊ̀ Ϊ́ Ι͂ Ϊ͂ Ϋ̀ Ϋ́ Ρ̓ Υ͂ Ϋ͂ ῺΙ ΩΙ ΏΙ Ω͂ Ω͂Ι ΩΙ FF FI FL FFI FFL ST ST ՄՆ ՄԵ ՄԻ ՎՆ ՄԽ',
                            ' ',
                            STRPOS(
                              'ßŉǰΐΰևẖẗẘẙẚὐὒὔὖᾀᾁᾂᾃᾄᾅᾆᾇᾈᾉᾊᾋᾌᾍᾎᾏᾐᾑᾒᾓᾔᾕᾖᾗᾘᾙᾚᾛᾜᾝᾞᾟᾠᾡᾢᾣᾤᾥᾦᾧᾨᾩᾪᾫᾬᾭᾮᾯᾲᾳᾴᾶᾷᾼῂῃῄῆῇῌῒΐῖῗῢΰῤῦῧῲῳῴῶῷῼﬀﬁﬂﬃﬄﬅﬆﬓﬔﬕﬖﬗ',
                              ELEMENT_AT("_vf_groups", 1)
                            )
                          )
                        )
                      ),
                      ''
                    )
                    ELSE '^^'
                  END
                )
              )
            )
          )
          THEN 1
        END
      ) * 2
    ) > COUNT(*)
) AS "faults"
LIMIT 5;

-- Rows to add in main.hub_product, which is written at the end
SELECT
  CAST("s"."product_hk" AS VARCHAR) AS "_vf_new_0",
  CAST("s"."product_code" AS VARCHAR) AS "_vf_new_1",
  CAST("s"."record_source" AS VARCHAR) AS "_vf_new_2",
  CAST("s"."load_date" AS TIMESTAMP(6)) AS "_vf_new_3"
FROM (
  SELECT
    CAST('00000000000000000000000000000000' AS VARCHAR) AS "product_hk",
    'UNKNOWN' AS "product_code",
    'UNKNOWN' AS "record_source",
    CAST('2025-02-28 23:00:00' AS TIMESTAMP(6)) AS "load_date"
  WHERE
    NOT EXISTS(
      SELECT
        1
      FROM "vf main.hub_product" AS "t"
      WHERE
        "t"."product_hk" = CAST('00000000000000000000000000000000' AS VARCHAR)
    )
) AS "s";

-- Scratch table "_vf_new_1"
SELECT
  "f"."product_code",
  CASE
    WHEN NOT CASE
      WHEN CODEPOINT(CAST(CONCAT("f"."product_code", CHR(0)) AS VARCHAR(1))) > 32
      THEN FALSE
      WHEN REGEXP_REPLACE("f"."product_code", '\A[\x00-\x20]+|[\x00-\x20]+\z') <> ''
      THEN FALSE
      ELSE TRUE
    END
    THEN LOWER(
      TO_HEX(
        MD5(
          TO_UTF8(
            CASE
              WHEN REGEXP_LIKE("f"."product_code", '\A[!-~]([ -~]*[!-~])?\z')
              THEN UPPER("f"."product_code")
              WHEN "f"."product_code" <> ''
              THEN NULLIF(
                UPPER(
                  REGEXP_REPLACE(
                    REGEXP_REPLACE("f"."product_code", '\A[\x00-\x20]+|[\x00-\x20]+\z'),
                    '([ßŉǰΐΰևẖẗẘẙẚὐὒὔὖᾀᾁᾂᾃᾄᾅᾆᾇᾈᾉᾊᾋᾌᾍᾎᾏᾐᾑᾒᾓᾔᾕᾖᾗᾘᾙᾚᾛᾜᾝᾞᾟᾠᾡᾢᾣᾤᾥᾦᾧᾨᾩᾪᾫᾬᾭᾮᾯᾲᾳᾴᾶᾷᾼῂῃῄῆῇῌῒΐῖῗῢΰῤῦῧῲῳῴῶῷῼﬀﬁﬂﬃﬄﬅﬆﬓﬔﬕﬖﬗ])',
                    "_vf_groups" -> SPLIT_PART(
                      'SS ʼN J̌ Ϊ́ Ϋ́ ԵՒ H̱ T̈ W̊ Y̊ Aʾ Υ̓ Υ̓̀ Υ̓́ Υ̓͂ ἈΙ ἉΙ ἊΙ ἋΙ ἌΙ ἍΙ ἎΙ ἏΙ ἈΙ ἉΙ ἊΙ ἋΙ ἌΙ ἍΙ ἎΙ ἏΙ ἨΙ ἩΙ ἪΙ ἫΙ ἬΙ ἭΙ ἮΙ ἯΙ ἨΙ ἩΙ ἪΙ ἫΙ ἬΙ ἭΙ ἮΙ ἯΙ ὨΙ ὩΙ ὪΙ ὫΙ ὬΙ ὭΙ ὮΙ ὯΙ ὨΙ ὩΙ ὪΙ ὫΙ ὬΙ ὭΙ ὮΙ ὯΙ ᾺΙ ΑΙ ΆΙ Α͂ Α͂Ι ΑΙ ῊΙ ΗΙ ΉΙ Η͂ Η͂Ι ΗΙ Ϊ̀ Ϊ́ Ι͂ Ϊ͂ Ϋ̀ Ϋ́ Ρ̓ Υ͂ Ϋ͂ ῺΙ ΩΙ ΏΙ Ω͂ Ω͂Ι ΩΙ FF FI FL FFI FFL ST ST ՄՆ ՄԵ ՄԻ ՎՆ ՄԽ',
                      ' ',
                      STRPOS(
                        'ßŉǰΐΰևẖẗẘẙẚὐὒὔὖᾀᾁᾂᾃᾄᾅᾆᾇᾈᾉᾊᾋᾌᾍᾎᾏᾐᾑᾒᾓᾔᾕᾖᾗᾘᾙᾚᾛᾜᾝᾞᾟᾠᾡᾢᾣᾤᾥᾦᾧᾨᾩᾪᾫᾬᾭᾮᾯᾲᾳᾴᾶᾷᾼῂῃῄῆῇῌῒΐῖῗῢΰῤῦῧῲῳῴῶῷῼﬀﬁﬂﬃﬄﬅﬆﬓﬔﬕﬖﬗ',
                        ELEMENT_AT("_vf_groups", 1)
                      )
                    )
                  )
                ),
                ''
              )
              ELSE '^^'
            END
          )
        )
      )
    )
  END AS "_vf_hash"
FROM (
  SELECT
    "product_code",
    "product_name",
    "category",
    "list_price",
    "_vf_file_order"
  FROM "main"."feed_products"
) AS "f"
WHERE
  NOT EXISTS(
    SELECT
      1
    FROM (
      SELECT
        "p"."product_hk" AS "_vf_hash",
        "p"."product_code" AS "_vf_key_1"
      FROM "vf main.hub_product" AS "p"
      WHERE
        NOT (
          "p"."product_hk" IN (CAST('00000000000000000000000000000000' AS VARCHAR))
        )
    ) AS "k"
    WHERE
      "f"."product_code" = "k"."_vf_key_1"
  );

-- Only if this returns a row: SELECT 1 FROM "_vf_new_1" LIMIT 1
-- Scratch table "_vf_new_1_rejected"
SELECT
  CAST('NULL key' AS VARCHAR) AS "reason",
  JSON_FORMAT(
    CAST(
      MAP(ARRAY['product_code'], ARRAY[CAST("_vf_row"."product_code" AS JSON)]) AS JSON
    )
  ) AS "content"
FROM (
  SELECT
    "f"."product_code"
  FROM "_vf_new_1" AS "f"
  WHERE
    "f"."_vf_hash" IS NULL
) AS "_vf_row";

-- Only if this returns a row: SELECT 1 FROM "_vf_new_1_rejected" LIMIT 1
-- Rows to add in main.vaultflow_rejects, which is written at the end
SELECT
  CAST("s"."table_name" AS VARCHAR) AS "_vf_new_0",
  CAST("s"."reason" AS VARCHAR) AS "_vf_new_1",
  CAST("s"."content" AS VARCHAR) AS "_vf_new_2",
  CAST("s"."content_hash" AS VARCHAR) AS "_vf_new_3",
  CAST("s"."load_date" AS TIMESTAMP(6)) AS "_vf_new_4"
FROM (
  SELECT DISTINCT
    'hub_product' AS "table_name",
    "r"."reason",
    "r"."content",
    LOWER(TO_HEX(MD5(TO_UTF8("r"."content")))) AS "content_hash",
    CAST('2025-02-28 23:00:00' AS TIMESTAMP(6)) AS "load_date"
  FROM "_vf_new_1_rejected" AS "r"
  WHERE
    NOT EXISTS(
      SELECT
        1
      FROM "vf main.vaultflow_rejects" AS "kept"
      WHERE
        "kept"."table_name" = 'hub_product'
        AND "kept"."reason" = "r"."reason"
        AND "kept"."content_hash" = LOWER(TO_HEX(MD5(TO_UTF8("r"."content"))))
    )
) AS "s";

-- Only if this returns a row: SELECT 1 FROM "_vf_new_1" LIMIT 1
-- Scratch table "_vf_new_1_crowded__vf_hash"
SELECT
  "_vf_mark"
FROM (
  SELECT
    "f"."_vf_hash" AS "_vf_mark"
  FROM "_vf_new_1" AS "f"
  WHERE
    NOT (
      "f"."_vf_hash" IS NULL
    )
) AS "v"
GROUP BY
  "_vf_mark"
HAVING
  COUNT(*) > 1;

-- Only if this returns a row: SELECT 1 FROM "_vf_new_1" LIMIT 1
-- Rows to add in main.hub_product, which is written at the end
SELECT
  CAST("s"."product_hk" AS VARCHAR) AS "_vf_new_0",
  CAST("s"."product_code" AS VARCHAR) AS "_vf_new_1",
  CAST("s"."record_source" AS VARCHAR) AS "_vf_new_2",
  CAST("s"."load_date" AS TIMESTAMP(6)) AS "_vf_new_3"
FROM (
  SELECT
    "f"."_vf_hash" AS "product_hk",
    "f"."product_code",
    CAST('products.csv' AS VARCHAR) AS "record_source",
    CAST('2025-02-28 23:00:00' AS TIMESTAMP(6)) AS "load_date"
  FROM "_vf_new_1" AS "f"
  WHERE
    NOT (
      "f"."_vf_hash" IS NULL
    )
    AND NOT EXISTS(
      SELECT
        1
      FROM "vf main.hub_product" AS "t"
      WHERE
        "t"."product_hk" = "f"."_vf_hash"
    )
    AND NOT EXISTS(
      SELECT
        1
      FROM "_vf_new_1_crowded__vf_hash" AS "c"
      WHERE
        "c"."_vf_mark" = "f"."_vf_hash"
    )
) AS "s";

-- Only if this returns a row: SELECT 1 FROM "_vf_new_1_crowded__vf_hash" LIMIT 1
-- Rows to add in main.hub_product, which is written at the end
SELECT
  CAST("s"."product_hk" AS VARCHAR) AS "_vf_new_0",
  CAST("s"."product_code" AS VARCHAR) AS "_vf_new_1",
  CAST("s"."record_source" AS VARCHAR) AS "_vf_new_2",
  CAST("s"."load_date" AS TIMESTAMP(6)) AS "_vf_new_3"
FROM (
  SELECT
    "f"."_vf_hash" AS "product_hk",
    "f"."product_code",
    CAST('products.csv' AS VARCHAR) AS "record_source",
    CAST('2025-02-28 23:00:00' AS TIMESTAMP(6)) AS "load_date"
  FROM (
    SELECT
      "f".*,
      ROW_NUMBER() OVER (PARTITION BY "f"."_vf_hash" ORDER BY "f"."product_code") AS "_vf_rank"
    FROM "_vf_new_1" AS "f"
    WHERE
      NOT (
        "f"."_vf_hash" IS NULL
      )
      AND NOT EXISTS(
        SELECT
          1
        FROM "vf main.hub_product" AS "t"
        WHERE
          "t"."product_hk" = "f"."_vf_hash"
      )
      AND EXISTS(
        SELECT
          1
        FROM "_vf_new_1_crowded__vf_hash" AS "c"
        WHERE
          "c"."_vf_mark" = "f"."_vf_hash"
      )
  ) AS "f"
  WHERE
    "_vf_rank" = 1
) AS "s";

-- Rows read
SELECT
  (
    SELECT
      COUNT(*)
    FROM (
      SELECT
        "product_code",
        "product_name",
        "category",
        "list_price",
        "_vf_file_order"
      FROM "main"."feed_products"
    ) AS "f"
  );

COMMIT;

-- link lnk_order_customer, declared at shop/models/shop.hdv:69

BEGIN;

-- Rows to add in main.lnk_order_customer, which is written at the end
SELECT
  CAST("s"."order_customer_hk" AS VARCHAR) AS "_vf_new_0",
  CAST("s"."order_hk" AS VARCHAR) AS "_vf_new_1",
  CAST("s"."customer_hk" AS VARCHAR) AS "_vf_new_2",
  CAST("s"."record_source" AS VARCHAR) AS "_vf_new_3",
  CAST("s"."load_date" AS TIMESTAMP(6)) AS "_vf_new_4"
FROM (
  SELECT
    CAST('00000000000000000000000000000000' AS VARCHAR) AS "order_customer_hk",
    CAST('00000000000000000000000000000000' AS VARCHAR) AS "order_hk",
    CAST('00000000000000000000000000000000' AS VARCHAR) AS "customer_hk",
    'UNKNOWN' AS "record_source",
    CAST('2025-02-28 23:00:00' AS TIMESTAMP(6)) AS "load_date"
  WHERE
    NOT EXISTS(
      SELECT
        1
      FROM "vf main.lnk_order_customer" AS "t"
      WHERE
        "t"."order_customer_hk" = CAST('00000000000000000000000000000000' AS VARCHAR)
    )
) AS "s";

-- Scratch table "_vf_new_1"
SELECT
  "f".*,
  LOWER(
    TO_HEX(
      MD5(
        TO_UTF8(
          NULLIF(
            CONCAT_WS('||', COALESCE(UPPER("f"."_vf_hub_1"), '^^'), COALESCE(UPPER("f"."_vf_hub_2"), '^^')),
            ''
          )
        )
      )
    )
  ) AS "_vf_hash"
FROM (
  SELECT
    "f"."order_no",
    "f"."customer_no",
    LOWER(
      TO_HEX(
        MD5(
          TO_UTF8(
            CASE
              WHEN REGEXP_LIKE("f"."order_no", '\A[!-~]([ -~]*[!-~])?\z')
              THEN UPPER("f"."order_no")
              WHEN "f"."order_no" <> ''
              THEN NULLIF(
                UPPER(
                  REGEXP_REPLACE(
                    REGEXP_REPLACE("f"."order_no", '\A[\x00-\x20]+|[\x00-\x20]+\z'),
                    '([ßŉǰΐΰևẖẗẘẙẚὐὒὔὖᾀᾁᾂᾃᾄᾅᾆᾇᾈᾉᾊᾋᾌᾍᾎᾏᾐᾑᾒᾓᾔᾕᾖᾗᾘᾙᾚᾛᾜᾝᾞᾟᾠᾡᾢᾣᾤᾥᾦᾧᾨᾩᾪᾫᾬᾭᾮᾯᾲᾳᾴᾶᾷᾼῂῃῄῆῇῌῒΐῖῗῢΰῤῦῧῲῳῴῶῷῼﬀﬁﬂﬃﬄﬅﬆﬓﬔﬕﬖﬗ])',
                    "_vf_groups" -> SPLIT_PART(
                      'SS ʼN J̌ Ϊ́ Ϋ́ ԵՒ H̱ T̈ W̊ Y̊ Aʾ Υ̓ Υ̓̀ Υ̓́ Υ̓͂ ἈΙ ἉΙ ἊΙ ἋΙ ἌΙ ἍΙ ἎΙ ἏΙ ἈΙ ἉΙ ἊΙ ἋΙ ἌΙ ἍΙ ἎΙ ἏΙ ἨΙ ἩΙ ἪΙ ἫΙ ἬΙ ἭΙ ἮΙ ἯΙ ἨΙ ἩΙ ἪΙ ἫΙ ἬΙ ἭΙ ἮΙ ἯΙ ὨΙ ὩΙ ὪΙ ὫΙ ὬΙ ὭΙ ὮΙ ὯΙ ὨΙ ὩΙ ὪΙ ὫΙ ὬΙ ὭΙ ὮΙ ὯΙ ᾺΙ ΑΙ ΆΙ Α͂ Α͂Ι ΑΙ ῊΙ ΗΙ ΉΙ Η͂ Η͂Ι ΗΙ Ϊ̀ Ϊ́ Ι͂ Ϊ͂ Ϋ̀ Ϋ́ Ρ̓ Υ͂ Ϋ͂ ῺΙ ΩΙ ΏΙ Ω͂ Ω͂Ι ΩΙ FF FI FL FFI FFL ST ST ՄՆ ՄԵ ՄԻ ՎՆ ՄԽ',
                      ' ',
                      STRPOS(
                        'ßŉǰΐΰևẖẗẘẙẚὐὒὔὖᾀᾁᾂᾃᾄᾅᾆᾇᾈᾉᾊᾋᾌᾍᾎᾏᾐᾑᾒᾓᾔᾕᾖᾗᾘᾙᾚᾛᾜᾝᾞᾟᾠᾡᾢᾣᾤᾥᾦᾧᾨᾩᾪᾫᾬᾭᾮᾯᾲᾳᾴᾶᾷᾼῂῃῄῆῇῌῒΐῖῗῢΰῤῦῧῲῳῴῶῷῼﬀﬁﬂﬃﬄﬅﬆﬓﬔﬕﬖﬗ',
                        ELEMENT_AT("_vf_groups", 1)
                      )
                    )
                  )
                ),
                ''
              )
              ELSE '^^'
            END
          )
        )
      )
    ) AS "_vf_hub_1",
    CASE
      WHEN CODEPOINT(CAST(CONCAT("f"."order_no", CHR(0)) AS VARCHAR(1))) > 32
      THEN FALSE
      WHEN REGEXP_REPLACE("f"."order_no", '\A[\x00-\x20]+|[\x00-\x20]+\z') <> ''
      THEN FALSE
      ELSE TRUE
    END AS "_vf_hub_1_keyless",
    LOWER(
      TO_HEX(
        MD5(
          TO_UTF8(
            CASE
              WHEN REGEXP_LIKE("f"."customer_no", '\A[!-~]([ -~]*[!-~])?\z')
              THEN UPPER("f"."customer_no")
              WHEN "f"."customer_no" <> ''
              THEN NULLIF(
                UPPER(
                  REGEXP_REPLACE(
                    REGEXP_REPLACE("f"."customer_no", '\A[\x00-\x20]+|[\x00-\x20]+\z'),
                    '([ßŉǰΐΰևẖẗẘẙẚὐὒὔὖᾀᾁᾂᾃᾄᾅᾆᾇᾈᾉᾊᾋᾌᾍᾎᾏᾐᾑᾒᾓᾔᾕᾖᾗᾘᾙᾚᾛᾜᾝᾞᾟᾠᾡᾢᾣᾤᾥᾦᾧᾨᾩᾪᾫᾬᾭᾮᾯᾲᾳᾴᾶᾷᾼῂῃῄῆῇῌῒΐῖῗῢΰῤῦῧῲῳῴῶῷῼﬀﬁﬂﬃﬄﬅﬆﬓﬔﬕﬖﬗ])',
                    "_vf_groups" -> SPLIT_PART(
                      'SS ʼN J̌ Ϊ́ Ϋ́ ԵՒ H̱ T̈ W̊ Y̊ Aʾ Υ̓ Υ̓̀ Υ̓́ Υ̓͂ ἈΙ ἉΙ ἊΙ ἋΙ ἌΙ ἍΙ ἎΙ ἏΙ ἈΙ ἉΙ ἊΙ ἋΙ ἌΙ ἍΙ ἎΙ ἏΙ ἨΙ ἩΙ ἪΙ ἫΙ ἬΙ ἭΙ ἮΙ ἯΙ ἨΙ ἩΙ ἪΙ ἫΙ ἬΙ ἭΙ ἮΙ ἯΙ ὨΙ ὩΙ ὪΙ ὫΙ ὬΙ ὭΙ ὮΙ ὯΙ ὨΙ ὩΙ ὪΙ ὫΙ ὬΙ ὭΙ ὮΙ ὯΙ ᾺΙ ΑΙ ΆΙ Α͂ Α͂Ι ΑΙ ῊΙ ΗΙ ΉΙ Η͂ Η͂Ι ΗΙ Ϊ̀ Ϊ́ Ι͂ Ϊ͂ Ϋ̀ Ϋ́ Ρ̓ Υ͂ Ϋ͂ ῺΙ ΩΙ ΏΙ Ω͂ Ω͂Ι ΩΙ FF FI FL FFI FFL ST ST ՄՆ ՄԵ ՄԻ ՎՆ ՄԽ',
                      ' ',
                      STRPOS(
                        'ßŉǰΐΰևẖẗẘẙẚὐὒὔὖᾀᾁᾂᾃᾄᾅᾆᾇᾈᾉᾊᾋᾌᾍᾎᾏᾐᾑᾒᾓᾔᾕᾖᾗᾘᾙᾚᾛᾜᾝᾞᾟᾠᾡᾢᾣᾤᾥᾦᾧᾨᾩᾪᾫᾬᾭᾮᾯᾲᾳᾴᾶᾷᾼῂῃῄῆῇῌῒΐῖῗῢΰῤῦῧῲῳῴῶῷῼﬀﬁﬂﬃﬄﬅﬆﬓﬔﬕﬖﬗ',
                        ELEMENT_AT("_vf_groups", 1)
                      )
                    )
                  )
                ),
                ''
              )
              ELSE '^^'
            END
          )
        )
      )
    ) AS "_vf_hub_2",
    CASE
      WHEN CODEPOINT(CAST(CONCAT("f"."customer_no", CHR(0)) AS VARCHAR(1))) > 32
      THEN FALSE
      WHEN REGEXP_REPLACE("f"."customer_no", '\A[\x00-\x20]+|[\x00-\x20]+\z') <> ''
      THEN FALSE
      ELSE TRUE
    END AS "_vf_hub_2_keyless"
  FROM (
    SELECT
      "order_no",
      "customer_no",
      "ordered_at",
      "status"
    FROM "main"."feed_orders"
  ) AS "f"
  WHERE
    NOT EXISTS(
      SELECT
        1
      FROM (
        SELECT
          "p"."order_customer_hk" AS "_vf_hash",
          "h0"."order_no" AS "_vf_key_1",
          "h1"."customer_no" AS "_vf_key_2"
        FROM "vf main.lnk_order_customer" AS "p"
        JOIN "main"."hub_order" AS "h0"
          ON "h0"."order_hk" = "p"."order_hk"
        JOIN "main"."hub_customer" AS "h1"
          ON "h1"."customer_hk" = "p"."customer_hk"
        WHERE
          NOT (
            "h0"."order_hk" IN (CAST('00000000000000000000000000000000' AS VARCHAR))
          )
          AND NOT (
            "h1"."customer_hk" IN (CAST('00000000000000000000000000000000' AS VARCHAR))
          )
      ) AS "k"
      WHERE
        "f"."order_no" = "k"."_vf_key_1" AND "f"."customer_no" = "k"."_vf_key_2"
    )
) AS "f";

-- Only if this returns a row: SELECT 1 FROM "_vf_new_1" LIMIT 1
-- Scratch table "_vf_new_1_unknown"
SELECT
  1 AS "_vf_one"
FROM "_vf_new_1" AS "f"
WHERE
  NOT FALSE
  AND (
    CASE
      WHEN "f"."_vf_hub_1" IS NULL OR "f"."_vf_hub_1_keyless"
      THEN CAST('00000000000000000000000000000000' AS VARCHAR)
      ELSE "f"."_vf_hub_1"
    END = CAST('00000000000000000000000000000000' AS VARCHAR)
    OR CASE
      WHEN "f"."_vf_hub_2" IS NULL OR "f"."_vf_hub_2_keyless"
      THEN CAST('00000000000000000000000000000000' AS VARCHAR)
      ELSE "f"."_vf_hub_2"
    END = CAST('00000000000000000000000000000000' AS VARCHAR)
  );

-- Only if this returns a row: SELECT 1 FROM "_vf_new_1" LIMIT 1
-- Scratch table "_vf_new_1_crowded__vf_hash"
SELECT
  "_vf_mark"
FROM (
  SELECT
    "f"."_vf_hash" AS "_vf_mark"
  FROM "_vf_new_1" AS "f"
  WHERE
    NOT (
      FALSE OR (
        NOT FALSE AND "f"."_vf_hash" IS NULL
      )
    )
) AS "v"
GROUP BY
  "_vf_mark"
HAVING
  COUNT(*) > 1;

-- Only if this returns a row: SELECT 1 FROM "_vf_new_1" LIMIT 1
-- Rows to add in main.lnk_order_customer, which is written at the end
SELECT
  CAST("s"."order_customer_hk" AS VARCHAR) AS "_vf_new_0",
  CAST("s"."order_hk" AS VARCHAR) AS "_vf_new_1",
  CAST("s"."customer_hk" AS VARCHAR) AS "_vf_new_2",
  CAST("s"."record_source" AS VARCHAR) AS "_vf_new_3",
  CAST("s"."load_date" AS TIMESTAMP(6)) AS "_vf_new_4"
FROM (
  SELECT
    "f"."_vf_hash" AS "order_customer_hk",
    CASE
      WHEN "f"."_vf_hub_1" IS NULL OR "f"."_vf_hub_1_keyless"
      THEN CAST('00000000000000000000000000000000' AS VARCHAR)
      ELSE "f"."_vf_hub_1"
    END AS "order_hk",
    CASE
      WHEN "f"."_vf_hub_2" IS NULL OR "f"."_vf_hub_2_keyless"
      THEN CAST('00000000000000000000000000000000' AS VARCHAR)
      ELSE "f"."_vf_hub_2"
    END AS "customer_hk",
    CAST('shop.orders' AS VARCHAR) AS "record_source",
    CAST('2025-02-28 23:00:00' AS TIMESTAMP(6)) AS "load_date"
  FROM "_vf_new_1" AS "f"
  WHERE
    NOT (
      FALSE OR (
        NOT FALSE AND "f"."_vf_hash" IS NULL
      )
    )
    AND NOT EXISTS(
      SELECT
        1
      FROM "vf main.lnk_order_customer" AS "t"
      WHERE
        "t"."order_customer_hk" = "f"."_vf_hash"
    )
    AND NOT EXISTS(
      SELECT
        1
      FROM "_vf_new_1_crowded__vf_hash" AS "c"
      WHERE
        "c"."_vf_mark" = "f"."_vf_hash"
    )
) AS "s";

-- Only if this returns a row: SELECT 1 FROM "_vf_new_1_crowded__vf_hash" LIMIT 1
-- Rows to add in main.lnk_order_customer, which is written at the end
SELECT
  CAST("s"."order_customer_hk" AS VARCHAR) AS "_vf_new_0",
  CAST("s"."order_hk" AS VARCHAR) AS "_vf_new_1",
  CAST("s"."customer_hk" AS VARCHAR) AS "_vf_new_2",
  CAST("s"."record_source" AS VARCHAR) AS "_vf_new_3",
  CAST("s"."load_date" AS TIMESTAMP(6)) AS "_vf_new_4"
FROM (
  SELECT
    "f"."_vf_hash" AS "order_customer_hk",
    CASE
      WHEN "f"."_vf_hub_1" IS NULL OR "f"."_vf_hub_1_keyless"
      THEN CAST('00000000000000000000000000000000' AS VARCHAR)
      ELSE "f"."_vf_hub_1"
    END AS "order_hk",
    CASE
      WHEN "f"."_vf_hub_2" IS NULL OR "f"."_vf_hub_2_keyless"
      THEN CAST('00000000000000000000000000000000' AS VARCHAR)
      ELSE "f"."_vf_hub_2"
    END AS "customer_hk",
    CAST('shop.orders' AS VARCHAR) AS "record_source",
    CAST('2025-02-28 23:00:00' AS TIMESTAMP(6)) AS "load_date"
  FROM (
    SELECT
      "f".*,
      ROW_NUMBER() OVER (PARTITION BY "f"."_vf_hash" ORDER BY "f"."order_no", "f"."customer_no") AS "_vf_rank"
    FROM "_vf_new_1" AS "f"
    WHERE
      NOT (
        FALSE OR (
          NOT FALSE AND "f"."_vf_hash" IS NULL
        )
      )
      AND NOT EXISTS(
        SELECT
          1
        FROM "vf main.lnk_order_customer" AS "t"
        WHERE
          "t"."order_customer_hk" = "f"."_vf_hash"
      )
      AND EXISTS(
        SELECT
          1
        FROM "_vf_new_1_crowded__vf_hash" AS "c"
        WHERE
          "c"."_vf_mark" = "f"."_vf_hash"
      )
  ) AS "f"
  WHERE
    "_vf_rank" = 1
) AS "s";

-- Only if this returns a row: SELECT 1 FROM "_vf_new_1" LIMIT 1
-- Scratch table "_vf_new_1_rejected"
SELECT
  CAST('NULL key' AS VARCHAR) AS "reason",
  JSON_FORMAT(
    CAST(
      MAP(
        ARRAY['order_no', 'customer_no'],
        ARRAY[CAST("_vf_row"."order_no" AS JSON), CAST("_vf_row"."customer_no" AS JSON)]
      ) AS JSON
    )
  ) AS "content"
FROM (
  SELECT
    "f"."order_no",
    "f"."customer_no"
  FROM "_vf_new_1" AS "f"
  WHERE
    FALSE OR (
      NOT FALSE AND "f"."_vf_hash" IS NULL
    )
) AS "_vf_row"
UNION ALL
SELECT
  CAST('conflicting duplicate' AS VARCHAR) AS "reason",
  JSON_FORMAT(
    CAST(
      MAP(
        ARRAY['order_no', 'customer_no'],
        ARRAY[CAST("_vf_row"."order_no" AS JSON), CAST("_vf_row"."customer_no" AS JSON)]
      ) AS JSON
    )
  ) AS "content"
FROM (
  SELECT
    "f"."order_no",
    "f"."customer_no"
  FROM "_vf_new_1" AS "f"
  WHERE
    NOT (
      FALSE OR (
        NOT FALSE AND "f"."_vf_hash" IS NULL
      )
    )
    AND NOT FALSE
    AND (
      CASE
        WHEN "f"."_vf_hub_1" IS NULL OR "f"."_vf_hub_1_keyless"
        THEN CAST('00000000000000000000000000000000' AS VARCHAR)
        ELSE "f"."_vf_hub_1"
      END = CAST('00000000000000000000000000000000' AS VARCHAR)
      OR CASE
        WHEN "f"."_vf_hub_2" IS NULL OR "f"."_vf_hub_2_keyless"
        THEN CAST('00000000000000000000000000000000' AS VARCHAR)
        ELSE "f"."_vf_hub_2"
      END = CAST('00000000000000000000000000000000' AS VARCHAR)
    )
    AND EXISTS(
      SELECT
        1
      FROM "vf main.lnk_order_customer" AS "t"
      WHERE
        "t"."order_customer_hk" = "f"."_vf_hash"
        AND (
          (
            "t"."order_hk" <> CASE
              WHEN "f"."_vf_hub_1" IS NULL OR "f"."_vf_hub_1_keyless"
              THEN CAST('00000000000000000000000000000000' AS VARCHAR)
              ELSE "f"."_vf_hub_1"
            END
            AND "t"."order_hk" IS DISTINCT FROM "f"."_vf_hub_1"
          )
          OR (
            "t"."customer_hk" <> CASE
              WHEN "f"."_vf_hub_2" IS NULL OR "f"."_vf_hub_2_keyless"
              THEN CAST('00000000000000000000000000000000' AS VARCHAR)
              ELSE "f"."_vf_hub_2"
            END
            AND "t"."customer_hk" IS DISTINCT FROM "f"."_vf_hub_2"
          )
        )
    )
) AS "_vf_row";

-- Only if this returns a row: SELECT 1 FROM "_vf_new_1_rejected" LIMIT 1
-- Rows to add in main.vaultflow_rejects, which is written at the end
SELECT
  CAST("s"."table_name" AS VARCHAR) AS "_vf_new_0",
  CAST("s"."reason" AS VARCHAR) AS "_vf_new_1",
  CAST("s"."content" AS VARCHAR) AS "_vf_new_2",
  CAST("s"."content_hash" AS VARCHAR) AS "_vf_new_3",
  CAST("s"."load_date" AS TIMESTAMP(6)) AS "_vf_new_4"
FROM (
  SELECT DISTINCT
    'lnk_order_customer' AS "table_name",
    "r"."reason",
    "r"."content",
    LOWER(TO_HEX(MD5(TO_UTF8("r"."content")))) AS "content_hash",
    CAST('2025-02-28 23:00:00' AS TIMESTAMP(6)) AS "load_date"
  FROM "_vf_new_1_rejected" AS "r"
  WHERE
    NOT EXISTS(
      SELECT
        1
      FROM "vf main.vaultflow_rejects" AS "kept"
      WHERE
        "kept"."table_name" = 'lnk_order_customer'
        AND "kept"."reason" = "r"."reason"
        AND "kept"."content_hash" = LOWER(TO_HEX(MD5(TO_UTF8("r"."content"))))
    )
) AS "s";

-- Rows read
SELECT
  (
    SELECT
      COUNT(*)
    FROM (
      SELECT
        "order_no",
        "customer_no",
        "ordered_at",
        "status"
      FROM "main"."feed_orders"
    ) AS "f"
  );

COMMIT;

-- link lnk_order_line, declared at shop/models/shop.hdv:104

BEGIN;

-- Rows to add in main.lnk_order_line, which is written at the end
SELECT
  CAST("s"."order_line_hk" AS VARCHAR) AS "_vf_new_0",
  CAST("s"."order_hk" AS VARCHAR) AS "_vf_new_1",
  CAST("s"."product_hk" AS VARCHAR) AS "_vf_new_2",
  CAST(NULL AS INTEGER) AS "_vf_new_3",
  CAST("s"."record_source" AS VARCHAR) AS "_vf_new_4",
  CAST("s"."load_date" AS TIMESTAMP(6)) AS "_vf_new_5"
FROM (
  SELECT
    CAST('00000000000000000000000000000000' AS VARCHAR) AS "order_line_hk",
    CAST('00000000000000000000000000000000' AS VARCHAR) AS "order_hk",
    CAST('00000000000000000000000000000000' AS VARCHAR) AS "product_hk",
    'UNKNOWN' AS "record_source",
    CAST('2025-02-28 23:00:00' AS TIMESTAMP(6)) AS "load_date"
  WHERE
    NOT EXISTS(
      SELECT
        1
      FROM "vf main.lnk_order_line" AS "t"
      WHERE
        "t"."order_line_hk" = CAST('00000000000000000000000000000000' AS VARCHAR)
    )
) AS "s";

-- Scratch table "_vf_new_1"
SELECT
  "f".*,
  LOWER(
    TO_HEX(
      MD5(
        TO_UTF8(
          NULLIF(
            CONCAT_WS(
              '||',
              COALESCE(UPPER("f"."_vf_hub_1"), '^^'),
              COALESCE(UPPER("f"."_vf_hub_2"), '^^'),
              COALESCE(CAST("f"."line_no" AS VARCHAR), '^^')
            ),
            ''
          )
        )
      )
    )
  ) AS "_vf_hash"
FROM (
  SELECT
    "f"."order_no",
    "f"."product_code",
    "f"."line_no",
    LOWER(
      TO_HEX(
        MD5(
          TO_UTF8(
            CASE
              WHEN REGEXP_LIKE("f"."order_no", '\A[!-~]([ -~]*[!-~])?\z')
              THEN UPPER("f"."order_no")
              WHEN "f"."order_no" <> ''
              THEN NULLIF(
                UPPER(
                  REGEXP_REPLACE(
                    REGEXP_REPLACE("f"."order_no", '\A[\x00-\x20]+|[\x00-\x20]+\z'),
                    '([ßŉǰΐΰևẖẗẘẙẚὐὒὔὖᾀᾁᾂᾃᾄᾅᾆᾇᾈᾉᾊᾋᾌᾍᾎᾏᾐᾑᾒᾓᾔᾕᾖᾗᾘᾙᾚᾛᾜᾝᾞᾟᾠᾡᾢᾣᾤᾥᾦᾧᾨᾩᾪᾫᾬᾭᾮᾯᾲᾳᾴᾶᾷᾼῂῃῄῆῇῌῒΐῖῗῢΰῤῦῧῲῳῴῶῷῼﬀﬁﬂﬃﬄﬅﬆﬓﬔﬕﬖﬗ])',
                    "_vf_groups" -> SPLIT_PART(
                      'SS ʼN J̌ Ϊ́ Ϋ́ ԵՒ H̱ T̈ W̊ Y̊ Aʾ Υ̓ Υ̓̀ Υ̓́ Υ̓͂ ἈΙ ἉΙ ἊΙ ἋΙ ἌΙ ἍΙ ἎΙ ἏΙ ἈΙ ἉΙ ἊΙ ἋΙ ἌΙ ἍΙ ἎΙ ἏΙ ἨΙ ἩΙ ἪΙ ἫΙ ἬΙ ἭΙ ἮΙ ἯΙ ἨΙ ἩΙ ἪΙ ἫΙ ἬΙ ἭΙ ἮΙ ἯΙ ὨΙ ὩΙ ὪΙ ὫΙ ὬΙ ὭΙ ὮΙ ὯΙ ὨΙ ὩΙ ὪΙ ὫΙ ὬΙ ὭΙ ὮΙ ὯΙ ᾺΙ ΑΙ ΆΙ Α͂ Α͂Ι ΑΙ ῊΙ ΗΙ ΉΙ Η͂ Η͂Ι ΗΙ Ϊ̀ Ϊ́ Ι͂ Ϊ͂ Ϋ̀ Ϋ́ Ρ̓ Υ͂ Ϋ͂ ῺΙ ΩΙ ΏΙ Ω͂ Ω͂Ι ΩΙ FF FI FL FFI FFL ST ST ՄՆ ՄԵ ՄԻ ՎՆ ՄԽ',
                      ' ',
                      STRPOS(
                        'ßŉǰΐΰևẖẗẘẙẚὐὒὔὖᾀᾁᾂᾃᾄᾅᾆᾇᾈᾉᾊᾋᾌᾍᾎᾏᾐᾑᾒᾓᾔᾕᾖᾗᾘᾙᾚᾛᾜᾝᾞᾟᾠᾡᾢᾣᾤᾥᾦᾧᾨᾩᾪᾫᾬᾭᾮᾯᾲᾳᾴᾶᾷᾼῂῃῄῆῇῌῒΐῖῗῢΰῤῦῧῲῳῴῶῷῼﬀﬁﬂﬃﬄﬅﬆﬓﬔﬕﬖﬗ',
                        ELEMENT_AT("_vf_groups", 1)
                      )
                    )
                  )
                ),
                ''
              )
              ELSE '^^'
            END
          )
        )
      )
    ) AS "_vf_hub_1",
    CASE
      WHEN CODEPOINT(CAST(CONCAT("f"."order_no", CHR(0)) AS VARCHAR(1))) > 32
      THEN FALSE
      WHEN REGEXP_REPLACE("f"."order_no", '\A[\x00-\x20]+|[\x00-\x20]+\z') <> ''
      THEN FALSE
      ELSE TRUE
    END AS "_vf_hub_1_keyless",
    LOWER(
      TO_HEX(
        MD5(
          TO_UTF8(
            CASE
              WHEN REGEXP_LIKE("f"."product_code", '\A[!-~]([ -~]*[!-~])?\z')
              THEN UPPER("f"."product_code")
              WHEN "f"."product_code" <> ''
              THEN NULLIF(
                UPPER(
                  REGEXP_REPLACE(
                    REGEXP_REPLACE("f"."product_code", '\A[\x00-\x20]+|[\x00-\x20]+\z'),
                    '([ßŉǰΐΰևẖẗẘẙẚὐὒὔὖᾀᾁᾂᾃᾄᾅᾆᾇᾈᾉᾊᾋᾌᾍᾎᾏᾐᾑᾒᾓᾔᾕᾖᾗᾘᾙᾚᾛᾜᾝᾞᾟᾠᾡᾢᾣᾤᾥᾦᾧᾨᾩᾪᾫᾬᾭᾮᾯᾲᾳᾴᾶᾷᾼῂῃῄῆῇῌῒΐῖῗῢΰῤῦῧῲῳῴῶῷῼﬀﬁﬂﬃﬄﬅﬆﬓﬔﬕﬖﬗ])',
                    "_vf_groups" -> SPLIT_PART(
                      'SS ʼN J̌ Ϊ́ Ϋ́ ԵՒ H̱ T̈ W̊ Y̊ Aʾ Υ̓ Υ̓̀ Υ̓́ Υ̓͂ ἈΙ ἉΙ ἊΙ ἋΙ ἌΙ ἍΙ ἎΙ ἏΙ ἈΙ ἉΙ ἊΙ ἋΙ ἌΙ ἍΙ ἎΙ ἏΙ ἨΙ ἩΙ ἪΙ ἫΙ ἬΙ ἭΙ ἮΙ ἯΙ ἨΙ ἩΙ ἪΙ ἫΙ ἬΙ ἭΙ ἮΙ ἯΙ ὨΙ ὩΙ ὪΙ ὫΙ ὬΙ ὭΙ ὮΙ ὯΙ ὨΙ ὩΙ ὪΙ ὫΙ ὬΙ ὭΙ ὮΙ ὯΙ ᾺΙ ΑΙ ΆΙ Α͂ Α͂Ι ΑΙ ῊΙ ΗΙ ΉΙ Η͂ Η͂Ι ΗΙ Ϊ̀ Ϊ́ Ι͂ Ϊ͂ Ϋ̀ Ϋ́ Ρ̓ Υ͂ Ϋ͂ ῺΙ ΩΙ ΏΙ Ω͂ Ω͂Ι ΩΙ FF FI FL FFI FFL ST ST ՄՆ ՄԵ ՄԻ ՎՆ ՄԽ',
                      ' ',
                      STRPOS(
                        'ßŉǰΐΰևẖẗẘẙẚὐὒὔὖᾀᾁᾂᾃᾄᾅᾆᾇᾈᾉᾊᾋᾌᾍᾎᾏᾐᾑᾒᾓᾔᾕᾖᾗᾘᾙᾚᾛᾜᾝᾞᾟᾠᾡᾢᾣᾤᾥᾦᾧᾨᾩᾪᾫᾬᾭᾮᾯᾲᾳᾴᾶᾷᾼῂῃῄῆῇῌῒΐῖῗῢΰῤῦῧῲῳῴῶῷῼﬀﬁﬂﬃﬄﬅﬆﬓﬔﬕﬖﬗ',
                        ELEMENT_AT("_vf_groups", 1)
                      )
                    )
                  )
                ),
                ''
              )
              ELSE '^^'
            END
          )
        )
      )
    ) AS "_vf_hub_2",
    CASE
      WHEN CODEPOINT(CAST(CONCAT("f"."product_code", CHR(0)) AS VARCHAR(1))) > 32
      THEN FALSE
      WHEN REGEXP_REPLACE("f"."product_code", '\A[\x00-\x20]+|[\x00-\x20]+\z') <> ''
      THEN FALSE
      ELSE TRUE
    END AS "_vf_hub_2_keyless"
  FROM (
    SELECT
      "order_no",
      "product_code",
      "line_no",
      "quantity",
      "unit_price"
    FROM "main"."feed_order_lines"
  ) AS "f"
  WHERE
    NOT EXISTS(
      SELECT
        1
      FROM (
        SELECT
          "p"."order_line_hk" AS "_vf_hash",
          "h0"."order_no" AS "_vf_key_1",
          "h1"."product_code" AS "_vf_key_2",
          "p"."line_no" AS "_vf_key_3"
        FROM "vf main.lnk_order_line" AS "p"
        JOIN "main"."hub_order" AS "h0"
          ON "h0"."order_hk" = "p"."order_hk"
        JOIN "main"."hub_product" AS "h1"
          ON "h1"."product_hk" = "p"."product_hk"
        WHERE
          NOT (
            "h0"."order_hk" IN (CAST('00000000000000000000000000000000' AS VARCHAR))
          )
          AND NOT (
            "h1"."product_hk" IN (CAST('00000000000000000000000000000000' AS VARCHAR))
          )
      ) AS "k"
      WHERE
        "f"."order_no" = "k"."_vf_key_1"
        AND "f"."product_code" = "k"."_vf_key_2"
        AND CAST("f"."line_no" AS INTEGER) = "k"."_vf_key_3"
    )
) AS "f";

-- Only if this returns a row: SELECT 1 FROM "_vf_new_1" LIMIT 1
-- Scratch table "_vf_new_1_unknown"
SELECT
  1 AS "_vf_one"
FROM "_vf_new_1" AS "f"
WHERE
  NOT FALSE
  AND (
    CASE
      WHEN "f"."_vf_hub_1" IS NULL OR "f"."_vf_hub_1_keyless"
      THEN CAST('00000000000000000000000000000000' AS VARCHAR)
      ELSE "f"."_vf_hub_1"
    END = CAST('00000000000000000000000000000000' AS VARCHAR)
    OR CASE
      WHEN "f"."_vf_hub_2" IS NULL OR "f"."_vf_hub_2_keyless"
      THEN CAST('00000000000000000000000000000000' AS VARCHAR)
      ELSE "f"."_vf_hub_2"
    END = CAST('00000000000000000000000000000000' AS VARCHAR)
  );

-- Only if this returns a row: SELECT 1 FROM "_vf_new_1" LIMIT 1
-- Scratch table "_vf_new_1_crowded__vf_hash"
SELECT
  "_vf_mark"
FROM (
  SELECT
    "f"."_vf_hash" AS "_vf_mark"
  FROM "_vf_new_1" AS "f"
  WHERE
    NOT (
      FALSE OR (
        NOT FALSE AND "f"."_vf_hash" IS NULL
      )
    )
) AS "v"
GROUP BY
  "_vf_mark"
HAVING
  COUNT(*) > 1;

-- Only if this returns a row: SELECT 1 FROM "_vf_new_1" LIMIT 1
-- Rows to add in main.lnk_order_line, which is written at the end
SELECT
  CAST("s"."order_line_hk" AS VARCHAR) AS "_vf_new_0",
  CAST("s"."order_hk" AS VARCHAR) AS "_vf_new_1",
  CAST("s"."product_hk" AS VARCHAR) AS "_vf_new_2",
  CAST("s"."line_no" AS INTEGER) AS "_vf_new_3",
  CAST("s"."record_source" AS VARCHAR) AS "_vf_new_4",
  CAST("s"."load_date" AS TIMESTAMP(6)) AS "_vf_new_5"
FROM (
  SELECT
    "f"."_vf_hash" AS "order_line_hk",
    CASE
      WHEN "f"."_vf_hub_1" IS NULL OR "f"."_vf_hub_1_keyless"
      THEN CAST('00000000000000000000000000000000' AS VARCHAR)
      ELSE "f"."_vf_hub_1"
    END AS "order_hk",
    CASE
      WHEN "f"."_vf_hub_2" IS NULL OR "f"."_vf_hub_2_keyless"
      THEN CAST('00000000000000000000000000000000' AS VARCHAR)
      ELSE "f"."_vf_hub_2"
    END AS "product_hk",
    CAST("f"."line_no" AS INTEGER) AS "line_no",
    CAST('shop.order_lines' AS VARCHAR) AS "record_source",
    CAST('2025-02-28 23:00:00' AS TIMESTAMP(6)) AS "load_date"
  FROM "_vf_new_1" AS "f"
  WHERE
    NOT (
      FALSE OR (
        NOT FALSE AND "f"."_vf_hash" IS NULL
      )
    )
    AND NOT EXISTS(
      SELECT
        1
      FROM "vf main.lnk_order_line" AS "t"
      WHERE
        "t"."order_line_hk" = "f"."_vf_hash"
    )
    AND NOT EXISTS(
      SELECT
        1
      FROM "_vf_new_1_crowded__vf_hash" AS "c"
      WHERE
        "c"."_vf_mark" = "f"."_vf_hash"
    )
) AS "s";

-- Only if this returns a row: SELECT 1 FROM "_vf_new_1_crowded__vf_hash" LIMIT 1
-- Rows to add in main.lnk_order_line, which is written at the end
SELECT
  CAST("s"."order_line_hk" AS VARCHAR) AS "_vf_new_0",
  CAST("s"."order_hk" AS VARCHAR) AS "_vf_new_1",
  CAST("s"."product_hk" AS VARCHAR) AS "_vf_new_2",
  CAST("s"."line_no" AS INTEGER) AS "_vf_new_3",
  CAST("s"."record_source" AS VARCHAR) AS "_vf_new_4",
  CAST("s"."load_date" AS TIMESTAMP(6)) AS "_vf_new_5"
FROM (
  SELECT
    "f"."_vf_hash" AS "order_line_hk",
    CASE
      WHEN "f"."_vf_hub_1" IS NULL OR "f"."_vf_hub_1_keyless"
      THEN CAST('00000000000000000000000000000000' AS VARCHAR)
      ELSE "f"."_vf_hub_1"
    END AS "order_hk",
    CASE
      WHEN "f"."_vf_hub_2" IS NULL OR "f"."_vf_hub_2_keyless"
      THEN CAST('00000000000000000000000000000000' AS VARCHAR)
      ELSE "f"."_vf_hub_2"
    END AS "product_hk",
    CAST("f"."line_no" AS INTEGER) AS "line_no",
    CAST('shop.order_lines' AS VARCHAR) AS "record_source",
    CAST('2025-02-28 23:00:00' AS TIMESTAMP(6)) AS "load_date"
  FROM (
    SELECT
      "f".*,
      ROW_NUMBER() OVER (
        PARTITION BY "f"."_vf_hash"
        ORDER BY "f"."order_no", "f"."product_code", "f"."line_no"
      ) AS "_vf_rank"
    FROM "_vf_new_1" AS "f"
    WHERE
      NOT (
        FALSE OR (
          NOT FALSE AND "f"."_vf_hash" IS NULL
        )
      )
      AND NOT EXISTS(
        SELECT
          1
        FROM "vf main.lnk_order_line" AS "t"
        WHERE
          "t"."order_line_hk" = "f"."_vf_hash"
      )
      AND EXISTS(
        SELECT
          1
        FROM "_vf_new_1_crowded__vf_hash" AS "c"
        WHERE
          "c"."_vf_mark" = "f"."_vf_hash"
      )
  ) AS "f"
  WHERE
    "_vf_rank" = 1
) AS "s";

-- Only if this returns a row: SELECT 1 FROM "_vf_new_1" LIMIT 1
-- Scratch table "_vf_new_1_rejected"
SELECT
  CAST('NULL key' AS VARCHAR) AS "reason",
  JSON_FORMAT(
    CAST(
      MAP(
        ARRAY['order_no', 'product_code', 'line_no'],
        ARRAY[CAST("_vf_row"."order_no" AS JSON), CAST("_vf_row"."product_code" AS JSON), CAST("_vf_row"."line_no" AS JSON)]
      ) AS JSON
    )
  ) AS "content"
FROM (
  SELECT
    "f"."order_no",
    "f"."product_code",
    "f"."line_no"
  FROM "_vf_new_1" AS "f"
  WHERE
    FALSE OR (
      NOT FALSE AND "f"."_vf_hash" IS NULL
    )
) AS "_vf_row"
UNION ALL
SELECT
  CAST('conflicting duplicate' AS VARCHAR) AS "reason",
  JSON_FORMAT(
    CAST(
      MAP(
        ARRAY['order_no', 'product_code', 'line_no'],
        ARRAY[CAST("_vf_row"."order_no" AS JSON), CAST("_vf_row"."product_code" AS JSON), CAST("_vf_row"."line_no" AS JSON)]
      ) AS JSON
    )
  ) AS "content"
FROM (
  SELECT
    "f"."order_no",
    "f"."product_code",
    "f"."line_no"
  FROM "_vf_new_1" AS "f"
  WHERE
    NOT (
      FALSE OR (
        NOT FALSE AND "f"."_vf_hash" IS NULL
      )
    )
    AND NOT FALSE
    AND (
      CASE
        WHEN "f"."_vf_hub_1" IS NULL OR "f"."_vf_hub_1_keyless"
        THEN CAST('00000000000000000000000000000000' AS VARCHAR)
        ELSE "f"."_vf_hub_1"
      END = CAST('00000000000000000000000000000000' AS VARCHAR)
      OR CASE
        WHEN "f"."_vf_hub_2" IS NULL OR "f"."_vf_hub_2_keyless"
        THEN CAST('00000000000000000000000000000000' AS VARCHAR)
        ELSE "f"."_vf_hub_2"
      END = CAST('00000000000000000000000000000000' AS VARCHAR)
    )
    AND EXISTS(
      SELECT
        1
      FROM "vf main.lnk_order_line" AS "t"
      WHERE
        "t"."order_line_hk" = "f"."_vf_hash"
        AND (
          (
            "t"."order_hk" <> CASE
              WHEN "f"."_vf_hub_1" IS NULL OR "f"."_vf_hub_1_keyless"
              THEN CAST('00000000000000000000000000000000' AS VARCHAR)
              ELSE "f"."_vf_hub_1"
            END
            AND "t"."order_hk" IS DISTINCT FROM "f"."_vf_hub_1"
          )
          OR (
            "t"."product_hk" <> CASE
              WHEN "f"."_vf_hub_2" IS NULL OR "f"."_vf_hub_2_keyless"
              THEN CAST('00000000000000000000000000000000' AS VARCHAR)
              ELSE "f"."_vf_hub_2"
            END
            AND "t"."product_hk" IS DISTINCT FROM "f"."_vf_hub_2"
          )
        )
    )
) AS "_vf_row";

-- Only if this returns a row: SELECT 1 FROM "_vf_new_1_rejected" LIMIT 1
-- Rows to add in main.vaultflow_rejects, which is written at the end
SELECT
  CAST("s"."table_name" AS VARCHAR) AS "_vf_new_0",
  CAST("s"."reason" AS VARCHAR) AS "_vf_new_1",
  CAST("s"."content" AS VARCHAR) AS "_vf_new_2",
  CAST("s"."content_hash" AS VARCHAR) AS "_vf_new_3",
  CAST("s"."load_date" AS TIMESTAMP(6)) AS "_vf_new_4"
FROM (
  SELECT DISTINCT
    'lnk_order_line' AS "table_name",
    "r"."reason",
    "r"."content",
    LOWER(TO_HEX(MD5(TO_UTF8("r"."content")))) AS "content_hash",
    CAST('2025-02-28 23:00:00' AS TIMESTAMP(6)) AS "load_date"
  FROM "_vf_new_1_rejected" AS "r"
  WHERE
    NOT EXISTS(
      SELECT
        1
      FROM "vf main.vaultflow_rejects" AS "kept"
      WHERE
        "kept"."table_name" = 'lnk_order_line'
        AND "kept"."reason" = "r"."reason"
        AND "kept"."content_hash" = LOWER(TO_HEX(MD5(TO_UTF8("r"."content"))))
    )
) AS "s";

-- Rows read
SELECT
  (
    SELECT
      COUNT(*)
    FROM (
      SELECT
        "order_no",
        "product_code",
        "line_no",
        "quantity",
        "unit_price"
      FROM "main"."feed_order_lines"
    ) AS "f"
  );

COMMIT;

-- satellite sat_customer, declared at shop/models/shop.hdv:169

BEGIN;

-- Scratch table "_vf_suspects"
SELECT
  "f".*,
  CASE
    WHEN "f"."_vf_hub_1" IS NULL OR "f"."_vf_hub_1_keyless"
    THEN CAST('00000000000000000000000000000000' AS VARCHAR)
    ELSE "f"."_vf_hub_1"
  END AS "_vf_hash",
  CAST('2025-02-28 23:00:00' AS TIMESTAMP(6)) AS "_vf_at"
FROM (
  SELECT
    "f"."customer_no",
    "f"."customer_name",
    "f"."segment",
    "f"."changed_at",
    LOWER(
      TO_HEX(
        MD5(
          TO_UTF8(
            CASE
              WHEN REGEXP_LIKE("f"."customer_no", '\A[!-~]([ -~]*[!-~])?\z')
              THEN UPPER("f"."customer_no")
              WHEN "f"."customer_no" <> ''
              THEN NULLIF(
                UPPER(
                  REGEXP_REPLACE(
                    REGEXP_REPLACE("f"."customer_no", '\A[\x00-\x20]+|[\x00-\x20]+\z'),
                    '([ßŉǰΐΰևẖẗẘẙẚὐὒὔὖᾀᾁᾂᾃᾄᾅᾆᾇᾈᾉᾊᾋᾌᾍᾎᾏᾐᾑᾒᾓᾔᾕᾖᾗᾘᾙᾚᾛᾜᾝᾞᾟᾠᾡᾢᾣᾤᾥᾦᾧᾨᾩᾪᾫᾬᾭᾮᾯᾲᾳᾴᾶᾷᾼῂῃῄῆῇῌῒΐῖῗῢΰῤῦῧῲῳῴῶῷῼﬀﬁﬂﬃﬄﬅﬆﬓﬔﬕﬖﬗ])',
                    "_vf_groups" -> SPLIT_PART(
                      'SS ʼN J̌ Ϊ́ Ϋ́ ԵՒ H̱ T̈ W̊ Y̊ Aʾ Υ̓ Υ̓̀ Υ̓́ Υ̓͂ ἈΙ ἉΙ ἊΙ ἋΙ ἌΙ ἍΙ ἎΙ ἏΙ ἈΙ ἉΙ ἊΙ ἋΙ ἌΙ ἍΙ ἎΙ ἏΙ ἨΙ ἩΙ ἪΙ ἫΙ ἬΙ ἭΙ ἮΙ ἯΙ ἨΙ ἩΙ ἪΙ ἫΙ ἬΙ ἭΙ ἮΙ ἯΙ ὨΙ ὩΙ ὪΙ ὫΙ ὬΙ ὭΙ ὮΙ ὯΙ ὨΙ ὩΙ ὪΙ ὫΙ ὬΙ ὭΙ ὮΙ ὯΙ ᾺΙ ΑΙ ΆΙ Α͂ Α͂Ι ΑΙ ῊΙ ΗΙ ΉΙ Η͂ Η͂Ι ΗΙ Ϊ̀ Ϊ́ Ι͂ Ϊ͂ Ϋ̀ Ϋ́ Ρ̓ Υ͂ Ϋ͂ ῺΙ ΩΙ ΏΙ Ω͂ Ω͂Ι ΩΙ FF FI FL FFI FFL ST ST ՄՆ ՄԵ ՄԻ ՎՆ ՄԽ',
                      ' ',
                      STRPOS(
                        'ßŉǰΐΰևẖẗẘẙẚὐὒὔὖᾀᾁᾂᾃᾄᾅᾆᾇᾈᾉᾊᾋᾌᾍᾎᾏᾐᾑᾒᾓᾔᾕᾖᾗᾘᾙᾚᾛᾜᾝᾞᾟᾠᾡᾢᾣᾤᾥᾦᾧᾨᾩᾪᾫᾬᾭᾮᾯᾲᾳᾴᾶᾷᾼῂῃῄῆῇῌῒΐῖῗῢΰῤῦῧῲῳῴῶῷῼﬀﬁﬂﬃﬄﬅﬆﬓﬔﬕﬖﬗ',
                        ELEMENT_AT("_vf_groups", 1)
                      )
                    )
                  )
                ),
                ''
              )
              ELSE '^^'
            END
          )
        )
      )
    ) AS "_vf_hub_1",
    CASE
      WHEN CODEPOINT(CAST(CONCAT("f"."customer_no", CHR(0)) AS VARCHAR(1))) > 32
      THEN FALSE
      WHEN REGEXP_REPLACE("f"."customer_no", '\A[\x00-\x20]+|[\x00-\x20]+\z') <> ''
      THEN FALSE
      ELSE TRUE
    END AS "_vf_hub_1_keyless"
  FROM (
    SELECT
      "customer_no",
      "customer_name",
      "segment",
      "changed_at"
    FROM "main"."feed_customers"
  ) AS "f"
  WHERE
    NOT EXISTS(
      SELECT
        1
      FROM (
        SELECT
          "p"."_vf_key_1",
          "c"."customer_name",
          "c"."segment",
          "c"."changed_at"
        FROM (
          SELECT
            "p"."customer_hk" AS "_vf_hash",
            "p"."customer_no" AS "_vf_key_1"
          FROM "main"."hub_customer" AS "p"
          WHERE
            NOT (
              "p"."customer_hk" IN (CAST('00000000000000000000000000000000' AS VARCHAR))
            )
        ) AS "p"
        JOIN (
          SELECT
            "s"."customer_hk" AS "_vf_hash",
            "s"."customer_name",
            "s"."segment",
            "s"."changed_at"
          FROM "vf main.sat_customer" AS "s"
          WHERE
            NOT (
              "s"."load_date" IS NULL
            )
            AND NOT EXISTS(
              SELECT
                1
              FROM (
                SELECT
                  "customer_hk" AS "_vf_hash",
                  MAX("load_date") AS "_vf_at"
                FROM "vf main.sat_customer" AS "sat_customer"
                WHERE
                  "load_date" > (
                    SELECT
                      MIN("load_date")
                    FROM "vf main.sat_customer" AS "sat_customer"
                  )
                GROUP BY
                  "customer_hk"
              ) AS "n"
              WHERE
                "s"."customer_hk" = "n"."_vf_hash" AND "s"."load_date" < "n"."_vf_at"
            )
        ) AS "c"
          ON "p"."_vf_hash" = "c"."_vf_hash"
      ) AS "k"
      WHERE
        "f"."customer_no" = "k"."_vf_key_1"
        AND "f"."customer_name" IS NOT DISTINCT FROM "k"."customer_name"
        AND "f"."segment" IS NOT DISTINCT FROM "k"."segment"
        AND CAST("f"."changed_at" AS TIMESTAMP(6)) IS NOT DISTINCT FROM "k"."changed_at"
    )
) AS "f";

-- Only if this returns a row: SELECT 1 FROM "_vf_suspects" LIMIT 1
-- Scratch table "_vf_fetched"
SELECT
  "s"."customer_hk",
  "s"."load_date",
  "s"."customer_name",
  "s"."segment",
  "s"."changed_at",
  "s"."record_source"
FROM "vf main.sat_customer" AS "s"
WHERE
  "s"."customer_hk" IN (
    SELECT
      "_vf_hash"
    FROM "_vf_suspects"
  );

-- Only if this returns a row: SELECT 1 FROM "_vf_suspects" LIMIT 1
-- Scratch table "_vf_batch"
SELECT
  *
FROM "_vf_suspects"
UNION ALL
SELECT
  *
FROM (
  SELECT
    "f".*,
    CASE
      WHEN "f"."_vf_hub_1" IS NULL OR "f"."_vf_hub_1_keyless"
      THEN CAST('00000000000000000000000000000000' AS VARCHAR)
      ELSE "f"."_vf_hub_1"
    END AS "_vf_hash",
    CAST('2025-02-28 23:00:00' AS TIMESTAMP(6)) AS "_vf_at"
  FROM (
    SELECT
      "f"."customer_no",
      "f"."customer_name",
      "f"."segment",
      "f"."changed_at",
      LOWER(
        TO_HEX(
          MD5(
            TO_UTF8(
              CASE
                WHEN REGEXP_LIKE("f"."customer_no", '\A[!-~]([ -~]*[!-~])?\z')
                THEN UPPER("f"."customer_no")
                WHEN "f"."customer_no" <> ''
                THEN NULLIF(
                  UPPER(
                    REGEXP_REPLACE(
                      REGEXP_REPLACE("f"."customer_no", '\A[\x00-\x20]+|[\x00-\x20]+\z'),
                      '([ßŉǰΐΰևẖẗẘẙẚὐὒὔὖᾀᾁᾂᾃᾄᾅᾆᾇᾈᾉᾊᾋᾌᾍᾎᾏᾐᾑᾒᾓᾔᾕᾖᾗᾘᾙᾚᾛᾜᾝᾞᾟᾠᾡᾢᾣᾤᾥᾦᾧᾨᾩᾪᾫᾬᾭᾮᾯᾲᾳᾴᾶᾷᾼῂῃῄῆῇῌῒΐῖῗῢΰῤῦῧῲῳῴῶῷῼﬀﬁﬂﬃﬄﬅﬆﬓﬔﬕﬖﬗ])',
                      "_vf_groups" -> SPLIT_PART(
                        'SS ʼN J̌ Ϊ́ Ϋ́ ԵՒ H̱ T̈ W̊ Y̊ Aʾ Υ̓ Υ̓̀ Υ̓́ Υ̓͂ ἈΙ ἉΙ ἊΙ ἋΙ ἌΙ ἍΙ ἎΙ ἏΙ ἈΙ ἉΙ ἊΙ ἋΙ ἌΙ ἍΙ ἎΙ ἏΙ ἨΙ ἩΙ ἪΙ ἫΙ ἬΙ ἭΙ ἮΙ ἯΙ ἨΙ ἩΙ ἪΙ ἫΙ ἬΙ ἭΙ ἮΙ ἯΙ ὨΙ ὩΙ ὪΙ ὫΙ ὬΙ ὭΙ ὮΙ ὯΙ ὨΙ ὩΙ ὪΙ ὫΙ ὬΙ ὭΙ ὮΙ ὯΙ ᾺΙ ΑΙ ΆΙ Α͂ Α͂Ι ΑΙ ῊΙ ΗΙ ΉΙ Η͂ Η͂Ι ΗΙ Ϊ̀ Ϊ́ Ι͂ Ϊ͂ Ϋ̀ Ϋ́ Ρ̓ Υ͂ Ϋ͂ ῺΙ ΩΙ ΏΙ Ω͂ Ω͂Ι ΩΙ FF FI FL FFI FFL ST ST ՄՆ ՄԵ ՄԻ ՎՆ ՄԽ',
                        ' ',
                        STRPOS(
                          'ßŉǰΐΰևẖẗẘẙẚὐὒὔὖᾀᾁᾂᾃᾄᾅᾆᾇᾈᾉᾊᾋᾌᾍᾎᾏᾐᾑᾒᾓᾔᾕᾖᾗᾘᾙᾚᾛᾜᾝᾞᾟᾠᾡᾢᾣᾤᾥᾦᾧᾨᾩᾪᾫᾬᾭᾮᾯᾲᾳᾴᾶᾷᾼῂῃῄῆῇῌῒΐῖῗῢΰῤῦῧῲῳῴῶῷῼﬀﬁﬂﬃﬄﬅﬆﬓﬔﬕﬖﬗ',
                          ELEMENT_AT("_vf_groups", 1)
                        )
                      )
                    )
                  ),
                  ''
                )
                ELSE '^^'
              END
            )
          )
        )
      ) AS "_vf_hub_1",
      CASE
        WHEN CODEPOINT(CAST(CONCAT("f"."customer_no", CHR(0)) AS VARCHAR(1))) > 32
        THEN FALSE
        WHEN REGEXP_REPLACE("f"."customer_no", '\A[\x00-\x20]+|[\x00-\x20]+\z') <> ''
        THEN FALSE
        ELSE TRUE
      END AS "_vf_hub_1_keyless"
    FROM (
      SELECT
        "customer_no",
        "customer_name",
        "segment",
        "changed_at"
      FROM "main"."feed_customers"
    ) AS "f"
    WHERE
      EXISTS(
        SELECT
          1
        FROM (
          SELECT
            "p"."_vf_key_1",
            "c"."customer_name",
            "c"."segment",
            "c"."changed_at"
          FROM (
            SELECT
              "p"."customer_hk" AS "_vf_hash",
              "p"."customer_no" AS "_vf_key_1"
            FROM "main"."hub_customer" AS "p"
            WHERE
              NOT (
                "p"."customer_hk" IN (CAST('00000000000000000000000000000000' AS VARCHAR))
              )
          ) AS "p"
          JOIN (
            SELECT
              "s"."customer_hk" AS "_vf_hash",
              "s"."customer_name",
              "s"."segment",
              "s"."changed_at"
            FROM "_vf_fetched" AS "s"
            WHERE
              NOT (
                "s"."load_date" IS NULL
              )
              AND NOT EXISTS(
                SELECT
                  1
                FROM (
                  SELECT
                    "customer_hk" AS "_vf_hash",
                    MAX("load_date") AS "_vf_at"
                  FROM "_vf_fetched"
                  WHERE
                    "load_date" > (
                      SELECT
                        MIN("load_date")
                      FROM "_vf_fetched"
                    )
                  GROUP BY
                    "customer_hk"
                ) AS "n"
                WHERE
                  "s"."customer_hk" = "n"."_vf_hash" AND "s"."load_date" < "n"."_vf_at"
              )
          ) AS "c"
            ON "p"."_vf_hash" = "c"."_vf_hash"
        ) AS "k"
        WHERE
          "f"."customer_no" = "k"."_vf_key_1"
          AND "f"."customer_name" IS NOT DISTINCT FROM "k"."customer_name"
          AND "f"."segment" IS NOT DISTINCT FROM "k"."segment"
          AND CAST("f"."changed_at" AS TIMESTAMP(6)) IS NOT DISTINCT FROM "k"."changed_at"
      )
  ) AS "f"
) AS "f"
WHERE
  "_vf_hash" IN (
    SELECT
      "_vf_hash"
    FROM "_vf_suspects"
  );

-- Only if this returns a row: SELECT 1 FROM "_vf_batch" LIMIT 1
-- Scratch table "_vf_batch_unknown"
SELECT
  1 AS "_vf_one"
FROM "_vf_batch" AS "f"
WHERE
  NOT "f"."_vf_hub_1_keyless"
  AND CASE
    WHEN "f"."_vf_hub_1" IS NULL OR "f"."_vf_hub_1_keyless"
    THEN CAST('00000000000000000000000000000000' AS VARCHAR)
    ELSE "f"."_vf_hub_1"
  END = CAST('00000000000000000000000000000000' AS VARCHAR);

-- Only if this returns a row: SELECT 1 FROM "_vf_batch" LIMIT 1
-- Scratch table "_vf_crowded"
SELECT
  "f".*,
  MAX(CASE WHEN "_vf_tier" = 1 AND "_vf_differs" THEN 1 ELSE 0 END) OVER (PARTITION BY "f"."_vf_hash", "f"."_vf_at") AS "_vf_undecided"
FROM (
  SELECT
    "f".*,
    ROW_NUMBER() OVER (
      PARTITION BY "f"."_vf_hash", "f"."_vf_at"
      ORDER BY "f"."customer_name" DESC, "f"."segment" DESC, "f"."changed_at" DESC, "f"."customer_no" DESC
    ) AS "_vf_rank",
    1 AS "_vf_tier",
    "f"."customer_name" IS DISTINCT FROM FIRST_VALUE("f"."customer_name") OVER (
      PARTITION BY "f"."_vf_hash", "f"."_vf_at"
      ORDER BY "f"."customer_name" DESC, "f"."segment" DESC, "f"."changed_at" DESC, "f"."customer_no" DESC
    )
    OR "f"."segment" IS DISTINCT FROM FIRST_VALUE("f"."segment") OVER (
      PARTITION BY "f"."_vf_hash", "f"."_vf_at"
      ORDER BY "f"."customer_name" DESC, "f"."segment" DESC, "f"."changed_at" DESC, "f"."customer_no" DESC
    )
    OR "f"."changed_at" IS DISTINCT FROM FIRST_VALUE("f"."changed_at") OVER (
      PARTITION BY "f"."_vf_hash", "f"."_vf_at"
      ORDER BY "f"."customer_name" DESC, "f"."segment" DESC, "f"."changed_at" DESC, "f"."customer_no" DESC
    ) AS "_vf_differs"
  FROM "_vf_batch" AS "f"
  WHERE
    NOT "f"."_vf_hub_1_keyless"
    AND "f"."_vf_hash" IN (
      SELECT
        "_vf_mark"
      FROM (
        SELECT
          "f"."_vf_hash" AS "_vf_mark"
        FROM "_vf_batch" AS "f"
      ) AS "v"
      GROUP BY
        "_vf_mark"
      HAVING
        COUNT(*) > 1
    )
) AS "f";

-- Only if this returns a row: SELECT 1 FROM "_vf_crowded" LIMIT 1
-- Fails if it returns a row: feed 'customers' has conflicting rows for one key, and nothing says which is newer
SELECT
  *
FROM (
  SELECT
    "f"."customer_no",
    "f"."customer_name",
    "f"."segment",
    "f"."changed_at"
  FROM "_vf_crowded" AS "f"
  WHERE
    "_vf_undecided" = 1 AND "_vf_tier" = 1
) AS "faults"
LIMIT 5;

-- Only if this returns a row: SELECT 1 FROM "_vf_crowded" LIMIT 1
-- Scratch table "_vf_crowded_losers_1"
SELECT
  1 AS "_vf_one"
FROM "_vf_crowded"
WHERE
  "_vf_differs" AND NOT FALSE;

-- Only if this returns a row: SELECT 1 FROM "_vf_batch" LIMIT 1
-- Scratch table "_vf_rejected"
SELECT
  CAST('NULL key' AS VARCHAR) AS "reason",
  JSON_FORMAT(
    CAST(
      MAP(
        ARRAY['customer_no', 'customer_name', 'segment', 'changed_at'],
        ARRAY[CAST("_vf_row"."customer_no" AS JSON), CAST("_vf_row"."customer_name" AS JSON), CAST("_vf_row"."segment" AS JSON), CAST(
          CASE
            WHEN STRPOS(CAST(CAST("_vf_row"."changed_at" AS TIMESTAMP(6)) AS VARCHAR), '.') > 0
            THEN RTRIM(RTRIM(CAST(CAST("_vf_row"."changed_at" AS TIMESTAMP(6)) AS VARCHAR), '0'), '.')
            ELSE CAST(CAST("_vf_row"."changed_at" AS TIMESTAMP(6)) AS VARCHAR)
          END AS JSON
        )]
      ) AS JSON
    )
  ) AS "content"
FROM (
  SELECT
    "f"."customer_no",
    "f"."customer_name",
    "f"."segment",
    "f"."changed_at"
  FROM "_vf_batch" AS "f"
  WHERE
    "f"."_vf_hub_1_keyless"
) AS "_vf_row"
UNION ALL
SELECT
  CAST('conflicting duplicate' AS VARCHAR) AS "reason",
  JSON_FORMAT(
    CAST(
      MAP(
        ARRAY['customer_no', 'customer_name', 'segment', 'changed_at'],
        ARRAY[CAST("_vf_row"."customer_no" AS JSON), CAST("_vf_row"."customer_name" AS JSON), CAST("_vf_row"."segment" AS JSON), CAST(
          CASE
            WHEN STRPOS(CAST(CAST("_vf_row"."changed_at" AS TIMESTAMP(6)) AS VARCHAR), '.') > 0
            THEN RTRIM(RTRIM(CAST(CAST("_vf_row"."changed_at" AS TIMESTAMP(6)) AS VARCHAR), '0'), '.')
            ELSE CAST(CAST("_vf_row"."changed_at" AS TIMESTAMP(6)) AS VARCHAR)
          END AS JSON
        )]
      ) AS JSON
    )
  ) AS "content"
FROM (
  SELECT
    "f"."customer_no",
    "f"."customer_name",
    "f"."segment",
    "f"."changed_at"
  FROM "_vf_crowded" AS "f"
  WHERE
    FALSE OR (
      "_vf_differs" AND NOT FALSE
    )
) AS "_vf_row";

-- Only if this returns a row: SELECT 1 FROM "_vf_rejected" LIMIT 1
-- Rows to add in main.vaultflow_rejects, which is written at the end
SELECT
  CAST("s"."table_name" AS VARCHAR) AS "_vf_new_0",
  CAST("s"."reason" AS VARCHAR) AS "_vf_new_1",
  CAST("s"."content" AS VARCHAR) AS "_vf_new_2",
  CAST("s"."content_hash" AS VARCHAR) AS "_vf_new_3",
  CAST("s"."load_date" AS TIMESTAMP(6)) AS "_vf_new_4"
FROM (
  SELECT DISTINCT
    'sat_customer' AS "table_name",
    "r"."reason",
    "r"."content",
    LOWER(TO_HEX(MD5(TO_UTF8("r"."content")))) AS "content_hash",
    CAST('2025-02-28 23:00:00' AS TIMESTAMP(6)) AS "load_date"
  FROM "_vf_rejected" AS "r"
  WHERE
    NOT EXISTS(
      SELECT
        1
      FROM "vf main.vaultflow_rejects" AS "kept"
      WHERE
        "kept"."table_name" = 'sat_customer'
        AND "kept"."reason" = "r"."reason"
        AND "kept"."content_hash" = LOWER(TO_HEX(MD5(TO_UTF8("r"."content"))))
    )
) AS "s";

-- Only if this returns a row: SELECT 1 FROM "_vf_batch" LIMIT 1
-- Scratch table "_vf_changes"
SELECT
  *
FROM (
  SELECT
    "e".*,
    MAX(CASE WHEN "_vf_incoming" THEN NULL ELSE "_vf_at" END) OVER (PARTITION BY "_vf_hash") AS "_vf_newest",
    LAG("_vf_at") OVER (
      PARTITION BY "_vf_hash"
      ORDER BY "_vf_at", "_vf_incoming", "customer_name", "segment", "changed_at"
    ) AS "_vf_previous",
    LAG("_vf_ended") OVER (
      PARTITION BY "_vf_hash"
      ORDER BY "_vf_at", "_vf_incoming", "customer_name", "segment", "changed_at"
    ) AS "_vf_after_end",
    "customer_name" IS DISTINCT FROM LAG("customer_name") OVER (
      PARTITION BY "_vf_hash"
      ORDER BY "_vf_at", "_vf_incoming", "customer_name", "segment", "changed_at"
    )
    OR "segment" IS DISTINCT FROM LAG("segment") OVER (
      PARTITION BY "_vf_hash"
      ORDER BY "_vf_at", "_vf_incoming", "customer_name", "segment", "changed_at"
    )
    OR "changed_at" IS DISTINCT FROM LAG("changed_at") OVER (
      PARTITION BY "_vf_hash"
      ORDER BY "_vf_at", "_vf_incoming", "customer_name", "segment", "changed_at"
    ) AS "_vf_differs"
  FROM (
    SELECT
      "customer_hk" AS "_vf_hash",
      "load_date" AS "_vf_at",
      "customer_name",
      "segment",
      "changed_at",
      "record_source",
      FALSE AS "_vf_incoming",
      FALSE AS "_vf_ended"
    FROM "_vf_fetched"
    UNION ALL
    SELECT
      "i".*,
      TRUE AS "_vf_incoming",
      FALSE AS "_vf_ended"
    FROM (
      SELECT
        "f"."_vf_hash",
        "f"."_vf_at",
        "f"."customer_name",
        "f"."segment",
        CAST("f"."changed_at" AS TIMESTAMP(6)) AS "changed_at",
        CAST('shop.customers' AS VARCHAR) AS "record_source"
      FROM (
        SELECT
          "f"."customer_no",
          "f"."customer_name",
          "f"."segment",
          "f"."changed_at",
          "f"."_vf_hash",
          "f"."_vf_at"
        FROM "_vf_batch" AS "f"
        WHERE
          NOT "f"."_vf_hub_1_keyless"
          AND NOT EXISTS(
            SELECT
              1
            FROM "_vf_crowded" AS "c"
            WHERE
              "c"."_vf_hash" = "f"."_vf_hash"
          )
        UNION ALL
        SELECT
          "f"."customer_no",
          "f"."customer_name",
          "f"."segment",
          "f"."changed_at",
          "f"."_vf_hash",
          "f"."_vf_at"
        FROM "_vf_crowded" AS "f"
        WHERE
          "_vf_rank" = 1 AND NOT FALSE
      ) AS "f"
    ) AS "i"
  ) AS "e"
) AS "e"
WHERE
  "_vf_incoming"
  AND (
    "_vf_previous" IS NULL
    OR "_vf_differs"
    OR (
      "_vf_after_end" AND "_vf_previous" = "_vf_newest"
    )
  );

-- Only if this returns a row: SELECT 1 FROM "_vf_changes" LIMIT 1
-- Fails if it returns a row: changed rows are late: they are dated at or before their key's current row
SELECT
  *
FROM (
  SELECT
    "c"."_vf_hash" AS "customer_hk",
    "c"."_vf_at" AS "dated",
    "c"."_vf_newest" AS "stored up to"
  FROM "_vf_changes" AS "c"
  WHERE
    "c"."_vf_at" <= "c"."_vf_newest"
    AND NOT EXISTS(
      SELECT
        1
      FROM "_vf_fetched" AS "s"
      WHERE
        "s"."customer_hk" = "c"."_vf_hash"
        AND "s"."load_date" = "c"."_vf_newest"
        AND "s"."customer_name" IS NOT DISTINCT FROM "c"."customer_name"
        AND "s"."segment" IS NOT DISTINCT FROM "c"."segment"
        AND "s"."changed_at" IS NOT DISTINCT FROM "c"."changed_at"
    )
) AS "faults"
LIMIT 5;

-- Only if this returns a row: SELECT 1 FROM "_vf_changes" LIMIT 1
-- Rows to add in main.sat_customer, which is written at the end
SELECT
  CAST("s"."customer_hk" AS VARCHAR) AS "_vf_new_0",
  CAST("s"."customer_name" AS VARCHAR) AS "_vf_new_1",
  CAST("s"."segment" AS VARCHAR) AS "_vf_new_2",
  CAST("s"."changed_at" AS TIMESTAMP(6)) AS "_vf_new_3",
  CAST("s"."record_source" AS VARCHAR) AS "_vf_new_4",
  CAST("s"."load_date" AS TIMESTAMP(6)) AS "_vf_new_5"
FROM (
  SELECT
    "c"."_vf_hash" AS "customer_hk",
    "c"."_vf_at" AS "load_date",
    "c"."customer_name",
    "c"."segment",
    "c"."changed_at",
    "c"."record_source"
  FROM (
    SELECT
      *
    FROM "_vf_changes"
    WHERE
      "_vf_newest" IS NULL OR "_vf_at" > "_vf_newest"
  ) AS "c"
) AS "s";

-- Rows read
SELECT
  (
    SELECT
      COUNT(*)
    FROM (
      SELECT
        "customer_no",
        "customer_name",
        "segment",
        "changed_at"
      FROM "main"."feed_customers"
    ) AS "f"
  );

COMMIT;

-- satellite sat_address, declared at shop/models/shop.hdv:195

BEGIN;

-- Scratch table "_vf_suspects"
SELECT
  "f".*,
  CASE
    WHEN "f"."_vf_hub_1" IS NULL OR "f"."_vf_hub_1_keyless"
    THEN CAST('00000000000000000000000000000000' AS VARCHAR)
    ELSE "f"."_vf_hub_1"
  END AS "_vf_hash",
  CAST('2025-02-28 23:00:00' AS TIMESTAMP(6)) AS "_vf_at"
FROM (
  SELECT
    "f"."customer_no",
    "f"."city",
    "f"."country",
    "f"."changed_at",
    LOWER(
      TO_HEX(
        MD5(
          TO_UTF8(
            CASE
              WHEN REGEXP_LIKE("f"."customer_no", '\A[!-~]([ -~]*[!-~])?\z')
              THEN UPPER("f"."customer_no")
              WHEN "f"."customer_no" <> ''
              THEN NULLIF(
                UPPER(
                  REGEXP_REPLACE(
                    REGEXP_REPLACE("f"."customer_no", '\A[\x00-\x20]+|[\x00-\x20]+\z'),
                    '([ßŉǰΐΰևẖẗẘẙẚὐὒὔὖᾀᾁᾂᾃᾄᾅᾆᾇᾈᾉᾊᾋᾌᾍᾎᾏᾐᾑᾒᾓᾔᾕᾖᾗᾘᾙᾚᾛᾜᾝᾞᾟᾠᾡᾢᾣᾤᾥᾦᾧᾨᾩᾪᾫᾬᾭᾮᾯᾲᾳᾴᾶᾷᾼῂῃῄῆῇῌῒΐῖῗῢΰῤῦῧῲῳῴῶῷῼﬀﬁﬂﬃﬄﬅﬆﬓﬔﬕﬖﬗ])',
                    "_vf_groups" -> SPLIT_PART(
                      'SS ʼN J̌ Ϊ́ Ϋ́ ԵՒ H̱ T̈ W̊ Y̊ Aʾ Υ̓ Υ̓̀ Υ̓́ Υ̓͂ ἈΙ ἉΙ ἊΙ ἋΙ ἌΙ ἍΙ ἎΙ ἏΙ ἈΙ ἉΙ ἊΙ ἋΙ ἌΙ ἍΙ ἎΙ ἏΙ ἨΙ ἩΙ ἪΙ ἫΙ ἬΙ ἭΙ ἮΙ ἯΙ ἨΙ ἩΙ ἪΙ ἫΙ ἬΙ ἭΙ ἮΙ ἯΙ ὨΙ ὩΙ ὪΙ ὫΙ ὬΙ ὭΙ ὮΙ ὯΙ ὨΙ ὩΙ ὪΙ ὫΙ ὬΙ ὭΙ ὮΙ ὯΙ ᾺΙ ΑΙ ΆΙ Α͂ Α͂Ι ΑΙ ῊΙ ΗΙ ΉΙ Η͂ Η͂Ι ΗΙ Ϊ̀ Ϊ́ Ι͂ Ϊ͂ Ϋ̀ Ϋ́ Ρ̓ Υ͂ Ϋ͂ ῺΙ ΩΙ ΏΙ Ω͂ Ω͂Ι ΩΙ FF FI FL FFI FFL ST ST ՄՆ ՄԵ ՄԻ ՎՆ ՄԽ',
                      ' ',
                      STRPOS(
                        'ßŉǰΐΰևẖẗẘẙẚὐὒὔὖᾀᾁᾂᾃᾄᾅᾆᾇᾈᾉᾊᾋᾌᾍᾎᾏᾐᾑᾒᾓᾔᾕᾖᾗᾘᾙᾚᾛᾜᾝᾞᾟᾠᾡᾢᾣᾤᾥᾦᾧᾨᾩᾪᾫᾬᾭᾮᾯᾲᾳᾴᾶᾷᾼῂῃῄῆῇῌῒΐῖῗῢΰῤῦῧῲῳῴῶῷῼﬀﬁﬂﬃﬄﬅﬆﬓﬔﬕﬖﬗ',
                        ELEMENT_AT("_vf_groups", 1)
                      )
                    )
                  )
                ),
                ''
              )
              ELSE '^^'
            END
          )
        )
      )
    ) AS "_vf_hub_1",
    CASE
      WHEN CODEPOINT(CAST(CONCAT("f"."customer_no", CHR(0)) AS VARCHAR(1))) > 32
      THEN FALSE
      WHEN REGEXP_REPLACE("f"."customer_no", '\A[\x00-\x20]+|[\x00-\x20]+\z') <> ''
      THEN FALSE
      ELSE TRUE
    END AS "_vf_hub_1_keyless"
  FROM (
    SELECT
      "customer_no",
      "city",
      "country",
      "changed_at"
    FROM "main"."feed_addresses"
  ) AS "f"
  WHERE
    NOT EXISTS(
      SELECT
        1
      FROM (
        SELECT
          "p"."_vf_key_1",
          "c"."city",
          "c"."country",
          "c"."changed_at"
        FROM (
          SELECT
            "p"."customer_hk" AS "_vf_hash",
            "p"."customer_no" AS "_vf_key_1"
          FROM "main"."hub_customer" AS "p"
          WHERE
            NOT (
              "p"."customer_hk" IN (CAST('00000000000000000000000000000000' AS VARCHAR))
            )
        ) AS "p"
        JOIN (
          SELECT
            "s"."customer_hk" AS "_vf_hash",
            "s"."city",
            "s"."country",
            "s"."changed_at"
          FROM "vf main.sat_address" AS "s"
          WHERE
            NOT (
              "s"."load_date" IS NULL
            )
            AND NOT EXISTS(
              SELECT
                1
              FROM (
                SELECT
                  "customer_hk" AS "_vf_hash",
                  MAX("load_date") AS "_vf_at"
                FROM "vf main.sat_address" AS "sat_address"
                WHERE
                  "load_date" > (
                    SELECT
                      MIN("load_date")
                    FROM "vf main.sat_address" AS "sat_address"
                  )
                GROUP BY
                  "customer_hk"
              ) AS "n"
              WHERE
                "s"."customer_hk" = "n"."_vf_hash" AND "s"."load_date" < "n"."_vf_at"
            )
        ) AS "c"
          ON "p"."_vf_hash" = "c"."_vf_hash"
      ) AS "k"
      WHERE
        "f"."customer_no" = "k"."_vf_key_1"
        AND "f"."city" IS NOT DISTINCT FROM "k"."city"
        AND "f"."country" IS NOT DISTINCT FROM "k"."country"
        AND CAST("f"."changed_at" AS TIMESTAMP(6)) IS NOT DISTINCT FROM "k"."changed_at"
    )
) AS "f";

-- Only if this returns a row: SELECT 1 FROM "_vf_suspects" LIMIT 1
-- Scratch table "_vf_fetched"
SELECT
  "s"."customer_hk",
  "s"."load_date",
  "s"."city",
  "s"."country",
  "s"."changed_at",
  "s"."record_source"
FROM "vf main.sat_address" AS "s"
WHERE
  "s"."customer_hk" IN (
    SELECT
      "_vf_hash"
    FROM "_vf_suspects"
  );

-- Only if this returns a row: SELECT 1 FROM "_vf_suspects" LIMIT 1
-- Scratch table "_vf_batch"
SELECT
  *
FROM "_vf_suspects"
UNION ALL
SELECT
  *
FROM (
  SELECT
    "f".*,
    CASE
      WHEN "f"."_vf_hub_1" IS NULL OR "f"."_vf_hub_1_keyless"
      THEN CAST('00000000000000000000000000000000' AS VARCHAR)
      ELSE "f"."_vf_hub_1"
    END AS "_vf_hash",
    CAST('2025-02-28 23:00:00' AS TIMESTAMP(6)) AS "_vf_at"
  FROM (
    SELECT
      "f"."customer_no",
      "f"."city",
      "f"."country",
      "f"."changed_at",
      LOWER(
        TO_HEX(
          MD5(
            TO_UTF8(
              CASE
                WHEN REGEXP_LIKE("f"."customer_no", '\A[!-~]([ -~]*[!-~])?\z')
                THEN UPPER("f"."customer_no")
                WHEN "f"."customer_no" <> ''
                THEN NULLIF(
                  UPPER(
                    REGEXP_REPLACE(
                      REGEXP_REPLACE("f"."customer_no", '\A[\x00-\x20]+|[\x00-\x20]+\z'),
                      '([ßŉǰΐΰևẖẗẘẙẚὐὒὔὖᾀᾁᾂᾃᾄᾅᾆᾇᾈᾉᾊᾋᾌᾍᾎᾏᾐᾑᾒᾓᾔᾕᾖᾗᾘᾙᾚᾛᾜᾝᾞᾟᾠᾡᾢᾣᾤᾥᾦᾧᾨᾩᾪᾫᾬᾭᾮᾯᾲᾳᾴᾶᾷᾼῂῃῄῆῇῌῒΐῖῗῢΰῤῦῧῲῳῴῶῷῼﬀﬁﬂﬃﬄﬅﬆﬓﬔﬕﬖﬗ])',
                      "_vf_groups" -> SPLIT_PART(
                        'SS ʼN J̌ Ϊ́ Ϋ́ ԵՒ H̱ T̈ W̊ Y̊ Aʾ Υ̓ Υ̓̀ Υ̓́ Υ̓͂ ἈΙ ἉΙ ἊΙ ἋΙ ἌΙ ἍΙ ἎΙ ἏΙ ἈΙ ἉΙ ἊΙ ἋΙ ἌΙ ἍΙ ἎΙ ἏΙ ἨΙ ἩΙ ἪΙ ἫΙ ἬΙ ἭΙ ἮΙ ἯΙ ἨΙ ἩΙ ἪΙ ἫΙ ἬΙ ἭΙ ἮΙ ἯΙ ὨΙ ὩΙ ὪΙ ὫΙ ὬΙ ὭΙ ὮΙ ὯΙ ὨΙ ὩΙ ὪΙ ὫΙ ὬΙ ὭΙ ὮΙ ὯΙ ᾺΙ ΑΙ ΆΙ Α͂ Α͂Ι ΑΙ ῊΙ ΗΙ ΉΙ Η͂ Η͂Ι ΗΙ Ϊ̀ Ϊ́ Ι͂ Ϊ͂ Ϋ̀ Ϋ́ Ρ̓ Υ͂ Ϋ͂ ῺΙ ΩΙ ΏΙ Ω͂ Ω͂Ι ΩΙ FF FI FL FFI FFL ST ST ՄՆ ՄԵ ՄԻ ՎՆ ՄԽ',
                        ' ',
                        STRPOS(
                          'ßŉǰΐΰևẖẗẘẙẚὐὒὔὖᾀᾁᾂᾃᾄᾅᾆᾇᾈᾉᾊᾋᾌᾍᾎᾏᾐᾑᾒᾓᾔᾕᾖᾗᾘᾙᾚᾛᾜᾝᾞᾟᾠᾡᾢᾣᾤᾥᾦᾧᾨᾩᾪᾫᾬᾭᾮᾯᾲᾳᾴᾶᾷᾼῂῃῄῆῇῌῒΐῖῗῢΰῤῦῧῲῳῴῶῷῼﬀﬁﬂﬃﬄﬅﬆﬓﬔﬕﬖﬗ',
                          ELEMENT_AT("_vf_groups", 1)
                        )
                      )
                    )
                  ),
                  ''
                )
                ELSE '^^'
              END
            )
          )
        )
      ) AS "_vf_hub_1",
      CASE
        WHEN CODEPOINT(CAST(CONCAT("f"."customer_no", CHR(0)) AS VARCHAR(1))) > 32
        THEN FALSE
        WHEN REGEXP_REPLACE("f"."customer_no", '\A[\x00-\x20]+|[\x00-\x20]+\z') <> ''
        THEN FALSE
        ELSE TRUE
      END AS "_vf_hub_1_keyless"
    FROM (
      SELECT
        "customer_no",
        "city",
        "country",
        "changed_at"
      FROM "main"."feed_addresses"
    ) AS "f"
    WHERE
      EXISTS(
        SELECT
          1
        FROM (
          SELECT
            "p"."_vf_key_1",
            "c"."city",
            "c"."country",
            "c"."changed_at"
          FROM (
            SELECT
              "p"."customer_hk" AS "_vf_hash",
              "p"."customer_no" AS "_vf_key_1"
            FROM "main"."hub_customer" AS "p"
            WHERE
              NOT (
                "p"."customer_hk" IN (CAST('00000000000000000000000000000000' AS VARCHAR))
              )
          ) AS "p"
          JOIN (
            SELECT
              "s"."customer_hk" AS "_vf_hash",
              "s"."city",
              "s"."country",
              "s"."changed_at"
            FROM "_vf_fetched" AS "s"
            WHERE
              NOT (
                "s"."load_date" IS NULL
              )
              AND NOT EXISTS(
                SELECT
                  1
                FROM (
                  SELECT
                    "customer_hk" AS "_vf_hash",
                    MAX("load_date") AS "_vf_at"
                  FROM "_vf_fetched"
                  WHERE
                    "load_date" > (
                      SELECT
                        MIN("load_date")
                      FROM "_vf_fetched"
                    )
                  GROUP BY
                    "customer_hk"
                ) AS "n"
                WHERE
                  "s"."customer_hk" = "n"."_vf_hash" AND "s"."load_date" < "n"."_vf_at"
              )
          ) AS "c"
            ON "p"."_vf_hash" = "c"."_vf_hash"
        ) AS "k"
        WHERE
          "f"."customer_no" = "k"."_vf_key_1"
          AND "f"."city" IS NOT DISTINCT FROM "k"."city"
          AND "f"."country" IS NOT DISTINCT FROM "k"."country"
          AND CAST("f"."changed_at" AS TIMESTAMP(6)) IS NOT DISTINCT FROM "k"."changed_at"
      )
  ) AS "f"
) AS "f"
WHERE
  "_vf_hash" IN (
    SELECT
      "_vf_hash"
    FROM "_vf_suspects"
  );

-- Only if this returns a row: SELECT 1 FROM "_vf_batch" LIMIT 1
-- Scratch table "_vf_batch_unknown"
SELECT
  1 AS "_vf_one"
FROM "_vf_batch" AS "f"
WHERE
  NOT "f"."_vf_hub_1_keyless"
  AND CASE
    WHEN "f"."_vf_hub_1" IS NULL OR "f"."_vf_hub_1_keyless"
    THEN CAST('00000000000000000000000000000000' AS VARCHAR)
    ELSE "f"."_vf_hub_1"
  END = CAST('00000000000000000000000000000000' AS VARCHAR);

-- Only if this returns a row: SELECT 1 FROM "_vf_batch" LIMIT 1
-- Scratch table "_vf_crowded"
SELECT
  "f".*,
  MAX(CASE WHEN "_vf_tier" = 1 AND "_vf_differs" THEN 1 ELSE 0 END) OVER (PARTITION BY "f"."_vf_hash", "f"."_vf_at") AS "_vf_undecided"
FROM (
  SELECT
    "f".*,
    ROW_NUMBER() OVER (
      PARTITION BY "f"."_vf_hash", "f"."_vf_at"
      ORDER BY "f"."city" DESC, "f"."country" DESC, "f"."changed_at" DESC, "f"."customer_no" DESC
    ) AS "_vf_rank",
    1 AS "_vf_tier",
    "f"."city" IS DISTINCT FROM FIRST_VALUE("f"."city") OVER (
      PARTITION BY "f"."_vf_hash", "f"."_vf_at"
      ORDER BY "f"."city" DESC, "f"."country" DESC, "f"."changed_at" DESC, "f"."customer_no" DESC
    )
    OR "f"."country" IS DISTINCT FROM FIRST_VALUE("f"."country") OVER (
      PARTITION BY "f"."_vf_hash", "f"."_vf_at"
      ORDER BY "f"."city" DESC, "f"."country" DESC, "f"."changed_at" DESC, "f"."customer_no" DESC
    )
    OR "f"."changed_at" IS DISTINCT FROM FIRST_VALUE("f"."changed_at") OVER (
      PARTITION BY "f"."_vf_hash", "f"."_vf_at"
      ORDER BY "f"."city" DESC, "f"."country" DESC, "f"."changed_at" DESC, "f"."customer_no" DESC
    ) AS "_vf_differs"
  FROM "_vf_batch" AS "f"
  WHERE
    NOT "f"."_vf_hub_1_keyless"
    AND "f"."_vf_hash" IN (
      SELECT
        "_vf_mark"
      FROM (
        SELECT
          "f"."_vf_hash" AS "_vf_mark"
        FROM "_vf_batch" AS "f"
      ) AS "v"
      GROUP BY
        "_vf_mark"
      HAVING
        COUNT(*) > 1
    )
) AS "f";

-- Only if this returns a row: SELECT 1 FROM "_vf_crowded" LIMIT 1
-- Fails if it returns a row: feed 'addresses' has conflicting rows for one key, and nothing says which is newer
SELECT
  *
FROM (
  SELECT
    "f"."customer_no",
    "f"."city",
    "f"."country",
    "f"."changed_at"
  FROM "_vf_crowded" AS "f"
  WHERE
    "_vf_undecided" = 1 AND "_vf_tier" = 1
) AS "faults"
LIMIT 5;

-- Only if this returns a row: SELECT 1 FROM "_vf_crowded" LIMIT 1
-- Scratch table "_vf_crowded_losers_1"
SELECT
  1 AS "_vf_one"
FROM "_vf_crowded"
WHERE
  "_vf_differs" AND NOT FALSE;

-- Only if this returns a row: SELECT 1 FROM "_vf_batch" LIMIT 1
-- Scratch table "_vf_rejected"
SELECT
  CAST('NULL key' AS VARCHAR) AS "reason",
  JSON_FORMAT(
    CAST(
      MAP(
        ARRAY['customer_no', 'city', 'country', 'changed_at'],
        ARRAY[CAST("_vf_row"."customer_no" AS JSON), CAST("_vf_row"."city" AS JSON), CAST("_vf_row"."country" AS JSON), CAST(
          CASE
            WHEN STRPOS(CAST(CAST("_vf_row"."changed_at" AS TIMESTAMP(6)) AS VARCHAR), '.') > 0
            THEN RTRIM(RTRIM(CAST(CAST("_vf_row"."changed_at" AS TIMESTAMP(6)) AS VARCHAR), '0'), '.')
            ELSE CAST(CAST("_vf_row"."changed_at" AS TIMESTAMP(6)) AS VARCHAR)
          END AS JSON
        )]
      ) AS JSON
    )
  ) AS "content"
FROM (
  SELECT
    "f"."customer_no",
    "f"."city",
    "f"."country",
    "f"."changed_at"
  FROM "_vf_batch" AS "f"
  WHERE
    "f"."_vf_hub_1_keyless"
) AS "_vf_row"
UNION ALL
SELECT
  CAST('conflicting duplicate' AS VARCHAR) AS "reason",
  JSON_FORMAT(
    CAST(
      MAP(
        ARRAY['customer_no', 'city', 'country', 'changed_at'],
        ARRAY[CAST("_vf_row"."customer_no" AS JSON), CAST("_vf_row"."city" AS JSON), CAST("_vf_row"."country" AS JSON), CAST(
          CASE
            WHEN STRPOS(CAST(CAST("_vf_row"."changed_at" AS TIMESTAMP(6)) AS VARCHAR), '.') > 0
            THEN RTRIM(RTRIM(CAST(CAST("_vf_row"."changed_at" AS TIMESTAMP(6)) AS VARCHAR), '0'), '.')
            ELSE CAST(CAST("_vf_row"."changed_at" AS TIMESTAMP(6)) AS VARCHAR)
          END AS JSON
        )]
      ) AS JSON
    )
  ) AS "content"
FROM (
  SELECT
    "f"."customer_no",
    "f"."city",
    "f"."country",
    "f"."changed_at"
  FROM "_vf_crowded" AS "f"
  WHERE
    FALSE OR (
      "_vf_differs" AND NOT FALSE
    )
) AS "_vf_row";

-- Only if this returns a row: SELECT 1 FROM "_vf_rejected" LIMIT 1
-- Rows to add in main.vaultflow_rejects, which is written at the end
SELECT
  CAST("s"."table_name" AS VARCHAR) AS "_vf_new_0",
  CAST("s"."reason" AS VARCHAR) AS "_vf_new_1",
  CAST("s"."content" AS VARCHAR) AS "_vf_new_2",
  CAST("s"."content_hash" AS VARCHAR) AS "_vf_new_3",
  CAST("s"."load_date" AS TIMESTAMP(6)) AS "_vf_new_4"
FROM (
  SELECT DISTINCT
    'sat_address' AS "table_name",
    "r"."reason",
    "r"."content",
    LOWER(TO_HEX(MD5(TO_UTF8("r"."content")))) AS "content_hash",
    CAST('2025-02-28 23:00:00' AS TIMESTAMP(6)) AS "load_date"
  FROM "_vf_rejected" AS "r"
  WHERE
    NOT EXISTS(
      SELECT
        1
      FROM "vf main.vaultflow_rejects" AS "kept"
      WHERE
        "kept"."table_name" = 'sat_address'
        AND "kept"."reason" = "r"."reason"
        AND "kept"."content_hash" = LOWER(TO_HEX(MD5(TO_UTF8("r"."content"))))
    )
) AS "s";

-- Only if this returns a row: SELECT 1 FROM "_vf_batch" LIMIT 1
-- Scratch table "_vf_changes"
SELECT
  *
FROM (
  SELECT
    "e".*,
    MAX(CASE WHEN "_vf_incoming" THEN NULL ELSE "_vf_at" END) OVER (PARTITION BY "_vf_hash") AS "_vf_newest",
    LAG("_vf_at") OVER (
      PARTITION BY "_vf_hash"
      ORDER BY "_vf_at", "_vf_incoming", "city", "country", "changed_at"
    ) AS "_vf_previous",
    LAG("_vf_ended") OVER (
      PARTITION BY "_vf_hash"
      ORDER BY "_vf_at", "_vf_incoming", "city", "country", "changed_at"
    ) AS "_vf_after_end",
    "city" IS DISTINCT FROM LAG("city") OVER (
      PARTITION BY "_vf_hash"
      ORDER BY "_vf_at", "_vf_incoming", "city", "country", "changed_at"
    )
    OR "country" IS DISTINCT FROM LAG("country") OVER (
      PARTITION BY "_vf_hash"
      ORDER BY "_vf_at", "_vf_incoming", "city", "country", "changed_at"
    )
    OR "changed_at" IS DISTINCT FROM LAG("changed_at") OVER (
      PARTITION BY "_vf_hash"
      ORDER BY "_vf_at", "_vf_incoming", "city", "country", "changed_at"
    ) AS "_vf_differs"
  FROM (
    SELECT
      "customer_hk" AS "_vf_hash",
      "load_date" AS "_vf_at",
      "city",
      "country",
      "changed_at",
      "record_source",
      FALSE AS "_vf_incoming",
      FALSE AS "_vf_ended"
    FROM "_vf_fetched"
    UNION ALL
    SELECT
      "i".*,
      TRUE AS "_vf_incoming",
      FALSE AS "_vf_ended"
    FROM (
      SELECT
        "f"."_vf_hash",
        "f"."_vf_at",
        "f"."city",
        "f"."country",
        CAST("f"."changed_at" AS TIMESTAMP(6)) AS "changed_at",
        CAST('shop.addresses' AS VARCHAR) AS "record_source"
      FROM (
        SELECT
          "f"."customer_no",
          "f"."city",
          "f"."country",
          "f"."changed_at",
          "f"."_vf_hash",
          "f"."_vf_at"
        FROM "_vf_batch" AS "f"
        WHERE
          NOT "f"."_vf_hub_1_keyless"
          AND NOT EXISTS(
            SELECT
              1
            FROM "_vf_crowded" AS "c"
            WHERE
              "c"."_vf_hash" = "f"."_vf_hash"
          )
        UNION ALL
        SELECT
          "f"."customer_no",
          "f"."city",
          "f"."country",
          "f"."changed_at",
          "f"."_vf_hash",
          "f"."_vf_at"
        FROM "_vf_crowded" AS "f"
        WHERE
          "_vf_rank" = 1 AND NOT FALSE
      ) AS "f"
    ) AS "i"
  ) AS "e"
) AS "e"
WHERE
  "_vf_incoming"
  AND (
    "_vf_previous" IS NULL
    OR "_vf_differs"
    OR (
      "_vf_after_end" AND "_vf_previous" = "_vf_newest"
    )
  );

-- Only if this returns a row: SELECT 1 FROM "_vf_changes" LIMIT 1
-- Fails if it returns a row: changed rows are late: they are dated at or before their key's current row
SELECT
  *
FROM (
  SELECT
    "c"."_vf_hash" AS "customer_hk",
    "c"."_vf_at" AS "dated",
    "c"."_vf_newest" AS "stored up to"
  FROM "_vf_changes" AS "c"
  WHERE
    "c"."_vf_at" <= "c"."_vf_newest"
    AND NOT EXISTS(
      SELECT
        1
      FROM "_vf_fetched" AS "s"
      WHERE
        "s"."customer_hk" = "c"."_vf_hash"
        AND "s"."load_date" = "c"."_vf_newest"
        AND "s"."city" IS NOT DISTINCT FROM "c"."city"
        AND "s"."country" IS NOT DISTINCT FROM "c"."country"
        AND "s"."changed_at" IS NOT DISTINCT FROM "c"."changed_at"
    )
) AS "faults"
LIMIT 5;

-- Only if this returns a row: SELECT 1 FROM "_vf_changes" LIMIT 1
-- Rows to add in main.sat_address, which is written at the end
SELECT
  CAST("s"."customer_hk" AS VARCHAR) AS "_vf_new_0",
  CAST("s"."city" AS VARCHAR) AS "_vf_new_1",
  CAST("s"."country" AS VARCHAR) AS "_vf_new_2",
  CAST("s"."changed_at" AS TIMESTAMP(6)) AS "_vf_new_3",
  CAST("s"."record_source" AS VARCHAR) AS "_vf_new_4",
  CAST("s"."load_date" AS TIMESTAMP(6)) AS "_vf_new_5"
FROM (
  SELECT
    "c"."_vf_hash" AS "customer_hk",
    "c"."_vf_at" AS "load_date",
    "c"."city",
    "c"."country",
    "c"."changed_at",
    "c"."record_source"
  FROM (
    SELECT
      *
    FROM "_vf_changes"
    WHERE
      "_vf_newest" IS NULL OR "_vf_at" > "_vf_newest"
  ) AS "c"
) AS "s";

-- Rows read
SELECT
  (
    SELECT
      COUNT(*)
    FROM (
      SELECT
        "customer_no",
        "city",
        "country",
        "changed_at"
      FROM "main"."feed_addresses"
    ) AS "f"
  );

COMMIT;

-- satellite sat_order, declared at shop/models/shop.hdv:221

BEGIN;

-- Scratch table "_vf_suspects"
SELECT
  "f".*,
  CASE
    WHEN "f"."_vf_hub_1" IS NULL OR "f"."_vf_hub_1_keyless"
    THEN CAST('00000000000000000000000000000000' AS VARCHAR)
    ELSE "f"."_vf_hub_1"
  END AS "_vf_hash",
  CAST('2025-02-28 23:00:00' AS TIMESTAMP(6)) AS "_vf_at"
FROM (
  SELECT
    "f"."order_no",
    "f"."ordered_at",
    "f"."status",
    LOWER(
      TO_HEX(
        MD5(
          TO_UTF8(
            CASE
              WHEN REGEXP_LIKE("f"."order_no", '\A[!-~]([ -~]*[!-~])?\z')
              THEN UPPER("f"."order_no")
              WHEN "f"."order_no" <> ''
              THEN NULLIF(
                UPPER(
                  REGEXP_REPLACE(
                    REGEXP_REPLACE("f"."order_no", '\A[\x00-\x20]+|[\x00-\x20]+\z'),
                    '([ßŉǰΐΰևẖẗẘẙẚὐὒὔὖᾀᾁᾂᾃᾄᾅᾆᾇᾈᾉᾊᾋᾌᾍᾎᾏᾐᾑᾒᾓᾔᾕᾖᾗᾘᾙᾚᾛᾜᾝᾞᾟᾠᾡᾢᾣᾤᾥᾦᾧᾨᾩᾪᾫᾬᾭᾮᾯᾲᾳᾴᾶᾷᾼῂῃῄῆῇῌῒΐῖῗῢΰῤῦῧῲῳῴῶῷῼﬀﬁﬂﬃﬄﬅﬆﬓﬔﬕﬖﬗ])',
                    "_vf_groups" -> SPLIT_PART(
                      'SS ʼN J̌ Ϊ́ Ϋ́ ԵՒ H̱ T̈ W̊ Y̊ Aʾ Υ̓ Υ̓̀ Υ̓́ Υ̓͂ ἈΙ ἉΙ ἊΙ ἋΙ ἌΙ ἍΙ ἎΙ ἏΙ ἈΙ ἉΙ ἊΙ ἋΙ ἌΙ ἍΙ ἎΙ ἏΙ ἨΙ ἩΙ ἪΙ ἫΙ ἬΙ ἭΙ ἮΙ ἯΙ ἨΙ ἩΙ ἪΙ ἫΙ ἬΙ ἭΙ ἮΙ ἯΙ ὨΙ ὩΙ ὪΙ ὫΙ ὬΙ ὭΙ ὮΙ ὯΙ ὨΙ ὩΙ ὪΙ ὫΙ ὬΙ ὭΙ ὮΙ ὯΙ ᾺΙ ΑΙ ΆΙ Α͂ Α͂Ι ΑΙ ῊΙ ΗΙ ΉΙ Η͂ Η͂Ι ΗΙ Ϊ̀ Ϊ́ Ι͂ Ϊ͂ Ϋ̀ Ϋ́ Ρ̓ Υ͂ Ϋ͂ ῺΙ ΩΙ ΏΙ Ω͂ Ω͂Ι ΩΙ FF FI FL FFI FFL ST ST ՄՆ ՄԵ ՄԻ ՎՆ ՄԽ',
                      ' ',
                      STRPOS(
                        'ßŉǰΐΰևẖẗẘẙẚὐὒὔὖᾀᾁᾂᾃᾄᾅᾆᾇᾈᾉᾊᾋᾌᾍᾎᾏᾐᾑᾒᾓᾔᾕᾖᾗᾘᾙᾚᾛᾜᾝᾞᾟᾠᾡᾢᾣᾤᾥᾦᾧᾨᾩᾪᾫᾬᾭᾮᾯᾲᾳᾴᾶᾷᾼῂῃῄῆῇῌῒΐῖῗῢΰῤῦῧῲῳῴῶῷῼﬀﬁﬂﬃﬄﬅﬆﬓﬔﬕﬖﬗ',
                        ELEMENT_AT("_vf_groups", 1)
                      )
                    )
                  )
                ),
                ''
              )
              ELSE '^^'
            END
          )
        )
      )
    ) AS "_vf_hub_1",
    CASE
      WHEN CODEPOINT(CAST(CONCAT("f"."order_no", CHR(0)) AS VARCHAR(1))) > 32
      THEN FALSE
      WHEN REGEXP_REPLACE("f"."order_no", '\A[\x00-\x20]+|[\x00-\x20]+\z') <> ''
      THEN FALSE
      ELSE TRUE
    END AS "_vf_hub_1_keyless"
  FROM (
    SELECT
      "order_no",
      "customer_no",
      "ordered_at",
      "status"
    FROM "main"."feed_orders"
  ) AS "f"
  WHERE
    NOT EXISTS(
      SELECT
        1
      FROM (
        SELECT
          "p"."_vf_key_1",
          "c"."ordered_at",
          "c"."status"
        FROM (
          SELECT
            "p"."order_hk" AS "_vf_hash",
            "p"."order_no" AS "_vf_key_1"
          FROM "main"."hub_order" AS "p"
          WHERE
            NOT (
              "p"."order_hk" IN (CAST('00000000000000000000000000000000' AS VARCHAR))
            )
        ) AS "p"
        JOIN (
          SELECT
            "s"."order_hk" AS "_vf_hash",
            "s"."ordered_at",
            "s"."status"
          FROM "vf main.sat_order" AS "s"
          WHERE
            NOT (
              "s"."load_date" IS NULL
            )
            AND NOT EXISTS(
              SELECT
                1
              FROM (
                SELECT
                  "order_hk" AS "_vf_hash",
                  MAX("load_date") AS "_vf_at"
                FROM "vf main.sat_order" AS "sat_order"
                WHERE
                  "load_date" > (
                    SELECT
                      MIN("load_date")
                    FROM "vf main.sat_order" AS "sat_order"
                  )
                GROUP BY
                  "order_hk"
              ) AS "n"
              WHERE
                "s"."order_hk" = "n"."_vf_hash" AND "s"."load_date" < "n"."_vf_at"
            )
        ) AS "c"
          ON "p"."_vf_hash" = "c"."_vf_hash"
      ) AS "k"
      WHERE
        "f"."order_no" = "k"."_vf_key_1"
        AND CAST("f"."ordered_at" AS TIMESTAMP(6)) IS NOT DISTINCT FROM "k"."ordered_at"
        AND "f"."status" IS NOT DISTINCT FROM "k"."status"
    )
) AS "f";

-- Only if this returns a row: SELECT 1 FROM "_vf_suspects" LIMIT 1
-- Scratch table "_vf_fetched"
SELECT
  "s"."order_hk",
  "s"."load_date",
  "s"."ordered_at",
  "s"."status",
  "s"."record_source"
FROM "vf main.sat_order" AS "s"
WHERE
  "s"."order_hk" IN (
    SELECT
      "_vf_hash"
    FROM "_vf_suspects"
  );

-- Only if this returns a row: SELECT 1 FROM "_vf_suspects" LIMIT 1
-- Scratch table "_vf_batch"
SELECT
  *
FROM "_vf_suspects"
UNION ALL
SELECT
  *
FROM (
  SELECT
    "f".*,
    CASE
      WHEN "f"."_vf_hub_1" IS NULL OR "f"."_vf_hub_1_keyless"
      THEN CAST('00000000000000000000000000000000' AS VARCHAR)
      ELSE "f"."_vf_hub_1"
    END AS "_vf_hash",
    CAST('2025-02-28 23:00:00' AS TIMESTAMP(6)) AS "_vf_at"
  FROM (
    SELECT
      "f"."order_no",
      "f"."ordered_at",
      "f"."status",
      LOWER(
        TO_HEX(
          MD5(
            TO_UTF8(
              CASE
                WHEN REGEXP_LIKE("f"."order_no", '\A[!-~]([ -~]*[!-~])?\z')
                THEN UPPER("f"."order_no")
                WHEN "f"."order_no" <> ''
                THEN NULLIF(
                  UPPER(
                    REGEXP_REPLACE(
                      REGEXP_REPLACE("f"."order_no", '\A[\x00-\x20]+|[\x00-\x20]+\z'),
                      '([ßŉǰΐΰևẖẗẘẙẚὐὒὔὖᾀᾁᾂᾃᾄᾅᾆᾇᾈᾉᾊᾋᾌᾍᾎᾏᾐᾑᾒᾓᾔᾕᾖᾗᾘᾙᾚᾛᾜᾝᾞᾟᾠᾡᾢᾣᾤᾥᾦᾧᾨᾩᾪᾫᾬᾭᾮᾯᾲᾳᾴᾶᾷᾼῂῃῄῆῇῌῒΐῖῗῢΰῤῦῧῲῳῴῶῷῼﬀﬁﬂﬃﬄﬅﬆﬓﬔﬕﬖﬗ])',
                      "_vf_groups" -> SPLIT_PART(
                        'SS ʼN J̌ Ϊ́ Ϋ́ ԵՒ H̱ T̈ W̊ Y̊ Aʾ Υ̓ Υ̓̀ Υ̓́ Υ̓͂ ἈΙ ἉΙ ἊΙ ἋΙ ἌΙ ἍΙ ἎΙ ἏΙ ἈΙ ἉΙ ἊΙ ἋΙ ἌΙ ἍΙ ἎΙ ἏΙ ἨΙ ἩΙ ἪΙ ἫΙ ἬΙ ἭΙ ἮΙ ἯΙ ἨΙ ἩΙ ἪΙ ἫΙ ἬΙ ἭΙ ἮΙ ἯΙ ὨΙ ὩΙ ὪΙ ὫΙ ὬΙ ὭΙ ὮΙ ὯΙ ὨΙ ὩΙ ὪΙ ὫΙ ὬΙ ὭΙ ὮΙ ὯΙ ᾺΙ ΑΙ ΆΙ Α͂ Α͂Ι ΑΙ ῊΙ ΗΙ ΉΙ Η͂ Η͂Ι ΗΙ Ϊ̀ Ϊ́ Ι͂ Ϊ͂ Ϋ̀ Ϋ́ Ρ̓ Υ͂ Ϋ͂ ῺΙ ΩΙ ΏΙ Ω͂ Ω͂Ι ΩΙ FF FI FL FFI FFL ST ST ՄՆ ՄԵ ՄԻ ՎՆ ՄԽ',
                        ' ',
                        STRPOS(
                          'ßŉǰΐΰևẖẗẘẙẚὐὒὔὖᾀᾁᾂᾃᾄᾅᾆᾇᾈᾉᾊᾋᾌᾍᾎᾏᾐᾑᾒᾓᾔᾕᾖᾗᾘᾙᾚᾛᾜᾝᾞᾟᾠᾡᾢᾣᾤᾥᾦᾧᾨᾩᾪᾫᾬᾭᾮᾯᾲᾳᾴᾶᾷᾼῂῃῄῆῇῌῒΐῖῗῢΰῤῦῧῲῳῴῶῷῼﬀﬁﬂﬃﬄﬅﬆﬓﬔﬕﬖﬗ',
                          ELEMENT_AT("_vf_groups", 1)
                        )
                      )
                    )
                  ),
                  ''
                )
                ELSE '^^'
              END
            )
          )
        )
      ) AS "_vf_hub_1",
      CASE
        WHEN CODEPOINT(CAST(CONCAT("f"."order_no", CHR(0)) AS VARCHAR(1))) > 32
        THEN FALSE
        WHEN REGEXP_REPLACE("f"."order_no", '\A[\x00-\x20]+|[\x00-\x20]+\z') <> ''
        THEN FALSE
        ELSE TRUE
      END AS "_vf_hub_1_keyless"
    FROM (
      SELECT
        "order_no",
        "customer_no",
        "ordered_at",
        "status"
      FROM "main"."feed_orders"
    ) AS "f"
    WHERE
      EXISTS(
        SELECT
          1
        FROM (
          SELECT
            "p"."_vf_key_1",
            "c"."ordered_at",
            "c"."status"
          FROM (
            SELECT
              "p"."order_hk" AS "_vf_hash",
              "p"."order_no" AS "_vf_key_1"
            FROM "main"."hub_order" AS "p"
            WHERE
              NOT (
                "p"."order_hk" IN (CAST('00000000000000000000000000000000' AS VARCHAR))
              )
          ) AS "p"
          JOIN (
            SELECT
              "s"."order_hk" AS "_vf_hash",
              "s"."ordered_at",
              "s"."status"
            FROM "_vf_fetched" AS "s"
            WHERE
              NOT (
                "s"."load_date" IS NULL
              )
              AND NOT EXISTS(
                SELECT
                  1
                FROM (
                  SELECT
                    "order_hk" AS "_vf_hash",
                    MAX("load_date") AS "_vf_at"
                  FROM "_vf_fetched"
                  WHERE
                    "load_date" > (
                      SELECT
                        MIN("load_date")
                      FROM "_vf_fetched"
                    )
                  GROUP BY
                    "order_hk"
                ) AS "n"
                WHERE
                  "s"."order_hk" = "n"."_vf_hash" AND "s"."load_date" < "n"."_vf_at"
              )
          ) AS "c"
            ON "p"."_vf_hash" = "c"."_vf_hash"
        ) AS "k"
        WHERE
          "f"."order_no" = "k"."_vf_key_1"
          AND CAST("f"."ordered_at" AS TIMESTAMP(6)) IS NOT DISTINCT FROM "k"."ordered_at"
          AND "f"."status" IS NOT DISTINCT FROM "k"."status"
      )
  ) AS "f"
) AS "f"
WHERE
  "_vf_hash" IN (
    SELECT
      "_vf_hash"
    FROM "_vf_suspects"
  );

-- Only if this returns a row: SELECT 1 FROM "_vf_batch" LIMIT 1
-- Scratch table "_vf_batch_unknown"
SELECT
  1 AS "_vf_one"
FROM "_vf_batch" AS "f"
WHERE
  NOT "f"."_vf_hub_1_keyless"
  AND CASE
    WHEN "f"."_vf_hub_1" IS NULL OR "f"."_vf_hub_1_keyless"
    THEN CAST('00000000000000000000000000000000' AS VARCHAR)
    ELSE "f"."_vf_hub_1"
  END = CAST('00000000000000000000000000000000' AS VARCHAR);

-- Only if this returns a row: SELECT 1 FROM "_vf_batch" LIMIT 1
-- Scratch table "_vf_crowded"
SELECT
  "f".*,
  MAX(CASE WHEN "_vf_tier" = 1 AND "_vf_differs" THEN 1 ELSE 0 END) OVER (PARTITION BY "f"."_vf_hash", "f"."_vf_at") AS "_vf_undecided"
FROM (
  SELECT
    "f".*,
    ROW_NUMBER() OVER (
      PARTITION BY "f"."_vf_hash", "f"."_vf_at"
      ORDER BY "f"."ordered_at" DESC, "f"."status" DESC, "f"."order_no" DESC
    ) AS "_vf_rank",
    1 AS "_vf_tier",
    "f"."ordered_at" IS DISTINCT FROM FIRST_VALUE("f"."ordered_at") OVER (
      PARTITION BY "f"."_vf_hash", "f"."_vf_at"
      ORDER BY "f"."ordered_at" DESC, "f"."status" DESC, "f"."order_no" DESC
    )
    OR "f"."status" IS DISTINCT FROM FIRST_VALUE("f"."status") OVER (
      PARTITION BY "f"."_vf_hash", "f"."_vf_at"
      ORDER BY "f"."ordered_at" DESC, "f"."status" DESC, "f"."order_no" DESC
    ) AS "_vf_differs"
  FROM "_vf_batch" AS "f"
  WHERE
    NOT "f"."_vf_hub_1_keyless"
    AND "f"."_vf_hash" IN (
      SELECT
        "_vf_mark"
      FROM (
        SELECT
          "f"."_vf_hash" AS "_vf_mark"
        FROM "_vf_batch" AS "f"
      ) AS "v"
      GROUP BY
        "_vf_mark"
      HAVING
        COUNT(*) > 1
    )
) AS "f";

-- Only if this returns a row: SELECT 1 FROM "_vf_crowded" LIMIT 1
-- Fails if it returns a row: feed 'orders' has conflicting rows for one key, and nothing says which is newer
SELECT
  *
FROM (
  SELECT
    "f"."order_no",
    "f"."ordered_at",
    "f"."status"
  FROM "_vf_crowded" AS "f"
  WHERE
    "_vf_undecided" = 1 AND "_vf_tier" = 1
) AS "faults"
LIMIT 5;

-- Only if this returns a row: SELECT 1 FROM "_vf_crowded" LIMIT 1
-- Scratch table "_vf_crowded_losers_1"
SELECT
  1 AS "_vf_one"
FROM "_vf_crowded"
WHERE
  "_vf_differs" AND NOT FALSE;

-- Only if this returns a row: SELECT 1 FROM "_vf_batch" LIMIT 1
-- Scratch table "_vf_rejected"
SELECT
  CAST('NULL key' AS VARCHAR) AS "reason",
  JSON_FORMAT(
    CAST(
      MAP(
        ARRAY['order_no', 'ordered_at', 'status'],
        ARRAY[CAST("_vf_row"."order_no" AS JSON), CAST(
          CASE
            WHEN STRPOS(CAST(CAST("_vf_row"."ordered_at" AS TIMESTAMP(6)) AS VARCHAR), '.') > 0
            THEN RTRIM(RTRIM(CAST(CAST("_vf_row"."ordered_at" AS TIMESTAMP(6)) AS VARCHAR), '0'), '.')
            ELSE CAST(CAST("_vf_row"."ordered_at" AS TIMESTAMP(6)) AS VARCHAR)
          END AS JSON
        ), CAST("_vf_row"."status" AS JSON)]
      ) AS JSON
    )
  ) AS "content"
FROM (
  SELECT
    "f"."order_no",
    "f"."ordered_at",
    "f"."status"
  FROM "_vf_batch" AS "f"
  WHERE
    "f"."_vf_hub_1_keyless"
) AS "_vf_row"
UNION ALL
SELECT
  CAST('conflicting duplicate' AS VARCHAR) AS "reason",
  JSON_FORMAT(
    CAST(
      MAP(
        ARRAY['order_no', 'ordered_at', 'status'],
        ARRAY[CAST("_vf_row"."order_no" AS JSON), CAST(
          CASE
            WHEN STRPOS(CAST(CAST("_vf_row"."ordered_at" AS TIMESTAMP(6)) AS VARCHAR), '.') > 0
            THEN RTRIM(RTRIM(CAST(CAST("_vf_row"."ordered_at" AS TIMESTAMP(6)) AS VARCHAR), '0'), '.')
            ELSE CAST(CAST("_vf_row"."ordered_at" AS TIMESTAMP(6)) AS VARCHAR)
          END AS JSON
        ), CAST("_vf_row"."status" AS JSON)]
      ) AS JSON
    )
  ) AS "content"
FROM (
  SELECT
    "f"."order_no",
    "f"."ordered_at",
    "f"."status"
  FROM "_vf_crowded" AS "f"
  WHERE
    FALSE OR (
      "_vf_differs" AND NOT FALSE
    )
) AS "_vf_row";

-- Only if this returns a row: SELECT 1 FROM "_vf_rejected" LIMIT 1
-- Rows to add in main.vaultflow_rejects, which is written at the end
SELECT
  CAST("s"."table_name" AS VARCHAR) AS "_vf_new_0",
  CAST("s"."reason" AS VARCHAR) AS "_vf_new_1",
  CAST("s"."content" AS VARCHAR) AS "_vf_new_2",
  CAST("s"."content_hash" AS VARCHAR) AS "_vf_new_3",
  CAST("s"."load_date" AS TIMESTAMP(6)) AS "_vf_new_4"
FROM (
  SELECT DISTINCT
    'sat_order' AS "table_name",
    "r"."reason",
    "r"."content",
    LOWER(TO_HEX(MD5(TO_UTF8("r"."content")))) AS "content_hash",
    CAST('2025-02-28 23:00:00' AS TIMESTAMP(6)) AS "load_date"
  FROM "_vf_rejected" AS "r"
  WHERE
    NOT EXISTS(
      SELECT
        1
      FROM "vf main.vaultflow_rejects" AS "kept"
      WHERE
        "kept"."table_name" = 'sat_order'
        AND "kept"."reason" = "r"."reason"
        AND "kept"."content_hash" = LOWER(TO_HEX(MD5(TO_UTF8("r"."content"))))
    )
) AS "s";

-- Only if this returns a row: SELECT 1 FROM "_vf_batch" LIMIT 1
-- Scratch table "_vf_changes"
SELECT
  *
FROM (
  SELECT
    "e".*,
    MAX(CASE WHEN "_vf_incoming" THEN NULL ELSE "_vf_at" END) OVER (PARTITION BY "_vf_hash") AS "_vf_newest",
    LAG("_vf_at") OVER (PARTITION BY "_vf_hash" ORDER BY "_vf_at", "_vf_incoming", "ordered_at", "status") AS "_vf_previous",
    LAG("_vf_ended") OVER (PARTITION BY "_vf_hash" ORDER BY "_vf_at", "_vf_incoming", "ordered_at", "status") AS "_vf_after_end",
    "ordered_at" IS DISTINCT FROM LAG("ordered_at") OVER (PARTITION BY "_vf_hash" ORDER BY "_vf_at", "_vf_incoming", "ordered_at", "status")
    OR "status" IS DISTINCT FROM LAG("status") OVER (PARTITION BY "_vf_hash" ORDER BY "_vf_at", "_vf_incoming", "ordered_at", "status") AS "_vf_differs"
  FROM (
    SELECT
      "order_hk" AS "_vf_hash",
      "load_date" AS "_vf_at",
      "ordered_at",
      "status",
      "record_source",
      FALSE AS "_vf_incoming",
      FALSE AS "_vf_ended"
    FROM "_vf_fetched"
    UNION ALL
    SELECT
      "i".*,
      TRUE AS "_vf_incoming",
      FALSE AS "_vf_ended"
    FROM (
      SELECT
        "f"."_vf_hash",
        "f"."_vf_at",
        CAST("f"."ordered_at" AS TIMESTAMP(6)) AS "ordered_at",
        "f"."status",
        CAST('shop.orders' AS VARCHAR) AS "record_source"
      FROM (
        SELECT
          "f"."order_no",
          "f"."ordered_at",
          "f"."status",
          "f"."_vf_hash",
          "f"."_vf_at"
        FROM "_vf_batch" AS "f"
        WHERE
          NOT "f"."_vf_hub_1_keyless"
          AND NOT EXISTS(
            SELECT
              1
            FROM "_vf_crowded" AS "c"
            WHERE
              "c"."_vf_hash" = "f"."_vf_hash"
          )
        UNION ALL
        SELECT
          "f"."order_no",
          "f"."ordered_at",
          "f"."status",
          "f"."_vf_hash",
          "f"."_vf_at"
        FROM "_vf_crowded" AS "f"
        WHERE
          "_vf_rank" = 1 AND NOT FALSE
      ) AS "f"
    ) AS "i"
  ) AS "e"
) AS "e"
WHERE
  "_vf_incoming"
  AND (
    "_vf_previous" IS NULL
    OR "_vf_differs"
    OR (
      "_vf_after_end" AND "_vf_previous" = "_vf_newest"
    )
  );

-- Only if this returns a row: SELECT 1 FROM "_vf_changes" LIMIT 1
-- Fails if it returns a row: changed rows are late: they are dated at or before their key's current row
SELECT
  *
FROM (
  SELECT
    "c"."_vf_hash" AS "order_hk",
    "c"."_vf_at" AS "dated",
    "c"."_vf_newest" AS "stored up to"
  FROM "_vf_changes" AS "c"
  WHERE
    "c"."_vf_at" <= "c"."_vf_newest"
    AND NOT EXISTS(
      SELECT
        1
      FROM "_vf_fetched" AS "s"
      WHERE
        "s"."order_hk" = "c"."_vf_hash"
        AND "s"."load_date" = "c"."_vf_newest"
        AND "s"."ordered_at" IS NOT DISTINCT FROM "c"."ordered_at"
        AND "s"."status" IS NOT DISTINCT FROM "c"."status"
    )
) AS "faults"
LIMIT 5;

-- Only if this returns a row: SELECT 1 FROM "_vf_changes" LIMIT 1
-- Rows to add in main.sat_order, which is written at the end
SELECT
  CAST("s"."order_hk" AS VARCHAR) AS "_vf_new_0",
  CAST("s"."ordered_at" AS TIMESTAMP(6)) AS "_vf_new_1",
  CAST("s"."status" AS VARCHAR) AS "_vf_new_2",
  CAST("s"."record_source" AS VARCHAR) AS "_vf_new_3",
  CAST("s"."load_date" AS TIMESTAMP(6)) AS "_vf_new_4"
FROM (
  SELECT
    "c"."_vf_hash" AS "order_hk",
    "c"."_vf_at" AS "load_date",
    "c"."ordered_at",
    "c"."status",
    "c"."record_source"
  FROM (
    SELECT
      *
    FROM "_vf_changes"
    WHERE
      "_vf_newest" IS NULL OR "_vf_at" > "_vf_newest"
  ) AS "c"
) AS "s";

-- Rows read
SELECT
  (
    SELECT
      COUNT(*)
    FROM (
      SELECT
        "order_no",
        "customer_no",
        "ordered_at",
        "status"
      FROM "main"."feed_orders"
    ) AS "f"
  );

COMMIT;

-- satellite sat_order_line, declared at shop/models/shop.hdv:241

BEGIN;

-- Scratch table "_vf_suspects"
SELECT
  "f".*,
  CASE
    WHEN "f"."_vf_link" IS NULL OR "f"."_vf_link_keyless"
    THEN CAST('00000000000000000000000000000000' AS VARCHAR)
    ELSE "f"."_vf_link"
  END AS "_vf_hash",
  CAST('2025-02-28 23:00:00' AS TIMESTAMP(6)) AS "_vf_at"
FROM (
  SELECT
    "f".*,
    FALSE AS "_vf_link_keyless"
  FROM (
    SELECT
      "f".*,
      LOWER(
        TO_HEX(
          MD5(
            TO_UTF8(
              NULLIF(
                CONCAT_WS(
                  '||',
                  COALESCE(UPPER("f"."_vf_hub_1"), '^^'),
                  COALESCE(UPPER("f"."_vf_hub_2"), '^^'),
                  COALESCE(CAST("f"."line_no" AS VARCHAR), '^^')
                ),
                ''
              )
            )
          )
        )
      ) AS "_vf_link"
    FROM (
      SELECT
        "f"."order_no",
        "f"."product_code",
        "f"."line_no",
        "f"."quantity",
        "f"."unit_price",
        LOWER(
          TO_HEX(
            MD5(
              TO_UTF8(
                CASE
                  WHEN REGEXP_LIKE("f"."order_no", '\A[!-~]([ -~]*[!-~])?\z')
                  THEN UPPER("f"."order_no")
                  WHEN "f"."order_no" <> ''
                  THEN NULLIF(
                    UPPER(
                      REGEXP_REPLACE(
                        REGEXP_REPLACE("f"."order_no", '\A[\x00-\x20]+|[\x00-\x20]+\z'),
                        '([ßŉǰΐΰևẖẗẘẙẚὐὒὔὖᾀᾁᾂᾃᾄᾅᾆᾇᾈᾉᾊᾋᾌᾍᾎᾏᾐᾑᾒᾓᾔᾕᾖᾗᾘᾙᾚᾛᾜᾝᾞᾟᾠᾡᾢᾣᾤᾥᾦᾧᾨᾩᾪᾫᾬᾭᾮᾯᾲᾳᾴᾶᾷᾼῂῃῄῆῇῌῒΐῖῗῢΰῤῦῧῲῳῴῶῷῼﬀﬁﬂﬃﬄﬅﬆﬓﬔﬕﬖﬗ])',
                        "_vf_groups" -> SPLIT_PART(
                          'SS ʼN J̌ Ϊ́ Ϋ́ ԵՒ H̱ T̈ W̊ Y̊ Aʾ Υ̓ Υ̓̀ Υ̓́ Υ̓͂ ἈΙ ἉΙ ἊΙ ἋΙ ἌΙ ἍΙ ἎΙ ἏΙ ἈΙ ἉΙ ἊΙ ἋΙ ἌΙ ἍΙ ἎΙ ἏΙ ἨΙ ἩΙ ἪΙ ἫΙ ἬΙ ἭΙ ἮΙ ἯΙ ἨΙ ἩΙ ἪΙ ἫΙ ἬΙ ἭΙ ἮΙ ἯΙ ὨΙ ὩΙ ὪΙ ὫΙ ὬΙ ὭΙ ὮΙ ὯΙ ὨΙ ὩΙ ὪΙ ὫΙ ὬΙ ὭΙ ὮΙ ὯΙ ᾺΙ ΑΙ ΆΙ Α͂ Α͂Ι ΑΙ ῊΙ ΗΙ ΉΙ Η͂ Η͂Ι ΗΙ Ϊ̀ Ϊ́ Ι͂ Ϊ͂ Ϋ̀ Ϋ́ Ρ̓ Υ͂ Ϋ͂ ῺΙ ΩΙ ΏΙ Ω͂ Ω͂Ι ΩΙ FF FI FL FFI FFL ST ST ՄՆ ՄԵ ՄԻ ՎՆ ՄԽ',
                          ' ',
                          STRPOS(
                            'ßŉǰΐΰևẖẗẘẙẚὐὒὔὖᾀᾁᾂᾃᾄᾅᾆᾇᾈᾉᾊᾋᾌᾍᾎᾏᾐᾑᾒᾓᾔᾕᾖᾗᾘᾙᾚᾛᾜᾝᾞᾟᾠᾡᾢᾣᾤᾥᾦᾧᾨᾩᾪᾫᾬᾭᾮᾯᾲᾳᾴᾶᾷᾼῂῃῄῆῇῌῒΐῖῗῢΰῤῦῧῲῳῴῶῷῼﬀﬁﬂﬃﬄﬅﬆﬓﬔﬕﬖﬗ',
                            ELEMENT_AT("_vf_groups", 1)
                          )
                        )
                      )
                    ),
                    ''
                  )
                  ELSE '^^'
                END
              )
            )
          )
        ) AS "_vf_hub_1",
        CASE
          WHEN CODEPOINT(CAST(CONCAT("f"."order_no", CHR(0)) AS VARCHAR(1))) > 32
          THEN FALSE
          WHEN REGEXP_REPLACE("f"."order_no", '\A[\x00-\x20]+|[\x00-\x20]+\z') <> ''
          THEN FALSE
          ELSE TRUE
        END AS "_vf_hub_1_keyless",
        LOWER(
          TO_HEX(
            MD5(
              TO_UTF8(
                CASE
                  WHEN REGEXP_LIKE("f"."product_code", '\A[!-~]([ -~]*[!-~])?\z')
                  THEN UPPER("f"."product_code")
                  WHEN "f"."product_code" <> ''
                  THEN NULLIF(
                    UPPER(
                      REGEXP_REPLACE(
                        REGEXP_REPLACE("f"."product_code", '\A[\x00-\x20]+|[\x00-\x20]+\z'),
                        '([ßŉǰΐΰևẖẗẘẙẚὐὒὔὖᾀᾁᾂᾃᾄᾅᾆᾇᾈᾉᾊᾋᾌᾍᾎᾏᾐᾑᾒᾓᾔᾕᾖᾗᾘᾙᾚᾛᾜᾝᾞᾟᾠᾡᾢᾣᾤᾥᾦᾧᾨᾩᾪᾫᾬᾭᾮᾯᾲᾳᾴᾶᾷᾼῂῃῄῆῇῌῒΐῖῗῢΰῤῦῧῲῳῴῶῷῼﬀﬁﬂﬃﬄﬅﬆﬓﬔﬕﬖﬗ])',
                        "_vf_groups" -> SPLIT_PART(
                          'SS ʼN J̌ Ϊ́ Ϋ́ ԵՒ H̱ T̈ W̊ Y̊ Aʾ Υ̓ Υ̓̀ Υ̓́ Υ̓͂ ἈΙ ἉΙ ἊΙ ἋΙ ἌΙ ἍΙ ἎΙ ἏΙ ἈΙ ἉΙ ἊΙ ἋΙ ἌΙ ἍΙ ἎΙ ἏΙ ἨΙ ἩΙ ἪΙ ἫΙ ἬΙ ἭΙ ἮΙ ἯΙ ἨΙ ἩΙ ἪΙ ἫΙ ἬΙ ἭΙ ἮΙ ἯΙ ὨΙ ὩΙ ὪΙ ὫΙ ὬΙ ὭΙ ὮΙ ὯΙ ὨΙ ὩΙ ὪΙ ὫΙ ὬΙ ὭΙ ὮΙ ὯΙ ᾺΙ ΑΙ ΆΙ Α͂ Α͂Ι ΑΙ ῊΙ ΗΙ ΉΙ Η͂ Η͂Ι ΗΙ Ϊ̀ Ϊ́ Ι͂ Ϊ͂ Ϋ̀ Ϋ́ Ρ̓ Υ͂ Ϋ͂ ῺΙ ΩΙ ΏΙ Ω͂ Ω͂Ι ΩΙ FF FI FL FFI FFL ST ST ՄՆ ՄԵ ՄԻ ՎՆ ՄԽ',
                          ' ',
                          STRPOS(
                            'ßŉǰΐΰևẖẗẘẙẚὐὒὔὖᾀᾁᾂᾃᾄᾅᾆᾇᾈᾉᾊᾋᾌᾍᾎᾏᾐᾑᾒᾓᾔᾕᾖᾗᾘᾙᾚᾛᾜᾝᾞᾟᾠᾡᾢᾣᾤᾥᾦᾧᾨᾩᾪᾫᾬᾭᾮᾯᾲᾳᾴᾶᾷᾼῂῃῄῆῇῌῒΐῖῗῢΰῤῦῧῲῳῴῶῷῼﬀﬁﬂﬃﬄﬅﬆﬓﬔﬕﬖﬗ',
                            ELEMENT_AT("_vf_groups", 1)
                          )
                        )
                      )
                    ),
                    ''
                  )
                  ELSE '^^'
                END
              )
            )
          )
        ) AS "_vf_hub_2",
        CASE
          WHEN CODEPOINT(CAST(CONCAT("f"."product_code", CHR(0)) AS VARCHAR(1))) > 32
          THEN FALSE
          WHEN REGEXP_REPLACE("f"."product_code", '\A[\x00-\x20]+|[\x00-\x20]+\z') <> ''
          THEN FALSE
          ELSE TRUE
        END AS "_vf_hub_2_keyless"
      FROM (
        SELECT
          "order_no",
          "product_code",
          "line_no",
          "quantity",
          "unit_price"
        FROM "main"."feed_order_lines"
      ) AS "f"
      WHERE
        NOT EXISTS(
          SELECT
            1
          FROM (
            SELECT
              "p"."_vf_key_1",
              "p"."_vf_key_2",
              "p"."_vf_key_3",
              "c"."quantity",
              "c"."unit_price"
            FROM (
              SELECT
                "p"."order_line_hk" AS "_vf_hash",
                "h0"."order_no" AS "_vf_key_1",
                "h1"."product_code" AS "_vf_key_2",
                "p"."line_no" AS "_vf_key_3"
              FROM "main"."lnk_order_line" AS "p"
              JOIN "main"."hub_order" AS "h0"
                ON "h0"."order_hk" = "p"."order_hk"
              JOIN "main"."hub_product" AS "h1"
                ON "h1"."product_hk" = "p"."product_hk"
              WHERE
                NOT (
                  "h0"."order_hk" IN (CAST('00000000000000000000000000000000' AS VARCHAR))
                )
                AND NOT (
                  "h1"."product_hk" IN (CAST('00000000000000000000000000000000' AS VARCHAR))
                )
            ) AS "p"
            JOIN (
              SELECT
                "s"."order_line_hk" AS "_vf_hash",
                "s"."quantity",
                "s"."unit_price"
              FROM "vf main.sat_order_line" AS "s"
              WHERE
                NOT (
                  "s"."load_date" IS NULL
                )
                AND NOT EXISTS(
                  SELECT
                    1
                  FROM (
                    SELECT
                      "order_line_hk" AS "_vf_hash",
                      MAX("load_date") AS "_vf_at"
                    FROM "vf main.sat_order_line" AS "sat_order_line"
                    WHERE
                      "load_date" > (
                        SELECT
                          MIN("load_date")
                        FROM "vf main.sat_order_line" AS "sat_order_line"
                      )
                    GROUP BY
                      "order_line_hk"
                  ) AS "n"
                  WHERE
                    "s"."order_line_hk" = "n"."_vf_hash" AND "s"."load_date" < "n"."_vf_at"
                )
            ) AS "c"
              ON "p"."_vf_hash" = "c"."_vf_hash"
          ) AS "k"
          WHERE
            "f"."order_no" = "k"."_vf_key_1"
            AND "f"."product_code" = "k"."_vf_key_2"
            AND CAST("f"."line_no" AS INTEGER) = "k"."_vf_key_3"
            AND CAST("f"."quantity" AS INTEGER) IS NOT DISTINCT FROM "k"."quantity"
            AND CAST("f"."unit_price" AS DECIMAL(11,2)) IS NOT DISTINCT FROM "k"."unit_price"
        )
    ) AS "f"
  ) AS "f"
) AS "f";

-- Only if this returns a row: SELECT 1 FROM "_vf_suspects" LIMIT 1
-- Scratch table "_vf_fetched"
SELECT
  "s"."order_line_hk",
  "s"."load_date",
  "s"."quantity",
  "s"."unit_price",
  "s"."record_source"
FROM "vf main.sat_order_line" AS "s"
WHERE
  "s"."order_line_hk" IN (
    SELECT
      "_vf_hash"
    FROM "_vf_suspects"
  );

-- Only if this returns a row: SELECT 1 FROM "_vf_suspects" LIMIT 1
-- Scratch table "_vf_batch"
SELECT
  *
FROM "_vf_suspects"
UNION ALL
SELECT
  *
FROM (
  SELECT
    "f".*,
    CASE
      WHEN "f"."_vf_link" IS NULL OR "f"."_vf_link_keyless"
      THEN CAST('00000000000000000000000000000000' AS VARCHAR)
      ELSE "f"."_vf_link"
    END AS "_vf_hash",
    CAST('2025-02-28 23:00:00' AS TIMESTAMP(6)) AS "_vf_at"
  FROM (
    SELECT
      "f".*,
      FALSE AS "_vf_link_keyless"
    FROM (
      SELECT
        "f".*,
        LOWER(
          TO_HEX(
            MD5(
              TO_UTF8(
                NULLIF(
                  CONCAT_WS(
                    '||',
                    COALESCE(UPPER("f"."_vf_hub_1"), '^^'),
                    COALESCE(UPPER("f"."_vf_hub_2"), '^^'),
                    COALESCE(CAST("f"."line_no" AS VARCHAR), '^^')
                  ),
                  ''
                )
              )
            )
          )
        ) AS "_vf_link"
      FROM (
        SELECT
          "f"."order_no",
          "f"."product_code",
          "f"."line_no",
          "f"."quantity",
          "f"."unit_price",
          LOWER(
            TO_HEX(
              MD5(
                TO_UTF8(
                  CASE
                    WHEN REGEXP_LIKE("f"."order_no", '\A[!-~]([ -~]*[!-~])?\z')
                    THEN UPPER("f"."order_no")
                    WHEN "f"."order_no" <> ''
                    THEN NULLIF(
                      UPPER(
                        REGEXP_REPLACE(
                          REGEXP_REPLACE("f"."order_no", '\A[\x00-\x20]+|[\x00-\x20]+\z'),
                          '([ßŉǰΐΰևẖẗẘẙẚὐὒὔὖᾀᾁᾂᾃᾄᾅᾆᾇᾈᾉᾊᾋᾌᾍᾎᾏᾐᾑᾒᾓᾔᾕᾖᾗᾘᾙᾚᾛᾜᾝᾞᾟᾠᾡᾢᾣᾤᾥᾦᾧᾨᾩᾪᾫᾬᾭᾮᾯᾲᾳᾴᾶᾷᾼῂῃῄῆῇῌῒΐῖῗῢΰῤῦῧῲῳῴῶῷῼﬀﬁﬂﬃﬄﬅﬆﬓﬔﬕﬖﬗ])',
                          "_vf_groups" -> SPLIT_PART(
                            'SS ʼN J̌ Ϊ́ Ϋ́ ԵՒ H̱ T̈ W̊ Y̊ Aʾ Υ̓ Υ̓̀ Υ̓́ Υ̓͂ ἈΙ ἉΙ ἊΙ ἋΙ ἌΙ ἍΙ ἎΙ ἏΙ ἈΙ ἉΙ ἊΙ ἋΙ ἌΙ ἍΙ ἎΙ ἏΙ ἨΙ ἩΙ ἪΙ ἫΙ ἬΙ ἭΙ ἮΙ ἯΙ ἨΙ ἩΙ ἪΙ ἫΙ ἬΙ ἭΙ ἮΙ ἯΙ ὨΙ ὩΙ ὪΙ ὫΙ ὬΙ ὭΙ ὮΙ ὯΙ ὨΙ ὩΙ ὪΙ ὫΙ ὬΙ ὭΙ ὮΙ ὯΙ ᾺΙ ΑΙ ΆΙ Α͂ Α͂Ι ΑΙ ῊΙ ΗΙ ΉΙ Η͂ Η͂Ι ΗΙ Ϊ̀ Ϊ́ Ι͂ Ϊ͂ Ϋ̀ Ϋ́ Ρ̓ Υ͂ Ϋ͂ ῺΙ ΩΙ ΏΙ Ω͂ Ω͂Ι ΩΙ FF FI FL FFI FFL ST ST ՄՆ ՄԵ ՄԻ ՎՆ ՄԽ',
                            ' ',
                            STRPOS(
                              'ßŉǰΐΰևẖẗẘẙẚὐὒὔὖᾀᾁᾂᾃᾄᾅᾆᾇᾈᾉᾊᾋᾌᾍᾎᾏᾐᾑᾒᾓᾔᾕᾖᾗᾘᾙᾚᾛᾜᾝᾞᾟᾠᾡᾢᾣᾤᾥᾦᾧᾨᾩᾪᾫᾬᾭᾮᾯᾲᾳᾴᾶᾷᾼῂῃῄῆῇῌῒΐῖῗῢΰῤῦῧῲῳῴῶῷῼﬀﬁﬂﬃﬄﬅﬆﬓﬔﬕﬖﬗ',
                              ELEMENT_AT("_vf_groups", 1)
                            )
                          )
                        )
                      ),
                      ''
                    )
                    ELSE '^^'
                  END
                )
              )
            )
          ) AS "_vf_hub_1",
          CASE
            WHEN CODEPOINT(CAST(CONCAT("f"."order_no", CHR(0)) AS VARCHAR(1))) > 32
            THEN FALSE
            WHEN REGEXP_REPLACE("f"."order_no", '\A[\x00-\x20]+|[\x00-\x20]+\z') <> ''
            THEN FALSE
            ELSE TRUE
          END AS "_vf_hub_1_keyless",
          LOWER(
            TO_HEX(
              MD5(
                TO_UTF8(
                  CASE
                    WHEN REGEXP_LIKE("f"."product_code", '\A[!-~]([ -~]*[!-~])?\z')
                    THEN UPPER("f"."product_code")
                    WHEN "f"."product_code" <> ''
                    THEN NULLIF(
                      UPPER(
                        REGEXP_REPLACE(
                          REGEXP_REPLACE("f"."product_code", '\A[\x00-\x20]+|[\x00-\x20]+\z'),
                          '([ßŉǰΐΰևẖẗẘẙẚὐὒὔὖᾀᾁᾂᾃᾄᾅᾆᾇᾈᾉᾊᾋᾌᾍᾎᾏᾐᾑᾒᾓᾔᾕᾖᾗᾘᾙᾚᾛᾜᾝᾞᾟᾠᾡᾢᾣᾤᾥᾦᾧᾨᾩᾪᾫᾬᾭᾮᾯᾲᾳᾴᾶᾷᾼῂῃῄῆῇῌῒΐῖῗῢΰῤῦῧῲῳῴῶῷῼﬀﬁﬂﬃﬄﬅﬆﬓﬔﬕﬖﬗ])',
                          "_vf_groups" -> SPLIT_PART(
                            'SS ʼN J̌ Ϊ́ Ϋ́ ԵՒ H̱ T̈ W̊ Y̊ Aʾ Υ̓ Υ̓̀ Υ̓́ Υ̓͂ ἈΙ ἉΙ ἊΙ ἋΙ ἌΙ ἍΙ ἎΙ ἏΙ ἈΙ ἉΙ ἊΙ ἋΙ ἌΙ ἍΙ ἎΙ ἏΙ ἨΙ ἩΙ ἪΙ ἫΙ ἬΙ ἭΙ ἮΙ ἯΙ ἨΙ ἩΙ ἪΙ ἫΙ ἬΙ ἭΙ ἮΙ ἯΙ ὨΙ ὩΙ ὪΙ ὫΙ ὬΙ ὭΙ ὮΙ ὯΙ ὨΙ ὩΙ ὪΙ ὫΙ ὬΙ ὭΙ ὮΙ ὯΙ ᾺΙ ΑΙ ΆΙ Α͂ Α͂Ι ΑΙ ῊΙ ΗΙ ΉΙ Η͂ Η͂Ι ΗΙ Ϊ̀ Ϊ́ Ι͂ Ϊ͂ Ϋ̀ Ϋ́ Ρ̓ Υ͂ Ϋ͂ ῺΙ ΩΙ ΏΙ Ω͂ Ω͂Ι ΩΙ FF FI FL FFI FFL ST ST ՄՆ ՄԵ ՄԻ ՎՆ ՄԽ',
                            ' ',
                            STRPOS(
                              'ßŉǰΐΰևẖẗẘẙẚὐὒὔὖᾀᾁᾂᾃᾄᾅᾆᾇᾈᾉᾊᾋᾌᾍᾎᾏᾐᾑᾒᾓᾔᾕᾖᾗᾘᾙᾚᾛᾜᾝᾞᾟᾠᾡᾢᾣᾤᾥᾦᾧᾨᾩᾪᾫᾬᾭᾮᾯᾲᾳᾴᾶᾷᾼῂῃῄῆῇῌῒΐῖῗῢΰῤῦῧῲῳῴῶῷῼﬀﬁﬂﬃﬄﬅﬆﬓﬔﬕﬖﬗ',
                              ELEMENT_AT("_vf_groups", 1)
                            )
                          )
                        )
                      ),
                      ''
                    )
                    ELSE '^^'
                  END
                )
              )
            )
          ) AS "_vf_hub_2",
          CASE
            WHEN CODEPOINT(CAST(CONCAT("f"."product_code", CHR(0)) AS VARCHAR(1))) > 32
            THEN FALSE
            WHEN REGEXP_REPLACE("f"."product_code", '\A[\x00-\x20]+|[\x00-\x20]+\z') <> ''
            THEN FALSE
            ELSE TRUE
          END AS "_vf_hub_2_keyless"
        FROM (
          SELECT
            "order_no",
            "product_code",
            "line_no",
            "quantity",
            "unit_price"
          FROM "main"."feed_order_lines"
        ) AS "f"
        WHERE
          EXISTS(
            SELECT
              1
            FROM (
              SELECT
                "p"."_vf_key_1",
                "p"."_vf_key_2",
                "p"."_vf_key_3",
                "c"."quantity",
                "c"."unit_price"
              FROM (
                SELECT
                  "p"."order_line_hk" AS "_vf_hash",
                  "h0"."order_no" AS "_vf_key_1",
                  "h1"."product_code" AS "_vf_key_2",
                  "p"."line_no" AS "_vf_key_3"
                FROM "main"."lnk_order_line" AS "p"
                JOIN "main"."hub_order" AS "h0"
                  ON "h0"."order_hk" = "p"."order_hk"
                JOIN "main"."hub_product" AS "h1"
                  ON "h1"."product_hk" = "p"."product_hk"
                WHERE
                  NOT (
                    "h0"."order_hk" IN (CAST('00000000000000000000000000000000' AS VARCHAR))
                  )
                  AND NOT (
                    "h1"."product_hk" IN (CAST('00000000000000000000000000000000' AS VARCHAR))
                  )
              ) AS "p"
              JOIN (
                SELECT
                  "s"."order_line_hk" AS "_vf_hash",
                  "s"."quantity",
                  "s"."unit_price"
                FROM "_vf_fetched" AS "s"
                WHERE
                  NOT (
                    "s"."load_date" IS NULL
                  )
                  AND NOT EXISTS(
                    SELECT
                      1
                    FROM (
                      SELECT
                        "order_line_hk" AS "_vf_hash",
                        MAX("load_date") AS "_vf_at"
                      FROM "_vf_fetched"
                      WHERE
                        "load_date" > (
                          SELECT
                            MIN("load_date")
                          FROM "_vf_fetched"
                        )
                      GROUP BY
                        "order_line_hk"
                    ) AS "n"
                    WHERE
                      "s"."order_line_hk" = "n"."_vf_hash" AND "s"."load_date" < "n"."_vf_at"
                  )
              ) AS "c"
                ON "p"."_vf_hash" = "c"."_vf_hash"
            ) AS "k"
            WHERE
              "f"."order_no" = "k"."_vf_key_1"
              AND "f"."product_code" = "k"."_vf_key_2"
              AND CAST("f"."line_no" AS INTEGER) = "k"."_vf_key_3"
              AND CAST("f"."quantity" AS INTEGER) IS NOT DISTINCT FROM "k"."quantity"
              AND CAST("f"."unit_price" AS DECIMAL(11,2)) IS NOT DISTINCT FROM "k"."unit_price"
          )
      ) AS "f"
    ) AS "f"
  ) AS "f"
) AS "f"
WHERE
  "_vf_hash" IN (
    SELECT
      "_vf_hash"
    FROM "_vf_suspects"
  );

-- Only if this returns a row: SELECT 1 FROM "_vf_batch" LIMIT 1
-- Scratch table "_vf_batch_unknown"
SELECT
  1 AS "_vf_one"
FROM "_vf_batch" AS "f"
WHERE
  NOT "f"."_vf_link_keyless"
  AND CASE
    WHEN "f"."_vf_link" IS NULL OR "f"."_vf_link_keyless"
    THEN CAST('00000000000000000000000000000000' AS VARCHAR)
    ELSE "f"."_vf_link"
  END = CAST('00000000000000000000000000000000' AS VARCHAR);

-- Only if this returns a row: SELECT 1 FROM "_vf_batch" LIMIT 1
-- Scratch table "_vf_crowded"
SELECT
  "f".*,
  MAX(CASE WHEN "_vf_tier" = 1 AND "_vf_differs" THEN 1 ELSE 0 END) OVER (PARTITION BY "f"."_vf_hash", "f"."_vf_at") AS "_vf_undecided"
FROM (
  SELECT
    "f".*,
    ROW_NUMBER() OVER (
      PARTITION BY "f"."_vf_hash", "f"."_vf_at"
      ORDER BY "f"."quantity" DESC, "f"."unit_price" DESC, "f"."order_no" DESC, "f"."product_code" DESC, "f"."line_no" DESC
    ) AS "_vf_rank",
    1 AS "_vf_tier",
    "f"."quantity" IS DISTINCT FROM FIRST_VALUE("f"."quantity") OVER (
      PARTITION BY "f"."_vf_hash", "f"."_vf_at"
      ORDER BY "f"."quantity" DESC, "f"."unit_price" DESC, "f"."order_no" DESC, "f"."product_code" DESC, "f"."line_no" DESC
    )
    OR "f"."unit_price" IS DISTINCT FROM FIRST_VALUE("f"."unit_price") OVER (
      PARTITION BY "f"."_vf_hash", "f"."_vf_at"
      ORDER BY "f"."quantity" DESC, "f"."unit_price" DESC, "f"."order_no" DESC, "f"."product_code" DESC, "f"."line_no" DESC
    ) AS "_vf_differs"
  FROM "_vf_batch" AS "f"
  WHERE
    NOT "f"."_vf_link_keyless"
    AND "f"."_vf_hash" IN (
      SELECT
        "_vf_mark"
      FROM (
        SELECT
          "f"."_vf_hash" AS "_vf_mark"
        FROM "_vf_batch" AS "f"
      ) AS "v"
      GROUP BY
        "_vf_mark"
      HAVING
        COUNT(*) > 1
    )
) AS "f";

-- Only if this returns a row: SELECT 1 FROM "_vf_crowded" LIMIT 1
-- Fails if it returns a row: feed 'order_lines' has conflicting rows for one key, and nothing says which is newer
SELECT
  *
FROM (
  SELECT
    "f"."order_no",
    "f"."product_code",
    "f"."line_no",
    "f"."quantity",
    "f"."unit_price"
  FROM "_vf_crowded" AS "f"
  WHERE
    "_vf_undecided" = 1 AND "_vf_tier" = 1
) AS "faults"
LIMIT 5;

-- Only if this returns a row: SELECT 1 FROM "_vf_crowded" LIMIT 1
-- Scratch table "_vf_crowded_losers_1"
SELECT
  1 AS "_vf_one"
FROM "_vf_crowded"
WHERE
  "_vf_differs" AND NOT FALSE;

-- Only if this returns a row: SELECT 1 FROM "_vf_batch" LIMIT 1
-- Scratch table "_vf_rejected"
SELECT
  CAST('NULL key' AS VARCHAR) AS "reason",
  JSON_FORMAT(
    CAST(
      MAP(
        ARRAY['order_no', 'product_code', 'line_no', 'quantity', 'unit_price'],
        ARRAY[CAST("_vf_row"."order_no" AS JSON), CAST("_vf_row"."product_code" AS JSON), CAST("_vf_row"."line_no" AS JSON), CAST("_vf_row"."quantity" AS JSON), CAST("_vf_row"."unit_price" AS JSON)]
      ) AS JSON
    )
  ) AS "content"
FROM (
  SELECT
    "f"."order_no",
    "f"."product_code",
    "f"."line_no",
    "f"."quantity",
    "f"."unit_price"
  FROM "_vf_batch" AS "f"
  WHERE
    "f"."_vf_link_keyless"
) AS "_vf_row"
UNION ALL
SELECT
  CAST('conflicting duplicate' AS VARCHAR) AS "reason",
  JSON_FORMAT(
    CAST(
      MAP(
        ARRAY['order_no', 'product_code', 'line_no', 'quantity', 'unit_price'],
        ARRAY[CAST("_vf_row"."order_no" AS JSON), CAST("_vf_row"."product_code" AS JSON), CAST("_vf_row"."line_no" AS JSON), CAST("_vf_row"."quantity" AS JSON), CAST("_vf_row"."unit_price" AS JSON)]
      ) AS JSON
    )
  ) AS "content"
FROM (
  SELECT
    "f"."order_no",
    "f"."product_code",
    "f"."line_no",
    "f"."quantity",
    "f"."unit_price"
  FROM "_vf_crowded" AS "f"
  WHERE
    FALSE OR (
      "_vf_differs" AND NOT FALSE
    )
) AS "_vf_row";

-- Only if this returns a row: SELECT 1 FROM "_vf_rejected" LIMIT 1
-- Rows to add in main.vaultflow_rejects, which is written at the end
SELECT
  CAST("s"."table_name" AS VARCHAR) AS "_vf_new_0",
  CAST("s"."reason" AS VARCHAR) AS "_vf_new_1",
  CAST("s"."content" AS VARCHAR) AS "_vf_new_2",
  CAST("s"."content_hash" AS VARCHAR) AS "_vf_new_3",
  CAST("s"."load_date" AS TIMESTAMP(6)) AS "_vf_new_4"
FROM (
  SELECT DISTINCT
    'sat_order_line' AS "table_name",
    "r"."reason",
    "r"."content",
    LOWER(TO_HEX(MD5(TO_UTF8("r"."content")))) AS "content_hash",
    CAST('2025-02-28 23:00:00' AS TIMESTAMP(6)) AS "load_date"
  FROM "_vf_rejected" AS "r"
  WHERE
    NOT EXISTS(
      SELECT
        1
      FROM "vf main.vaultflow_rejects" AS "kept"
      WHERE
        "kept"."table_name" = 'sat_order_line'
        AND "kept"."reason" = "r"."reason"
        AND "kept"."content_hash" = LOWER(TO_HEX(MD5(TO_UTF8("r"."content"))))
    )
) AS "s";

-- Only if this returns a row: SELECT 1 FROM "_vf_batch" LIMIT 1
-- Scratch table "_vf_changes"
SELECT
  *
FROM (
  SELECT
    "e".*,
    MAX(CASE WHEN "_vf_incoming" THEN NULL ELSE "_vf_at" END) OVER (PARTITION BY "_vf_hash") AS "_vf_newest",
    LAG("_vf_at") OVER (
      PARTITION BY "_vf_hash"
      ORDER BY "_vf_at", "_vf_incoming", "quantity", "unit_price"
    ) AS "_vf_previous",
    LAG("_vf_ended") OVER (
      PARTITION BY "_vf_hash"
      ORDER BY "_vf_at", "_vf_incoming", "quantity", "unit_price"
    ) AS "_vf_after_end",
    "quantity" IS DISTINCT FROM LAG("quantity") OVER (
      PARTITION BY "_vf_hash"
      ORDER BY "_vf_at", "_vf_incoming", "quantity", "unit_price"
    )
    OR "unit_price" IS DISTINCT FROM LAG("unit_price") OVER (
      PARTITION BY "_vf_hash"
      ORDER BY "_vf_at", "_vf_incoming", "quantity", "unit_price"
    ) AS "_vf_differs"
  FROM (
    SELECT
      "order_line_hk" AS "_vf_hash",
      "load_date" AS "_vf_at",
      "quantity",
      "unit_price",
      "record_source",
      FALSE AS "_vf_incoming",
      FALSE AS "_vf_ended"
    FROM "_vf_fetched"
    UNION ALL
    SELECT
      "i".*,
      TRUE AS "_vf_incoming",
      FALSE AS "_vf_ended"
    FROM (
      SELECT
        "f"."_vf_hash",
        "f"."_vf_at",
        CAST("f"."quantity" AS INTEGER) AS "quantity",
        CAST("f"."unit_price" AS DECIMAL(11,2)) AS "unit_price",
        CAST('shop.order_lines' AS VARCHAR) AS "record_source"
      FROM (
        SELECT
          "f"."order_no",
          "f"."product_code",
          "f"."line_no",
          "f"."quantity",
          "f"."unit_price",
          "f"."_vf_hash",
          "f"."_vf_at"
        FROM "_vf_batch" AS "f"
        WHERE
          NOT "f"."_vf_link_keyless"
          AND NOT EXISTS(
            SELECT
              1
            FROM "_vf_crowded" AS "c"
            WHERE
              "c"."_vf_hash" = "f"."_vf_hash"
          )
        UNION ALL
        SELECT
          "f"."order_no",
          "f"."product_code",
          "f"."line_no",
          "f"."quantity",
          "f"."unit_price",
          "f"."_vf_hash",
          "f"."_vf_at"
        FROM "_vf_crowded" AS "f"
        WHERE
          "_vf_rank" = 1 AND NOT FALSE
      ) AS "f"
    ) AS "i"
  ) AS "e"
) AS "e"
WHERE
  "_vf_incoming"
  AND (
    "_vf_previous" IS NULL
    OR "_vf_differs"
    OR (
      "_vf_after_end" AND "_vf_previous" = "_vf_newest"
    )
  );

-- Only if this returns a row: SELECT 1 FROM "_vf_changes" LIMIT 1
-- Fails if it returns a row: changed rows are late: they are dated at or before their key's current row
SELECT
  *
FROM (
  SELECT
    "c"."_vf_hash" AS "order_line_hk",
    "c"."_vf_at" AS "dated",
    "c"."_vf_newest" AS "stored up to"
  FROM "_vf_changes" AS "c"
  WHERE
    "c"."_vf_at" <= "c"."_vf_newest"
    AND NOT EXISTS(
      SELECT
        1
      FROM "_vf_fetched" AS "s"
      WHERE
        "s"."order_line_hk" = "c"."_vf_hash"
        AND "s"."load_date" = "c"."_vf_newest"
        AND "s"."quantity" IS NOT DISTINCT FROM "c"."quantity"
        AND "s"."unit_price" IS NOT DISTINCT FROM "c"."unit_price"
    )
) AS "faults"
LIMIT 5;

-- Only if this returns a row: SELECT 1 FROM "_vf_changes" LIMIT 1
-- Rows to add in main.sat_order_line, which is written at the end
SELECT
  CAST("s"."order_line_hk" AS VARCHAR) AS "_vf_new_0",
  CAST("s"."quantity" AS INTEGER) AS "_vf_new_1",
  CAST("s"."unit_price" AS DECIMAL(11,2)) AS "_vf_new_2",
  CAST("s"."record_source" AS VARCHAR) AS "_vf_new_3",
  CAST("s"."load_date" AS TIMESTAMP(6)) AS "_vf_new_4"
FROM (
  SELECT
    "c"."_vf_hash" AS "order_line_hk",
    "c"."_vf_at" AS "load_date",
    "c"."quantity",
    "c"."unit_price",
    "c"."record_source"
  FROM (
    SELECT
      *
    FROM "_vf_changes"
    WHERE
      "_vf_newest" IS NULL OR "_vf_at" > "_vf_newest"
  ) AS "c"
) AS "s";

-- Rows read
SELECT
  (
    SELECT
      COUNT(*)
    FROM (
      SELECT
        "order_no",
        "product_code",
        "line_no",
        "quantity",
        "unit_price"
      FROM "main"."feed_order_lines"
    ) AS "f"
  );

COMMIT;

-- satellite sat_product, declared at shop/models/shop.hdv:264

BEGIN;

-- Scratch table "_vf_suspects"
SELECT
  "f".*,
  CASE
    WHEN "f"."_vf_hub_1" IS NULL OR "f"."_vf_hub_1_keyless"
    THEN CAST('00000000000000000000000000000000' AS VARCHAR)
    ELSE "f"."_vf_hub_1"
  END AS "_vf_hash",
  CAST('2025-02-28 23:00:00' AS TIMESTAMP(6)) AS "_vf_at"
FROM (
  SELECT
    "f"."product_code",
    "f"."product_name",
    "f"."category",
    "f"."list_price",
    "f"."_vf_file_order",
    LOWER(
      TO_HEX(
        MD5(
          TO_UTF8(
            CASE
              WHEN REGEXP_LIKE("f"."product_code", '\A[!-~]([ -~]*[!-~])?\z')
              THEN UPPER("f"."product_code")
              WHEN "f"."product_code" <> ''
              THEN NULLIF(
                UPPER(
                  REGEXP_REPLACE(
                    REGEXP_REPLACE("f"."product_code", '\A[\x00-\x20]+|[\x00-\x20]+\z'),
                    '([ßŉǰΐΰևẖẗẘẙẚὐὒὔὖᾀᾁᾂᾃᾄᾅᾆᾇᾈᾉᾊᾋᾌᾍᾎᾏᾐᾑᾒᾓᾔᾕᾖᾗᾘᾙᾚᾛᾜᾝᾞᾟᾠᾡᾢᾣᾤᾥᾦᾧᾨᾩᾪᾫᾬᾭᾮᾯᾲᾳᾴᾶᾷᾼῂῃῄῆῇῌῒΐῖῗῢΰῤῦῧῲῳῴῶῷῼﬀﬁﬂﬃﬄﬅﬆﬓﬔﬕﬖﬗ])',
                    "_vf_groups" -> SPLIT_PART(
                      'SS ʼN J̌ Ϊ́ Ϋ́ ԵՒ H̱ T̈ W̊ Y̊ Aʾ Υ̓ Υ̓̀ Υ̓́ Υ̓͂ ἈΙ ἉΙ ἊΙ ἋΙ ἌΙ ἍΙ ἎΙ ἏΙ ἈΙ ἉΙ ἊΙ ἋΙ ἌΙ ἍΙ ἎΙ ἏΙ ἨΙ ἩΙ ἪΙ ἫΙ ἬΙ ἭΙ ἮΙ ἯΙ ἨΙ ἩΙ ἪΙ ἫΙ ἬΙ ἭΙ ἮΙ ἯΙ ὨΙ ὩΙ ὪΙ ὫΙ ὬΙ ὭΙ ὮΙ ὯΙ ὨΙ ὩΙ ὪΙ ὫΙ ὬΙ ὭΙ ὮΙ ὯΙ ᾺΙ ΑΙ ΆΙ Α͂ Α͂Ι ΑΙ ῊΙ ΗΙ ΉΙ Η͂ Η͂Ι ΗΙ Ϊ̀ Ϊ́ Ι͂ Ϊ͂ Ϋ̀ Ϋ́ Ρ̓ Υ͂ Ϋ͂ ῺΙ ΩΙ ΏΙ Ω͂ Ω͂Ι ΩΙ FF FI FL FFI FFL ST ST ՄՆ ՄԵ ՄԻ ՎՆ ՄԽ',
                      ' ',
                      STRPOS(
                        'ßŉǰΐΰևẖẗẘẙẚὐὒὔὖᾀᾁᾂᾃᾄᾅᾆᾇᾈᾉᾊᾋᾌᾍᾎᾏᾐᾑᾒᾓᾔᾕᾖᾗᾘᾙᾚᾛᾜᾝᾞᾟᾠᾡᾢᾣᾤᾥᾦᾧᾨᾩᾪᾫᾬᾭᾮᾯᾲᾳᾴᾶᾷᾼῂῃῄῆῇῌῒΐῖῗῢΰῤῦῧῲῳῴῶῷῼﬀﬁﬂﬃﬄﬅﬆﬓﬔﬕﬖﬗ',
                        ELEMENT_AT("_vf_groups", 1)
                      )
                    )
                  )
                ),
                ''
              )
              ELSE '^^'
            END
          )
        )
      )
    ) AS "_vf_hub_1",
    CASE
      WHEN CODEPOINT(CAST(CONCAT("f"."product_code", CHR(0)) AS VARCHAR(1))) > 32
      THEN FALSE
      WHEN REGEXP_REPLACE("f"."product_code", '\A[\x00-\x20]+|[\x00-\x20]+\z') <> ''
      THEN FALSE
      ELSE TRUE
    END AS "_vf_hub_1_keyless"
  FROM (
    SELECT
      "product_code",
      "product_name",
      "category",
      "list_price",
      "_vf_file_order"
    FROM "main"."feed_products"
  ) AS "f"
  WHERE
    NOT EXISTS(
      SELECT
        1
      FROM (
        SELECT
          "p"."_vf_key_1",
          "c"."product_name",
          "c"."category",
          "c"."list_price"
        FROM (
          SELECT
            "p"."product_hk" AS "_vf_hash",
            "p"."product_code" AS "_vf_key_1"
          FROM "main"."hub_product" AS "p"
          WHERE
            NOT (
              "p"."product_hk" IN (CAST('00000000000000000000000000000000' AS VARCHAR))
            )
        ) AS "p"
        JOIN (
          SELECT
            "s"."product_hk" AS "_vf_hash",
            "s"."product_name",
            "s"."category",
            "s"."list_price"
          FROM "vf main.sat_product" AS "s"
          WHERE
            NOT (
              "s"."load_date" IS NULL
            )
            AND NOT EXISTS(
              SELECT
                1
              FROM (
                SELECT
                  "product_hk" AS "_vf_hash",
                  MAX("load_date") AS "_vf_at"
                FROM "vf main.sat_product" AS "sat_product"
                WHERE
                  "load_date" > (
                    SELECT
                      MIN("load_date")
                    FROM "vf main.sat_product" AS "sat_product"
                  )
                GROUP BY
                  "product_hk"
              ) AS "n"
              WHERE
                "s"."product_hk" = "n"."_vf_hash" AND "s"."load_date" < "n"."_vf_at"
            )
        ) AS "c"
          ON "p"."_vf_hash" = "c"."_vf_hash"
      ) AS "k"
      WHERE
        "f"."product_code" = "k"."_vf_key_1"
        AND "f"."product_name" IS NOT DISTINCT FROM "k"."product_name"
        AND "f"."category" IS NOT DISTINCT FROM "k"."category"
        AND CASE
          WHEN NOT (
            CAST("f"."list_price" AS DECIMAL(11,2)) = "f"."list_price"
          )
          THEN CAST(
            FAIL(
              '<vaultflow>' || (
                'field ''list_price'' of feed ''products'' holds ''' || SUBSTR(CAST("f"."list_price" AS VARCHAR), 1, 200) || ''', which does not fit the type decimal(11,2)
Correct the value, or give the model a type that holds it.'
              ) || '<vaultflow>'
            ) AS DECIMAL(11,2)
          )
          ELSE CAST("f"."list_price" AS DECIMAL(11,2))
        END IS NOT DISTINCT FROM "k"."list_price"
    )
) AS "f";

-- Only if this returns a row: SELECT 1 FROM "_vf_suspects" LIMIT 1
-- Scratch table "_vf_fetched"
SELECT
  "s"."product_hk",
  "s"."load_date",
  "s"."product_name",
  "s"."category",
  "s"."list_price",
  "s"."record_source"
FROM "vf main.sat_product" AS "s"
WHERE
  "s"."product_hk" IN (
    SELECT
      "_vf_hash"
    FROM "_vf_suspects"
  );

-- Only if this returns a row: SELECT 1 FROM "_vf_suspects" LIMIT 1
-- Scratch table "_vf_batch"
SELECT
  *
FROM "_vf_suspects"
UNION ALL
SELECT
  *
FROM (
  SELECT
    "f".*,
    CASE
      WHEN "f"."_vf_hub_1" IS NULL OR "f"."_vf_hub_1_keyless"
      THEN CAST('00000000000000000000000000000000' AS VARCHAR)
      ELSE "f"."_vf_hub_1"
    END AS "_vf_hash",
    CAST('2025-02-28 23:00:00' AS TIMESTAMP(6)) AS "_vf_at"
  FROM (
    SELECT
      "f"."product_code",
      "f"."product_name",
      "f"."category",
      "f"."list_price",
      "f"."_vf_file_order",
      LOWER(
        TO_HEX(
          MD5(
            TO_UTF8(
              CASE
                WHEN REGEXP_LIKE("f"."product_code", '\A[!-~]([ -~]*[!-~])?\z')
                THEN UPPER("f"."product_code")
                WHEN "f"."product_code" <> ''
                THEN NULLIF(
                  UPPER(
                    REGEXP_REPLACE(
                      REGEXP_REPLACE("f"."product_code", '\A[\x00-\x20]+|[\x00-\x20]+\z'),
                      '([ßŉǰΐΰևẖẗẘẙẚὐὒὔὖᾀᾁᾂᾃᾄᾅᾆᾇᾈᾉᾊᾋᾌᾍᾎᾏᾐᾑᾒᾓᾔᾕᾖᾗᾘᾙᾚᾛᾜᾝᾞᾟᾠᾡᾢᾣᾤᾥᾦᾧᾨᾩᾪᾫᾬᾭᾮᾯᾲᾳᾴᾶᾷᾼῂῃῄῆῇῌῒΐῖῗῢΰῤῦῧῲῳῴῶῷῼﬀﬁﬂﬃﬄﬅﬆﬓﬔﬕﬖﬗ])',
                      "_vf_groups" -> SPLIT_PART(
                        'SS ʼN J̌ Ϊ́ Ϋ́ ԵՒ H̱ T̈ W̊ Y̊ Aʾ Υ̓ Υ̓̀ Υ̓́ Υ̓͂ ἈΙ ἉΙ ἊΙ ἋΙ ἌΙ ἍΙ ἎΙ ἏΙ ἈΙ ἉΙ ἊΙ ἋΙ ἌΙ ἍΙ ἎΙ ἏΙ ἨΙ ἩΙ ἪΙ ἫΙ ἬΙ ἭΙ ἮΙ ἯΙ ἨΙ ἩΙ ἪΙ ἫΙ ἬΙ ἭΙ ἮΙ ἯΙ ὨΙ ὩΙ ὪΙ ὫΙ ὬΙ ὭΙ ὮΙ ὯΙ ὨΙ ὩΙ ὪΙ ὫΙ ὬΙ ὭΙ ὮΙ ὯΙ ᾺΙ ΑΙ ΆΙ Α͂ Α͂Ι ΑΙ ῊΙ ΗΙ ΉΙ Η͂ Η͂Ι ΗΙ Ϊ̀ Ϊ́ Ι͂ Ϊ͂ Ϋ̀ Ϋ́ Ρ̓ Υ͂ Ϋ͂ ῺΙ ΩΙ ΏΙ Ω͂ Ω͂Ι ΩΙ FF FI FL FFI FFL ST ST ՄՆ ՄԵ ՄԻ ՎՆ ՄԽ',
                        ' ',
                        STRPOS(
                          'ßŉǰΐΰևẖẗẘẙẚὐὒὔὖᾀᾁᾂᾃᾄᾅᾆᾇᾈᾉᾊᾋᾌᾍᾎᾏᾐᾑᾒᾓᾔᾕᾖᾗᾘᾙᾚᾛᾜᾝᾞᾟᾠᾡᾢᾣᾤᾥᾦᾧᾨᾩᾪᾫᾬᾭᾮᾯᾲᾳᾴᾶᾷᾼῂῃῄῆῇῌῒΐῖῗῢΰῤῦῧῲῳῴῶῷῼﬀﬁﬂﬃﬄﬅﬆﬓﬔﬕﬖﬗ',
                          ELEMENT_AT("_vf_groups", 1)
                        )
                      )
                    )
                  ),
                  ''
                )
                ELSE '^^'
              END
            )
          )
        )
      ) AS "_vf_hub_1",
      CASE
        WHEN CODEPOINT(CAST(CONCAT("f"."product_code", CHR(0)) AS VARCHAR(1))) > 32
        THEN FALSE
        WHEN REGEXP_REPLACE("f"."product_code", '\A[\x00-\x20]+|[\x00-\x20]+\z') <> ''
        THEN FALSE
        ELSE TRUE
      END AS "_vf_hub_1_keyless"
    FROM (
      SELECT
        "product_code",
        "product_name",
        "category",
        "list_price",
        "_vf_file_order"
      FROM "main"."feed_products"
    ) AS "f"
    WHERE
      EXISTS(
        SELECT
          1
        FROM (
          SELECT
            "p"."_vf_key_1",
            "c"."product_name",
            "c"."category",
            "c"."list_price"
          FROM (
            SELECT
              "p"."product_hk" AS "_vf_hash",
              "p"."product_code" AS "_vf_key_1"
            FROM "main"."hub_product" AS "p"
            WHERE
              NOT (
                "p"."product_hk" IN (CAST('00000000000000000000000000000000' AS VARCHAR))
              )
          ) AS "p"
          JOIN (
            SELECT
              "s"."product_hk" AS "_vf_hash",
              "s"."product_name",
              "s"."category",
              "s"."list_price"
            FROM "_vf_fetched" AS "s"
            WHERE
              NOT (
                "s"."load_date" IS NULL
              )
              AND NOT EXISTS(
                SELECT
                  1
                FROM (
                  SELECT
                    "product_hk" AS "_vf_hash",
                    MAX("load_date") AS "_vf_at"
                  FROM "_vf_fetched"
                  WHERE
                    "load_date" > (
                      SELECT
                        MIN("load_date")
                      FROM "_vf_fetched"
                    )
                  GROUP BY
                    "product_hk"
                ) AS "n"
                WHERE
                  "s"."product_hk" = "n"."_vf_hash" AND "s"."load_date" < "n"."_vf_at"
              )
          ) AS "c"
            ON "p"."_vf_hash" = "c"."_vf_hash"
        ) AS "k"
        WHERE
          "f"."product_code" = "k"."_vf_key_1"
          AND "f"."product_name" IS NOT DISTINCT FROM "k"."product_name"
          AND "f"."category" IS NOT DISTINCT FROM "k"."category"
          AND CASE
            WHEN NOT (
              CAST("f"."list_price" AS DECIMAL(11,2)) = "f"."list_price"
            )
            THEN CAST(
              FAIL(
                '<vaultflow>' || (
                  'field ''list_price'' of feed ''products'' holds ''' || SUBSTR(CAST("f"."list_price" AS VARCHAR), 1, 200) || ''', which does not fit the type decimal(11,2)
Correct the value, or give the model a type that holds it.'
                ) || '<vaultflow>'
              ) AS DECIMAL(11,2)
            )
            ELSE CAST("f"."list_price" AS DECIMAL(11,2))
          END IS NOT DISTINCT FROM "k"."list_price"
      )
  ) AS "f"
) AS "f"
WHERE
  "_vf_hash" IN (
    SELECT
      "_vf_hash"
    FROM "_vf_suspects"
  );

-- Only if this returns a row: SELECT 1 FROM "_vf_batch" LIMIT 1
-- Scratch table "_vf_batch_unknown"
SELECT
  1 AS "_vf_one"
FROM "_vf_batch" AS "f"
WHERE
  NOT "f"."_vf_hub_1_keyless"
  AND CASE
    WHEN "f"."_vf_hub_1" IS NULL OR "f"."_vf_hub_1_keyless"
    THEN CAST('00000000000000000000000000000000' AS VARCHAR)
    ELSE "f"."_vf_hub_1"
  END = CAST('00000000000000000000000000000000' AS VARCHAR);

-- Only if this returns a row: SELECT 1 FROM "_vf_batch" LIMIT 1
-- Scratch table "_vf_crowded"
SELECT
  "f".*,
  MAX(CASE WHEN "_vf_tier" = 1 AND "_vf_differs" THEN 1 ELSE 0 END) OVER (PARTITION BY "f"."_vf_hash", "f"."_vf_at") AS "_vf_undecided"
FROM (
  SELECT
    "f".*,
    ROW_NUMBER() OVER (
      PARTITION BY "f"."_vf_hash", "f"."_vf_at"
      ORDER BY "f"."_vf_file_order" DESC, "f"."product_name" DESC, "f"."category" DESC, "f"."list_price" DESC, "f"."product_code" DESC
    ) AS "_vf_rank",
    RANK() OVER (PARTITION BY "f"."_vf_hash", "f"."_vf_at" ORDER BY "f"."_vf_file_order" DESC) AS "_vf_tier",
    "f"."product_name" IS DISTINCT FROM FIRST_VALUE("f"."product_name") OVER (
      PARTITION BY "f"."_vf_hash", "f"."_vf_at"
      ORDER BY "f"."_vf_file_order" DESC, "f"."product_name" DESC, "f"."category" DESC, "f"."list_price" DESC, "f"."product_code" DESC
    )
    OR "f"."category" IS DISTINCT FROM FIRST_VALUE("f"."category") OVER (
      PARTITION BY "f"."_vf_hash", "f"."_vf_at"
      ORDER BY "f"."_vf_file_order" DESC, "f"."product_name" DESC, "f"."category" DESC, "f"."list_price" DESC, "f"."product_code" DESC
    )
    OR "f"."list_price" IS DISTINCT FROM FIRST_VALUE("f"."list_price") OVER (
      PARTITION BY "f"."_vf_hash", "f"."_vf_at"
      ORDER BY "f"."_vf_file_order" DESC, "f"."product_name" DESC, "f"."category" DESC, "f"."list_price" DESC, "f"."product_code" DESC
    ) AS "_vf_differs"
  FROM "_vf_batch" AS "f"
  WHERE
    NOT "f"."_vf_hub_1_keyless"
    AND "f"."_vf_hash" IN (
      SELECT
        "_vf_mark"
      FROM (
        SELECT
          "f"."_vf_hash" AS "_vf_mark"
        FROM "_vf_batch" AS "f"
      ) AS "v"
      GROUP BY
        "_vf_mark"
      HAVING
        COUNT(*) > 1
    )
) AS "f";

-- Only if this returns a row: SELECT 1 FROM "_vf_crowded" LIMIT 1
-- Scratch table "_vf_crowded_losers_1"
SELECT
  1 AS "_vf_one"
FROM "_vf_crowded"
WHERE
  "_vf_differs" AND NOT FALSE;

-- Only if this returns a row: SELECT 1 FROM "_vf_batch" LIMIT 1
-- Scratch table "_vf_rejected"
SELECT
  CAST('NULL key' AS VARCHAR) AS "reason",
  JSON_FORMAT(
    CAST(
      MAP(
        ARRAY['product_code', 'product_name', 'category', 'list_price'],
        ARRAY[CAST("_vf_row"."product_code" AS JSON), CAST("_vf_row"."product_name" AS JSON), CAST("_vf_row"."category" AS JSON), CAST("_vf_row"."list_price" AS JSON)]
      ) AS JSON
    )
  ) AS "content"
FROM (
  SELECT
    "f"."product_code",
    "f"."product_name",
    "f"."category",
    "f"."list_price"
  FROM "_vf_batch" AS "f"
  WHERE
    "f"."_vf_hub_1_keyless"
) AS "_vf_row"
UNION ALL
SELECT
  CAST('conflicting duplicate' AS VARCHAR) AS "reason",
  JSON_FORMAT(
    CAST(
      MAP(
        ARRAY['product_code', 'product_name', 'category', 'list_price'],
        ARRAY[CAST("_vf_row"."product_code" AS JSON), CAST("_vf_row"."product_name" AS JSON), CAST("_vf_row"."category" AS JSON), CAST("_vf_row"."list_price" AS JSON)]
      ) AS JSON
    )
  ) AS "content"
FROM (
  SELECT
    "f"."product_code",
    "f"."product_name",
    "f"."category",
    "f"."list_price"
  FROM "_vf_crowded" AS "f"
  WHERE
    FALSE OR (
      "_vf_differs" AND NOT FALSE
    )
) AS "_vf_row";

-- Only if this returns a row: SELECT 1 FROM "_vf_rejected" LIMIT 1
-- Rows to add in main.vaultflow_rejects, which is written at the end
SELECT
  CAST("s"."table_name" AS VARCHAR) AS "_vf_new_0",
  CAST("s"."reason" AS VARCHAR) AS "_vf_new_1",
  CAST("s"."content" AS VARCHAR) AS "_vf_new_2",
  CAST("s"."content_hash" AS VARCHAR) AS "_vf_new_3",
  CAST("s"."load_date" AS TIMESTAMP(6)) AS "_vf_new_4"
FROM (
  SELECT DISTINCT
    'sat_product' AS "table_name",
    "r"."reason",
    "r"."content",
    LOWER(TO_HEX(MD5(TO_UTF8("r"."content")))) AS "content_hash",
    CAST('2025-02-28 23:00:00' AS TIMESTAMP(6)) AS "load_date"
  FROM "_vf_rejected" AS "r"
  WHERE
    NOT EXISTS(
      SELECT
        1
      FROM "vf main.vaultflow_rejects" AS "kept"
      WHERE
        "kept"."table_name" = 'sat_product'
        AND "kept"."reason" = "r"."reason"
        AND "kept"."content_hash" = LOWER(TO_HEX(MD5(TO_UTF8("r"."content"))))
    )
) AS "s";

-- Only if this returns a row: SELECT 1 FROM "_vf_batch" LIMIT 1
-- Scratch table "_vf_changes"
SELECT
  *
FROM (
  SELECT
    "e".*,
    MAX(CASE WHEN "_vf_incoming" THEN NULL ELSE "_vf_at" END) OVER (PARTITION BY "_vf_hash") AS "_vf_newest",
    LAG("_vf_at") OVER (
      PARTITION BY "_vf_hash"
      ORDER BY "_vf_at", "_vf_incoming", "product_name", "category", "list_price"
    ) AS "_vf_previous",
    LAG("_vf_ended") OVER (
      PARTITION BY "_vf_hash"
      ORDER BY "_vf_at", "_vf_incoming", "product_name", "category", "list_price"
    ) AS "_vf_after_end",
    "product_name" IS DISTINCT FROM LAG("product_name") OVER (
      PARTITION BY "_vf_hash"
      ORDER BY "_vf_at", "_vf_incoming", "product_name", "category", "list_price"
    )
    OR "category" IS DISTINCT FROM LAG("category") OVER (
      PARTITION BY "_vf_hash"
      ORDER BY "_vf_at", "_vf_incoming", "product_name", "category", "list_price"
    )
    OR "list_price" IS DISTINCT FROM LAG("list_price") OVER (
      PARTITION BY "_vf_hash"
      ORDER BY "_vf_at", "_vf_incoming", "product_name", "category", "list_price"
    ) AS "_vf_differs"
  FROM (
    SELECT
      "product_hk" AS "_vf_hash",
      "load_date" AS "_vf_at",
      "product_name",
      "category",
      "list_price",
      "record_source",
      FALSE AS "_vf_incoming",
      FALSE AS "_vf_ended"
    FROM "_vf_fetched"
    UNION ALL
    SELECT
      "i".*,
      TRUE AS "_vf_incoming",
      FALSE AS "_vf_ended"
    FROM (
      SELECT
        "f"."_vf_hash",
        "f"."_vf_at",
        "f"."product_name",
        "f"."category",
        CASE
          WHEN NOT (
            CAST("f"."list_price" AS DECIMAL(11,2)) = "f"."list_price"
          )
          THEN CAST(
            FAIL(
              '<vaultflow>' || (
                'field ''list_price'' of feed ''products'' holds ''' || SUBSTR(CAST("f"."list_price" AS VARCHAR), 1, 200) || ''', which does not fit the type decimal(11,2)
Correct the value, or give the model a type that holds it.'
              ) || '<vaultflow>'
            ) AS DECIMAL(11,2)
          )
          ELSE CAST("f"."list_price" AS DECIMAL(11,2))
        END AS "list_price",
        CAST('products.csv' AS VARCHAR) AS "record_source"
      FROM (
        SELECT
          "f"."product_code",
          "f"."product_name",
          "f"."category",
          "f"."list_price",
          "f"."_vf_hash",
          "f"."_vf_at"
        FROM "_vf_batch" AS "f"
        WHERE
          NOT "f"."_vf_hub_1_keyless"
          AND NOT EXISTS(
            SELECT
              1
            FROM "_vf_crowded" AS "c"
            WHERE
              "c"."_vf_hash" = "f"."_vf_hash"
          )
        UNION ALL
        SELECT
          "f"."product_code",
          "f"."product_name",
          "f"."category",
          "f"."list_price",
          "f"."_vf_hash",
          "f"."_vf_at"
        FROM "_vf_crowded" AS "f"
        WHERE
          "_vf_rank" = 1 AND NOT FALSE
      ) AS "f"
    ) AS "i"
  ) AS "e"
) AS "e"
WHERE
  "_vf_incoming"
  AND (
    "_vf_previous" IS NULL
    OR "_vf_differs"
    OR (
      "_vf_after_end" AND "_vf_previous" = "_vf_newest"
    )
  );

-- Only if this returns a row: SELECT 1 FROM "_vf_changes" LIMIT 1
-- Fails if it returns a row: changed rows are late: they are dated at or before their key's current row
SELECT
  *
FROM (
  SELECT
    "c"."_vf_hash" AS "product_hk",
    "c"."_vf_at" AS "dated",
    "c"."_vf_newest" AS "stored up to"
  FROM "_vf_changes" AS "c"
  WHERE
    "c"."_vf_at" <= "c"."_vf_newest"
    AND NOT EXISTS(
      SELECT
        1
      FROM "_vf_fetched" AS "s"
      WHERE
        "s"."product_hk" = "c"."_vf_hash"
        AND "s"."load_date" = "c"."_vf_newest"
        AND "s"."product_name" IS NOT DISTINCT FROM "c"."product_name"
        AND "s"."category" IS NOT DISTINCT FROM "c"."category"
        AND "s"."list_price" IS NOT DISTINCT FROM "c"."list_price"
    )
) AS "faults"
LIMIT 5;

-- Only if this returns a row: SELECT 1 FROM "_vf_changes" LIMIT 1
-- Rows to add in main.sat_product, which is written at the end
SELECT
  CAST("s"."product_hk" AS VARCHAR) AS "_vf_new_0",
  CAST("s"."product_name" AS VARCHAR) AS "_vf_new_1",
  CAST("s"."category" AS VARCHAR) AS "_vf_new_2",
  CAST("s"."list_price" AS DECIMAL(11,2)) AS "_vf_new_3",
  CAST("s"."record_source" AS VARCHAR) AS "_vf_new_4",
  CAST("s"."load_date" AS TIMESTAMP(6)) AS "_vf_new_5"
FROM (
  SELECT
    "c"."_vf_hash" AS "product_hk",
    "c"."_vf_at" AS "load_date",
    "c"."product_name",
    "c"."category",
    "c"."list_price",
    "c"."record_source"
  FROM (
    SELECT
      *
    FROM "_vf_changes"
    WHERE
      "_vf_newest" IS NULL OR "_vf_at" > "_vf_newest"
  ) AS "c"
) AS "s";

-- Rows read
SELECT
  (
    SELECT
      COUNT(*)
    FROM (
      SELECT
        "product_code",
        "product_name",
        "category",
        "list_price",
        "_vf_file_order"
      FROM "main"."feed_products"
    ) AS "f"
  );

COMMIT;

-- SCD2 table customer_history, declared at shop/models/shop.hbv:8

BEGIN;

-- Scratch table "_vf_marks"
SELECT
  CAST('input 1' AS VARCHAR) AS "marker",
  FALSE AS "fresh",
  CAST(MAX(CAST("i"."load_date" AS TIMESTAMP(6))) AS TIMESTAMP(6)) AS "newest",
  CAST(COALESCE(COUNT(*), 0) AS DECIMAL(38,0)) AS "rows",
  CAST(
    COALESCE(
      SUM(
        CAST(
          FROM_BIG_ENDIAN_64(
            XXHASH64(
              TO_UTF8(
                JSON_FORMAT(
                  CAST(
                    ARRAY[CAST("i"."customer_hk" AS VARCHAR), CAST("i"."changed_at" AS VARCHAR), CAST("i"."load_date" AS VARCHAR), CAST("i"."customer_name" AS VARCHAR), CAST("i"."segment" AS VARCHAR)] AS JSON
                  )
                )
              )
            )
          ) AS DECIMAL(20,0)
        )
      ),
      0
    ) AS DECIMAL(38,0)
  ) AS "checksum"
FROM "main"."sat_customer" AS "i"
UNION ALL
SELECT
  CAST('input 2' AS VARCHAR) AS "marker",
  FALSE AS "fresh",
  CAST(MAX(CAST("i"."load_date" AS TIMESTAMP(6))) AS TIMESTAMP(6)) AS "newest",
  CAST(COALESCE(COUNT(*), 0) AS DECIMAL(38,0)) AS "rows",
  CAST(
    COALESCE(
      SUM(
        CAST(
          FROM_BIG_ENDIAN_64(
            XXHASH64(
              TO_UTF8(
                JSON_FORMAT(
                  CAST(
                    ARRAY[CAST("i"."customer_hk" AS VARCHAR), CAST("i"."changed_at" AS VARCHAR), CAST("i"."load_date" AS VARCHAR), CAST("i"."city" AS VARCHAR), CAST("i"."country" AS VARCHAR)] AS JSON
                  )
                )
              )
            )
          ) AS DECIMAL(20,0)
        )
      ),
      0
    ) AS DECIMAL(38,0)
  ) AS "checksum"
FROM "main"."sat_address" AS "i"
UNION ALL
SELECT
  CAST('input 3' AS VARCHAR) AS "marker",
  FALSE AS "fresh",
  CAST(MAX(CAST("i"."load_date" AS TIMESTAMP(6))) AS TIMESTAMP(6)) AS "newest",
  CAST(COALESCE(COUNT(*), 0) AS DECIMAL(38,0)) AS "rows",
  CAST(
    COALESCE(
      SUM(
        CAST(
          FROM_BIG_ENDIAN_64(
            XXHASH64(
              TO_UTF8(
                JSON_FORMAT(
                  CAST(
                    ARRAY[CAST("i"."customer_hk" AS VARCHAR), CAST("i"."load_date" AS VARCHAR), CAST("i"."customer_no" AS VARCHAR)] AS JSON
                  )
                )
              )
            )
          ) AS DECIMAL(20,0)
        )
      ),
      0
    ) AS DECIMAL(38,0)
  ) AS "checksum"
FROM "main"."hub_customer" AS "i";

-- Scratch table "_vf_stored"
SELECT
  CAST(COALESCE(COUNT(*), 0) AS DECIMAL(38,0)) AS "rows",
  CAST(
    COALESCE(
      SUM(
        CAST(
          FROM_BIG_ENDIAN_64(
            XXHASH64(
              TO_UTF8(
                JSON_FORMAT(
                  CAST(
                    ARRAY[CAST("customer_hk" AS VARCHAR), CAST("customer_no" AS VARCHAR), CAST("customer_name" AS VARCHAR), CAST("segment" AS VARCHAR), CAST("city" AS VARCHAR), CAST("country" AS VARCHAR), CAST("record_source" AS VARCHAR), CAST("changed_at" AS VARCHAR), CAST("valid_from" AS VARCHAR), CAST("valid_to" AS VARCHAR)] AS JSON
                  )
                )
              )
            )
          ) AS DECIMAL(20,0)
        )
      ),
      0
    ) AS DECIMAL(38,0)
  ) AS "checksum"
FROM "vf main.customer_history" AS "customer_history";

-- Scratch table "_vf_stale"
SELECT
  CAST('model' AS VARCHAR) AS "marker";

-- Scratch table "_vf_repeated_1"
SELECT
  "_vf_key"
FROM (
  SELECT
    CASE
      WHEN "l"."customer_hk" IS NULL
      THEN CAST(
        FAIL(
          '<vaultflow>' || (
            'satellite ''sat_customer'' has a NULL hash key at the time ' || COALESCE(CAST(CAST("l"."changed_at" AS TIMESTAMP(6)) AS VARCHAR), 'NULL') || '
Correct the row, or leave it out.'
          ) || '<vaultflow>'
        ) AS VARCHAR
      )
      ELSE "l"."customer_hk"
    END AS "_vf_key",
    CASE
      WHEN CAST("l"."changed_at" AS TIMESTAMP(6)) IS NULL
      THEN CAST(
        FAIL(
          '<vaultflow>' || (
            'satellite ''sat_customer'' has a NULL in its timestamp ''changed_at'' for the key ' || COALESCE("l"."customer_hk", 'NULL') || '
Correct the row, or leave it out.'
          ) || '<vaultflow>'
        ) AS TIMESTAMP(6)
      )
      ELSE CAST("l"."changed_at" AS TIMESTAMP(6))
    END AS "_vf_at",
    CAST("l"."load_date" AS TIMESTAMP(6)) AS "_vf_loaded"
  FROM "main"."sat_customer" AS "l"
  WHERE
    TRUE
) AS "v"
GROUP BY
  "_vf_key",
  "_vf_at",
  "_vf_loaded"
HAVING
  COUNT(*) > 1;

-- Scratch table "_vf_repeated_2"
SELECT
  "_vf_key"
FROM (
  SELECT
    CASE
      WHEN "l"."customer_hk" IS NULL
      THEN CAST(
        FAIL(
          '<vaultflow>' || (
            'satellite ''sat_address'' has a NULL hash key at the time ' || COALESCE(CAST(CAST("l"."changed_at" AS TIMESTAMP(6)) AS VARCHAR), 'NULL') || '
Correct the row, or leave it out.'
          ) || '<vaultflow>'
        ) AS VARCHAR
      )
      ELSE "l"."customer_hk"
    END AS "_vf_key",
    CASE
      WHEN CAST("l"."changed_at" AS TIMESTAMP(6)) IS NULL
      THEN CAST(
        FAIL(
          '<vaultflow>' || (
            'satellite ''sat_address'' has a NULL in its timestamp ''changed_at'' for the key ' || COALESCE("l"."customer_hk", 'NULL') || '
Correct the row, or leave it out.'
          ) || '<vaultflow>'
        ) AS TIMESTAMP(6)
      )
      ELSE CAST("l"."changed_at" AS TIMESTAMP(6))
    END AS "_vf_at",
    CAST("l"."load_date" AS TIMESTAMP(6)) AS "_vf_loaded"
  FROM "main"."sat_address" AS "l"
  WHERE
    TRUE
) AS "v"
GROUP BY
  "_vf_key",
  "_vf_at",
  "_vf_loaded"
HAVING
  COUNT(*) > 1;

-- Only if this returns a row: SELECT 1 FROM "_vf_repeated_1" LIMIT 1
-- Fails if it returns a row: satellite 'sat_customer' has different rows for one key and time, and nothing says which is newer
SELECT
  *
FROM (
  SELECT
    "_vf_key" AS "customer_hk",
    "_vf_at" AS "changed_at",
    "_vf_value_0" AS "customer_name",
    "_vf_value_1" AS "segment"
  FROM (
    SELECT
      "e".*,
      MAX(CASE WHEN "_vf_tier" = 1 AND "_vf_differs" THEN 1 ELSE 0 END) OVER (PARTITION BY "_vf_key", "_vf_at") AS "_vf_undecided"
    FROM (
      SELECT
        "e".*,
        ROW_NUMBER() OVER (
          PARTITION BY "_vf_key", "_vf_at"
          ORDER BY "_vf_loaded" DESC, "_vf_value_0" DESC, "_vf_value_1" DESC
        ) AS "_vf_rank",
        RANK() OVER (PARTITION BY "_vf_key", "_vf_at" ORDER BY "_vf_loaded" DESC) AS "_vf_tier",
        "_vf_value_0" IS DISTINCT FROM FIRST_VALUE("_vf_value_0") OVER (
          PARTITION BY "_vf_key", "_vf_at"
          ORDER BY "_vf_loaded" DESC, "_vf_value_0" DESC, "_vf_value_1" DESC
        )
        OR "_vf_value_1" IS DISTINCT FROM FIRST_VALUE("_vf_value_1") OVER (
          PARTITION BY "_vf_key", "_vf_at"
          ORDER BY "_vf_loaded" DESC, "_vf_value_0" DESC, "_vf_value_1" DESC
        ) AS "_vf_differs"
      FROM (
        SELECT
          CASE
            WHEN "l"."customer_hk" IS NULL
            THEN CAST(
              FAIL(
                '<vaultflow>' || (
                  'satellite ''sat_customer'' has a NULL hash key at the time ' || COALESCE(CAST(CAST("l"."changed_at" AS TIMESTAMP(6)) AS VARCHAR), 'NULL') || '
Correct the row, or leave it out.'
                ) || '<vaultflow>'
              ) AS VARCHAR
            )
            ELSE "l"."customer_hk"
          END AS "_vf_key",
          CASE
            WHEN CAST("l"."changed_at" AS TIMESTAMP(6)) IS NULL
            THEN CAST(
              FAIL(
                '<vaultflow>' || (
                  'satellite ''sat_customer'' has a NULL in its timestamp ''changed_at'' for the key ' || COALESCE("l"."customer_hk", 'NULL') || '
Correct the row, or leave it out.'
                ) || '<vaultflow>'
              ) AS TIMESTAMP(6)
            )
            ELSE CAST("l"."changed_at" AS TIMESTAMP(6))
          END AS "_vf_at",
          CAST("l"."load_date" AS TIMESTAMP(6)) AS "_vf_loaded",
          "l"."customer_name" AS "_vf_value_0",
          "l"."segment" AS "_vf_value_1"
        FROM "main"."sat_customer" AS "l"
        WHERE
          "l"."customer_hk" IN (
            SELECT
              "_vf_key"
            FROM "_vf_repeated_1"
          )
      ) AS "e"
    ) AS "e"
  ) AS "e"
  WHERE
    "_vf_undecided" = 1 AND "_vf_tier" = 1
) AS "faults"
LIMIT 5;

-- Only if this returns a row: SELECT 1 FROM "_vf_repeated_2" LIMIT 1
-- Fails if it returns a row: satellite 'sat_address' has different rows for one key and time, and nothing says which is newer
SELECT
  *
FROM (
  SELECT
    "_vf_key" AS "customer_hk",
    "_vf_at" AS "changed_at",
    "_vf_value_2" AS "city",
    "_vf_value_3" AS "country"
  FROM (
    SELECT
      "e".*,
      MAX(CASE WHEN "_vf_tier" = 1 AND "_vf_differs" THEN 1 ELSE 0 END) OVER (PARTITION BY "_vf_key", "_vf_at") AS "_vf_undecided"
    FROM (
      SELECT
        "e".*,
        ROW_NUMBER() OVER (
          PARTITION BY "_vf_key", "_vf_at"
          ORDER BY "_vf_loaded" DESC, "_vf_value_2" DESC, "_vf_value_3" DESC
        ) AS "_vf_rank",
        RANK() OVER (PARTITION BY "_vf_key", "_vf_at" ORDER BY "_vf_loaded" DESC) AS "_vf_tier",
        "_vf_value_2" IS DISTINCT FROM FIRST_VALUE("_vf_value_2") OVER (
          PARTITION BY "_vf_key", "_vf_at"
          ORDER BY "_vf_loaded" DESC, "_vf_value_2" DESC, "_vf_value_3" DESC
        )
        OR "_vf_value_3" IS DISTINCT FROM FIRST_VALUE("_vf_value_3") OVER (
          PARTITION BY "_vf_key", "_vf_at"
          ORDER BY "_vf_loaded" DESC, "_vf_value_2" DESC, "_vf_value_3" DESC
        ) AS "_vf_differs"
      FROM (
        SELECT
          CASE
            WHEN "l"."customer_hk" IS NULL
            THEN CAST(
              FAIL(
                '<vaultflow>' || (
                  'satellite ''sat_address'' has a NULL hash key at the time ' || COALESCE(CAST(CAST("l"."changed_at" AS TIMESTAMP(6)) AS VARCHAR), 'NULL') || '
Correct the row, or leave it out.'
                ) || '<vaultflow>'
              ) AS VARCHAR
            )
            ELSE "l"."customer_hk"
          END AS "_vf_key",
          CASE
            WHEN CAST("l"."changed_at" AS TIMESTAMP(6)) IS NULL
            THEN CAST(
              FAIL(
                '<vaultflow>' || (
                  'satellite ''sat_address'' has a NULL in its timestamp ''changed_at'' for the key ' || COALESCE("l"."customer_hk", 'NULL') || '
Correct the row, or leave it out.'
                ) || '<vaultflow>'
              ) AS TIMESTAMP(6)
            )
            ELSE CAST("l"."changed_at" AS TIMESTAMP(6))
          END AS "_vf_at",
          CAST("l"."load_date" AS TIMESTAMP(6)) AS "_vf_loaded",
          "l"."city" AS "_vf_value_2",
          "l"."country" AS "_vf_value_3"
        FROM "main"."sat_address" AS "l"
        WHERE
          "l"."customer_hk" IN (
            SELECT
              "_vf_key"
            FROM "_vf_repeated_2"
          )
      ) AS "e"
    ) AS "e"
  ) AS "e"
  WHERE
    "_vf_undecided" = 1 AND "_vf_tier" = 1
) AS "faults"
LIMIT 5;

-- Scratch table "_vf_leg_1"
SELECT
  "_vf_key",
  "_vf_at",
  "_vf_value_0",
  "_vf_value_1",
  CASE
    WHEN "_vf_value_0" IS DISTINCT FROM LAG("_vf_value_0") OVER (PARTITION BY "_vf_key" ORDER BY "_vf_at")
    OR "_vf_value_1" IS DISTINCT FROM LAG("_vf_value_1") OVER (PARTITION BY "_vf_key" ORDER BY "_vf_at")
    THEN 1
    ELSE 0
  END AS "_vf_opens"
FROM (
  SELECT
    "e".*,
    LEAD("_vf_at") OVER (
      PARTITION BY "_vf_key"
      ORDER BY "_vf_at", "_vf_loaded" NULLS FIRST, "_vf_value_0" NULLS FIRST, "_vf_value_1" NULLS FIRST
    ) AS "_vf_next"
  FROM (
    SELECT
      CASE
        WHEN "l"."customer_hk" IS NULL
        THEN CAST(
          FAIL(
            '<vaultflow>' || (
              'satellite ''sat_customer'' has a NULL hash key at the time ' || COALESCE(CAST(CAST("l"."changed_at" AS TIMESTAMP(6)) AS VARCHAR), 'NULL') || '
Correct the row, or leave it out.'
            ) || '<vaultflow>'
          ) AS VARCHAR
        )
        ELSE "l"."customer_hk"
      END AS "_vf_key",
      CASE
        WHEN CAST("l"."changed_at" AS TIMESTAMP(6)) IS NULL
        THEN CAST(
          FAIL(
            '<vaultflow>' || (
              'satellite ''sat_customer'' has a NULL in its timestamp ''changed_at'' for the key ' || COALESCE("l"."customer_hk", 'NULL') || '
Correct the row, or leave it out.'
            ) || '<vaultflow>'
          ) AS TIMESTAMP(6)
        )
        ELSE CAST("l"."changed_at" AS TIMESTAMP(6))
      END AS "_vf_at",
      CAST("l"."load_date" AS TIMESTAMP(6)) AS "_vf_loaded",
      "l"."customer_name" AS "_vf_value_0",
      "l"."segment" AS "_vf_value_1"
    FROM "main"."sat_customer" AS "l"
    WHERE
      TRUE
  ) AS "e"
) AS "e"
WHERE
  "_vf_next" IS DISTINCT FROM "_vf_at";

-- Scratch table "_vf_leg_2"
SELECT
  "_vf_key",
  "_vf_at",
  "_vf_value_2",
  "_vf_value_3",
  CASE
    WHEN "_vf_value_2" IS DISTINCT FROM LAG("_vf_value_2") OVER (PARTITION BY "_vf_key" ORDER BY "_vf_at")
    OR "_vf_value_3" IS DISTINCT FROM LAG("_vf_value_3") OVER (PARTITION BY "_vf_key" ORDER BY "_vf_at")
    THEN 1
    ELSE 0
  END AS "_vf_opens"
FROM (
  SELECT
    "e".*,
    LEAD("_vf_at") OVER (
      PARTITION BY "_vf_key"
      ORDER BY "_vf_at", "_vf_loaded" NULLS FIRST, "_vf_value_2" NULLS FIRST, "_vf_value_3" NULLS FIRST
    ) AS "_vf_next"
  FROM (
    SELECT
      CASE
        WHEN "l"."customer_hk" IS NULL
        THEN CAST(
          FAIL(
            '<vaultflow>' || (
              'satellite ''sat_address'' has a NULL hash key at the time ' || COALESCE(CAST(CAST("l"."changed_at" AS TIMESTAMP(6)) AS VARCHAR), 'NULL') || '
Correct the row, or leave it out.'
            ) || '<vaultflow>'
          ) AS VARCHAR
        )
        ELSE "l"."customer_hk"
      END AS "_vf_key",
      CASE
        WHEN CAST("l"."changed_at" AS TIMESTAMP(6)) IS NULL
        THEN CAST(
          FAIL(
            '<vaultflow>' || (
              'satellite ''sat_address'' has a NULL in its timestamp ''changed_at'' for the key ' || COALESCE("l"."customer_hk", 'NULL') || '
Correct the row, or leave it out.'
            ) || '<vaultflow>'
          ) AS TIMESTAMP(6)
        )
        ELSE CAST("l"."changed_at" AS TIMESTAMP(6))
      END AS "_vf_at",
      CAST("l"."load_date" AS TIMESTAMP(6)) AS "_vf_loaded",
      "l"."city" AS "_vf_value_2",
      "l"."country" AS "_vf_value_3"
    FROM "main"."sat_address" AS "l"
    WHERE
      TRUE
  ) AS "e"
) AS "e"
WHERE
  "_vf_next" IS DISTINCT FROM "_vf_at";

-- Scratch table "_vf_new"
SELECT
  "_vf_input_0" AS "customer_hk",
  "_vf_input_1" AS "customer_no",
  "_vf_input_2" AS "customer_name",
  "_vf_input_3" AS "segment",
  "_vf_input_4" AS "city",
  "_vf_input_5" AS "country",
  "_vf_input_6" AS "record_source",
  CAST("_vf_input_7" AS TIMESTAMP(6)) AS "changed_at",
  CAST("_vf_input_8" AS TIMESTAMP(6)) AS "valid_from",
  CAST("_vf_input_9" AS TIMESTAMP(6)) AS "valid_to"
FROM (
  SELECT
    "v"."_vf_key" AS "_vf_input_0",
    "h"."customer_no" AS "_vf_input_1",
    "v"."_vf_target_1" AS "_vf_input_2",
    "v"."_vf_target_2" AS "_vf_input_3",
    "v"."_vf_target_3" AS "_vf_input_4",
    "v"."_vf_target_4" AS "_vf_input_5",
    SUBSTR("v"."_vf_source", 1, 100) AS "_vf_input_6",
    "v"."_vf_last" AS "_vf_input_7",
    "v"."_vf_from" AS "_vf_input_8",
    "v"."_vf_to" AS "_vf_input_9"
  FROM (
    SELECT
      "s"."_vf_key",
      "s"."_vf_first",
      "s"."_vf_last",
      CASE
        WHEN "s"."_vf_first" = "s"."_vf_earliest"
        THEN CAST('1900-01-01 00:00:00' AS TIMESTAMP(6))
        WHEN "s"."_vf_first" <= CAST('1900-01-01 00:00:00' AS TIMESTAMP(6))
        OR "s"."_vf_first" >= CAST('9999-12-31 23:59:59' AS TIMESTAMP(6))
        THEN CAST(
          FAIL(
            '<vaultflow>' || (
              'the key ' || "s"."_vf_key" || ' changes at ' || CASE
                WHEN STRPOS(CAST(CAST("s"."_vf_first" AS TIMESTAMP(6)) AS VARCHAR), '.') > 0
                THEN RTRIM(RTRIM(CAST(CAST("s"."_vf_first" AS TIMESTAMP(6)) AS VARCHAR), '0'), '.')
                ELSE CAST(CAST("s"."_vf_first" AS TIMESTAMP(6)) AS VARCHAR)
              END || ', which is not between the open start and the open end
' || 'Correct the row, or the sentinels.'
            ) || '<vaultflow>'
          ) AS TIMESTAMP(6)
        )
        ELSE "s"."_vf_first"
      END AS "_vf_from",
      COALESCE("s"."_vf_to", CAST('9999-12-31 23:59:59' AS TIMESTAMP(6))) AS "_vf_to",
      "l0"."_vf_value_0" AS "_vf_target_1",
      "l0"."_vf_value_1" AS "_vf_target_2",
      "l1"."_vf_value_2" AS "_vf_target_3",
      "l1"."_vf_value_3" AS "_vf_target_4",
      CONCAT_WS(
        ', ',
        CASE WHEN "s"."_vf_pointer_1" >= "s"."_vf_first" THEN 'sat_address' END,
        CASE WHEN "s"."_vf_pointer_0" >= "s"."_vf_first" THEN 'sat_customer' END
      ) AS "_vf_source"
    FROM (
      SELECT
        "_vf_key",
        "_vf_pointer_0",
        "_vf_pointer_1",
        "_vf_first",
        "_vf_earliest",
        "_vf_last",
        "_vf_to"
      FROM (
        SELECT
          "_vf_key",
          MAX(CASE WHEN "_vf_leg" = 0 THEN "_vf_at" END) OVER (PARTITION BY "_vf_key" ORDER BY "_vf_at", "_vf_opens" DESC) AS "_vf_pointer_0",
          MAX(CASE WHEN "_vf_leg" = 1 THEN "_vf_at" END) OVER (PARTITION BY "_vf_key" ORDER BY "_vf_at", "_vf_opens" DESC) AS "_vf_pointer_1",
          COALESCE(
            MAX(CASE WHEN "_vf_opens" = 1 THEN "_vf_at" END) OVER (PARTITION BY "_vf_key" ORDER BY "_vf_at", "_vf_opens" DESC),
            FIRST_VALUE("_vf_at") OVER (PARTITION BY "_vf_key" ORDER BY "_vf_at", "_vf_opens" DESC)
          ) AS "_vf_first",
          FIRST_VALUE("_vf_at") OVER (PARTITION BY "_vf_key" ORDER BY "_vf_at", "_vf_opens" DESC) AS "_vf_earliest",
          "_vf_at" AS "_vf_last",
          LEAD("_vf_at") OVER (PARTITION BY "_vf_key" ORDER BY "_vf_at", "_vf_opens" DESC) AS "_vf_to",
          LEAD("_vf_opens") OVER (PARTITION BY "_vf_key" ORDER BY "_vf_at", "_vf_opens" DESC) AS "_vf_next_opens"
        FROM (
          SELECT
            "_vf_key",
            "_vf_at",
            "_vf_opens",
            0 AS "_vf_leg"
          FROM "_vf_leg_1"
          UNION ALL
          SELECT
            "_vf_key",
            "_vf_at",
            "_vf_opens",
            1 AS "_vf_leg"
          FROM "_vf_leg_2"
        ) AS "e"
      ) AS "e"
      WHERE
        "_vf_to" IS NULL OR (
          "_vf_to" > "_vf_last" AND "_vf_next_opens" = 1
        )
    ) AS "s"
    LEFT JOIN "_vf_leg_1" AS "l0"
      ON "l0"."_vf_key" = "s"."_vf_key" AND "l0"."_vf_at" = "s"."_vf_pointer_0"
    LEFT JOIN "_vf_leg_2" AS "l1"
      ON "l1"."_vf_key" = "s"."_vf_key" AND "l1"."_vf_at" = "s"."_vf_pointer_1"
  ) AS "v"
  LEFT JOIN "main"."hub_customer" AS "h"
    ON "h"."customer_hk" = "v"."_vf_key"
) AS "c";

-- Scratch table "_vf_different"
SELECT
  "customer_hk",
  "customer_no",
  "customer_name",
  "segment",
  "city",
  "country",
  "record_source",
  "changed_at",
  "valid_from",
  "valid_to",
  CAST(SUM("_vf_weight") AS INTEGER) AS "_vf_weight"
FROM (
  SELECT
    "customer_hk",
    "customer_no",
    "customer_name",
    "segment",
    "city",
    "country",
    "record_source",
    "changed_at",
    "valid_from",
    "valid_to",
    1 AS "_vf_weight"
  FROM "_vf_new"
  UNION ALL
  SELECT
    "customer_hk",
    "customer_no",
    "customer_name",
    "segment",
    "city",
    "country",
    "record_source",
    "changed_at",
    "valid_from",
    "valid_to",
    -1 AS "_vf_weight"
  FROM "vf main.customer_history" AS "t"
) AS "b"
GROUP BY
  "customer_hk",
  "customer_no",
  "customer_name",
  "segment",
  "city",
  "country",
  "record_source",
  "changed_at",
  "valid_from",
  "valid_to"
HAVING
  SUM("_vf_weight") <> 0;

-- Only if this returns a row: SELECT 1 WHERE EXISTS( SELECT 1 FROM "_vf_different" WHERE "_vf_weight" < 0 )
-- Fails if it returns a row: its inputs now give so few rows that it would lose a share of its own: more than 50% of the table
SELECT
  *
FROM (
  SELECT
    "n"."rows to delete",
    "n"."of"
  FROM (
    SELECT
      "before" - "after" AS "rows to delete",
      "before" AS "of"
    FROM (
      SELECT
        (
          SELECT
            "rows"
          FROM "_vf_stored"
        ) AS "before",
        (
          SELECT
            (
              SELECT
                "rows"
              FROM "_vf_stored"
            ) + SUM("_vf_weight")
          FROM "_vf_different"
        ) AS "after"
    ) AS "sizes"
  ) AS "n"
  WHERE
    "n"."rows to delete" >= 20 AND "n"."rows to delete" > (
      "n"."of" * 0.5
    )
) AS "faults"
LIMIT 5;

-- Only if this returns a row: SELECT 1 WHERE EXISTS( SELECT 1 FROM "_vf_different" WHERE "_vf_weight" < 0 )
-- Rows to remove in main.customer_history, which is written at the end
SELECT
  "t"."customer_hk",
  "t"."customer_no",
  "t"."customer_name",
  "t"."segment",
  "t"."city",
  "t"."country",
  "t"."record_source",
  "t"."changed_at",
  "t"."valid_from",
  "t"."valid_to"
FROM "vf main.customer_history" AS "t"
WHERE
  EXISTS(
    SELECT
      1
    FROM (
      SELECT
        "customer_hk"
      FROM "_vf_different"
    ) AS "s"
    WHERE
      "t"."customer_hk" = "s"."customer_hk"
  );

-- Only if this returns a row: SELECT 1 WHERE EXISTS( SELECT 1 FROM "_vf_different" WHERE "_vf_weight" < 0 )
-- Rows to add in main.customer_history, which is written at the end
SELECT
  CAST("s"."customer_hk" AS VARCHAR) AS "_vf_new_0",
  CAST("s"."customer_no" AS VARCHAR) AS "_vf_new_1",
  CAST("s"."customer_name" AS VARCHAR) AS "_vf_new_2",
  CAST("s"."segment" AS VARCHAR) AS "_vf_new_3",
  CAST("s"."city" AS VARCHAR) AS "_vf_new_4",
  CAST("s"."country" AS VARCHAR) AS "_vf_new_5",
  CAST("s"."record_source" AS VARCHAR) AS "_vf_new_6",
  CAST("s"."changed_at" AS TIMESTAMP(6)) AS "_vf_new_7",
  CAST("s"."valid_from" AS TIMESTAMP(6)) AS "_vf_new_8",
  CAST("s"."valid_to" AS TIMESTAMP(6)) AS "_vf_new_9"
FROM (
  SELECT
    "n"."customer_hk",
    "n"."customer_no",
    "n"."customer_name",
    "n"."segment",
    "n"."city",
    "n"."country",
    "n"."record_source",
    "n"."changed_at",
    "n"."valid_from",
    "n"."valid_to"
  FROM (
    SELECT
      "t"."customer_hk",
      "t"."customer_no",
      "t"."customer_name",
      "t"."segment",
      "t"."city",
      "t"."country",
      "t"."record_source",
      "t"."changed_at",
      "t"."valid_from",
      "t"."valid_to"
    FROM "_vf_new" AS "t"
    WHERE
      EXISTS(
        SELECT
          1
        FROM (
          SELECT
            "customer_hk"
          FROM "_vf_different"
        ) AS "s"
        WHERE
          "t"."customer_hk" = "s"."customer_hk"
      )
  ) AS "n"
) AS "s";

-- Only if this returns a row: SELECT 1 WHERE NOT EXISTS( SELECT 1 FROM "_vf_different" WHERE "_vf_weight" < 0 )
-- Rows to add in main.customer_history, which is written at the end
SELECT
  CAST("s"."customer_hk" AS VARCHAR) AS "_vf_new_0",
  CAST("s"."customer_no" AS VARCHAR) AS "_vf_new_1",
  CAST("s"."customer_name" AS VARCHAR) AS "_vf_new_2",
  CAST("s"."segment" AS VARCHAR) AS "_vf_new_3",
  CAST("s"."city" AS VARCHAR) AS "_vf_new_4",
  CAST("s"."country" AS VARCHAR) AS "_vf_new_5",
  CAST("s"."record_source" AS VARCHAR) AS "_vf_new_6",
  CAST("s"."changed_at" AS TIMESTAMP(6)) AS "_vf_new_7",
  CAST("s"."valid_from" AS TIMESTAMP(6)) AS "_vf_new_8",
  CAST("s"."valid_to" AS TIMESTAMP(6)) AS "_vf_new_9"
FROM (
  SELECT
    "n"."customer_hk",
    "n"."customer_no",
    "n"."customer_name",
    "n"."segment",
    "n"."city",
    "n"."country",
    "n"."record_source",
    "n"."changed_at",
    "n"."valid_from",
    "n"."valid_to"
  FROM (
    SELECT
      "customer_hk",
      "customer_no",
      "customer_name",
      "segment",
      "city",
      "country",
      "record_source",
      "changed_at",
      "valid_from",
      "valid_to"
    FROM "_vf_different"
  ) AS "n"
) AS "s";

-- Scratch table "_vf_notes"
SELECT
  CAST('input 1' AS VARCHAR) AS "marker",
  CONCAT_WS(
    '|',
    COALESCE(CAST(MAX("newest") AS VARCHAR), ''),
    CAST(COALESCE(SUM("rows"), 0) AS VARCHAR),
    CAST(COALESCE(SUM("checksum"), 0) AS VARCHAR)
  ) AS "value"
FROM "_vf_marks"
WHERE
  "marker" = 'input 1'
UNION ALL
SELECT
  CAST('input 2' AS VARCHAR) AS "marker",
  CONCAT_WS(
    '|',
    COALESCE(CAST(MAX("newest") AS VARCHAR), ''),
    CAST(COALESCE(SUM("rows"), 0) AS VARCHAR),
    CAST(COALESCE(SUM("checksum"), 0) AS VARCHAR)
  ) AS "value"
FROM "_vf_marks"
WHERE
  "marker" = 'input 2'
UNION ALL
SELECT
  CAST('input 3' AS VARCHAR) AS "marker",
  CONCAT_WS(
    '|',
    COALESCE(CAST(MAX("newest") AS VARCHAR), ''),
    CAST(COALESCE(SUM("rows"), 0) AS VARCHAR),
    CAST(COALESCE(SUM("checksum"), 0) AS VARCHAR)
  ) AS "value"
FROM "_vf_marks"
WHERE
  "marker" = 'input 3'
UNION ALL
SELECT
  CAST('target' AS VARCHAR),
  CONCAT_WS(
    '|',
    '',
    CAST(COALESCE(SUM("rows"), 0) AS VARCHAR),
    CAST(COALESCE(SUM("checksum"), 0) AS VARCHAR)
  )
FROM (
  SELECT
    *
  FROM "_vf_stored"
  UNION ALL
  SELECT
    CAST(COALESCE(SUM("_vf_weight"), 0) AS DECIMAL(38,0)) AS "rows",
    CAST(
      COALESCE(
        SUM(
          CAST(
            CAST(
              FROM_BIG_ENDIAN_64(
                XXHASH64(
                  TO_UTF8(
                    JSON_FORMAT(
                      CAST(
                        ARRAY[CAST("customer_hk" AS VARCHAR), CAST("customer_no" AS VARCHAR), CAST("customer_name" AS VARCHAR), CAST("segment" AS VARCHAR), CAST("city" AS VARCHAR), CAST("country" AS VARCHAR), CAST("record_source" AS VARCHAR), CAST("changed_at" AS VARCHAR), CAST("valid_from" AS VARCHAR), CAST("valid_to" AS VARCHAR)] AS JSON
                      )
                    )
                  )
                )
              ) AS DECIMAL(20,0)
            ) AS DECIMAL(20,0)
          ) * "_vf_weight"
        ),
        0
      ) AS DECIMAL(38,0)
    ) AS "checksum"
  FROM "_vf_different"
) AS "t"
UNION ALL
SELECT
  CAST('model' AS VARCHAR),
  CAST('c411a947f002733e228022feb18e9c5804d6a003f24cb0f4d9ef06caed901bc6' AS VARCHAR);

-- Rows to remove in main.vaultflow_state, which is written at the end
SELECT
  "t"."table_name",
  "t"."marker",
  "t"."value",
  "t"."load_date"
FROM "vf main.vaultflow_state" AS "t"
WHERE
  "t"."table_name" = 'main.customer_history'
  AND NOT EXISTS(
    SELECT
      1
    FROM "_vf_notes" AS "s"
    WHERE
      "t"."marker" = "s"."marker" AND "t"."value" = "s"."value"
  );

-- Rows to add in main.vaultflow_state, which is written at the end
SELECT
  CAST("s"."table_name" AS VARCHAR) AS "_vf_new_0",
  CAST("s"."marker" AS VARCHAR) AS "_vf_new_1",
  CAST("s"."value" AS VARCHAR) AS "_vf_new_2",
  CAST("s"."load_date" AS TIMESTAMP(6)) AS "_vf_new_3"
FROM (
  SELECT
    'main.customer_history' AS "table_name",
    "s"."marker",
    "s"."value",
    CAST('2025-02-28 23:00:00' AS TIMESTAMP(6)) AS "load_date"
  FROM "_vf_notes" AS "s"
  WHERE
    NOT EXISTS(
      SELECT
        1
      FROM "vf main.vaultflow_state" AS "t"
      WHERE
        "t"."table_name" = 'main.customer_history'
        AND "t"."marker" = "s"."marker"
        AND "t"."value" = "s"."value"
    )
) AS "s";

-- Rows read
SELECT
  SUM("rows")
FROM "_vf_marks"
WHERE
  "marker" IN ('input 1', 'input 2');

COMMIT;

-- PIT table pit_customer, declared at shop/models/shop.hbv:52

BEGIN;

-- Scratch table "_vf_marks"
SELECT
  CAST('input 1' AS VARCHAR) AS "marker",
  FALSE AS "fresh",
  CAST(MAX(CAST("i"."load_date" AS TIMESTAMP(6))) AS TIMESTAMP(6)) AS "newest",
  CAST(COALESCE(COUNT(*), 0) AS DECIMAL(38,0)) AS "rows",
  CAST(
    COALESCE(
      SUM(
        CAST(
          FROM_BIG_ENDIAN_64(
            XXHASH64(
              TO_UTF8(
                JSON_FORMAT(
                  CAST(
                    ARRAY[CAST("i"."customer_hk" AS VARCHAR), CAST("i"."load_date" AS VARCHAR)] AS JSON
                  )
                )
              )
            )
          ) AS DECIMAL(20,0)
        )
      ),
      0
    ) AS DECIMAL(38,0)
  ) AS "checksum"
FROM "main"."hub_customer" AS "i"
UNION ALL
SELECT
  CAST('input 2' AS VARCHAR) AS "marker",
  FALSE AS "fresh",
  CAST(MAX(CAST("i"."load_date" AS TIMESTAMP(6))) AS TIMESTAMP(6)) AS "newest",
  CAST(COALESCE(COUNT(*), 0) AS DECIMAL(38,0)) AS "rows",
  CAST(
    COALESCE(
      SUM(
        CAST(
          FROM_BIG_ENDIAN_64(
            XXHASH64(
              TO_UTF8(
                JSON_FORMAT(
                  CAST(
                    ARRAY[CAST("i"."customer_hk" AS VARCHAR), CAST("i"."load_date" AS VARCHAR)] AS JSON
                  )
                )
              )
            )
          ) AS DECIMAL(20,0)
        )
      ),
      0
    ) AS DECIMAL(38,0)
  ) AS "checksum"
FROM "main"."sat_customer" AS "i"
UNION ALL
SELECT
  CAST('input 3' AS VARCHAR) AS "marker",
  FALSE AS "fresh",
  CAST(MAX(CAST("i"."load_date" AS TIMESTAMP(6))) AS TIMESTAMP(6)) AS "newest",
  CAST(COALESCE(COUNT(*), 0) AS DECIMAL(38,0)) AS "rows",
  CAST(
    COALESCE(
      SUM(
        CAST(
          FROM_BIG_ENDIAN_64(
            XXHASH64(
              TO_UTF8(
                JSON_FORMAT(
                  CAST(
                    ARRAY[CAST("i"."customer_hk" AS VARCHAR), CAST("i"."load_date" AS VARCHAR)] AS JSON
                  )
                )
              )
            )
          ) AS DECIMAL(20,0)
        )
      ),
      0
    ) AS DECIMAL(38,0)
  ) AS "checksum"
FROM "main"."sat_address" AS "i";

-- Scratch table "_vf_stored"
SELECT
  CAST(COALESCE(COUNT(*), 0) AS DECIMAL(38,0)) AS "rows",
  CAST(
    COALESCE(
      SUM(
        CAST(
          FROM_BIG_ENDIAN_64(
            XXHASH64(
              TO_UTF8(
                JSON_FORMAT(
                  CAST(
                    ARRAY[CAST("customer_hk" AS VARCHAR), CAST("snapshot_date" AS VARCHAR), CAST("sat_customer_ldts" AS VARCHAR), CAST("sat_address_ldts" AS VARCHAR)] AS JSON
                  )
                )
              )
            )
          ) AS DECIMAL(20,0)
        )
      ),
      0
    ) AS DECIMAL(38,0)
  ) AS "checksum"
FROM "vf main.pit_customer" AS "pit_customer";

-- Scratch table "_vf_stale"
SELECT
  CAST('model' AS VARCHAR) AS "marker";

-- Scratch table "_vf_range"
SELECT
  CAST('2025-01-01 00:00:00' AS TIMESTAMP(6)) AS "_vf_start",
  CAST('2025-02-28 00:00:00' AS TIMESTAMP(6)) AS "_vf_end";

-- Scratch table "_vf_spine"
SELECT
  "_vf_at",
  FALSE AS "_vf_known"
FROM (
  SELECT
    (
      "_vf_at" + INTERVAL '1' MONTH
    ) - INTERVAL '1' SECOND AS "_vf_at"
  FROM (
    SELECT
      DATE_ADD('month', (
        "x"."n" * 201
      ) + "y"."n", "_vf_first") AS "_vf_at"
    FROM (
      SELECT
        CAST(DATE_TRUNC('month', "_vf_start") AS TIMESTAMP(6)) AS "_vf_first",
        "_vf_end" AS "_vf_last"
      FROM "_vf_range"
    ) AS "b"
    CROSS JOIN UNNEST(sequence(0, 200)) AS x(n)
    CROSS JOIN UNNEST(sequence(0, 200)) AS y(n)
    WHERE
      (
        (
          "x"."n" * 201
        ) + "y"."n"
      ) <= DATE_DIFF('month', "_vf_first", "_vf_last")
  ) AS "p"
  WHERE
    (
      (
        "_vf_at" + INTERVAL '1' MONTH
      ) - INTERVAL '1' SECOND
    ) >= (
      SELECT
        "_vf_start"
      FROM "_vf_range"
    )
    AND (
      (
        "_vf_at" + INTERVAL '1' MONTH
      ) - INTERVAL '1' SECOND
    ) < (
      (
        SELECT
          "_vf_end"
        FROM "_vf_range"
      ) + INTERVAL '1' DAY
    )
) AS "s";

-- Fails if it returns a row: its range has more than 20,000 snapshots
SELECT
  *
FROM (
  SELECT
    COUNT(*) AS "snapshots"
  FROM "_vf_spine"
  HAVING
    COUNT(*) > 20000
) AS "faults"
LIMIT 5;

-- Scratch table "_vf_keys"
SELECT DISTINCT
  "_vf_key"
FROM (
  SELECT
    "i"."customer_hk" AS "_vf_key"
  FROM "main"."hub_customer" AS "i"
  WHERE
    FALSE
  UNION ALL
  SELECT
    "i"."customer_hk" AS "_vf_key"
  FROM "main"."sat_customer" AS "i"
  WHERE
    FALSE
    AND CAST("i"."load_date" AS TIMESTAMP(6)) <= (
      SELECT
        MAX("_vf_at")
      FROM "_vf_spine"
      WHERE
        "_vf_known"
    )
  UNION ALL
  SELECT
    "i"."customer_hk" AS "_vf_key"
  FROM "main"."sat_address" AS "i"
  WHERE
    FALSE
    AND CAST("i"."load_date" AS TIMESTAMP(6)) <= (
      SELECT
        MAX("_vf_at")
      FROM "_vf_spine"
      WHERE
        "_vf_known"
    )
) AS "k";

-- Scratch table "_vf_new"
SELECT
  "r"."_vf_key" AS "customer_hk",
  CAST("r"."_vf_at" AS TIMESTAMP(6)) AS "snapshot_date",
  CAST(COALESCE("r"."_vf_pointer_0", "r"."_vf_before_0") AS TIMESTAMP(6)) AS "sat_customer_ldts",
  CAST(COALESCE("r"."_vf_pointer_1", "r"."_vf_before_1") AS TIMESTAMP(6)) AS "sat_address_ldts"
FROM (
  SELECT
    "k"."_vf_key",
    "k"."_vf_before_0",
    "k"."_vf_before_1",
    "m"."_vf_at",
    ARRAY_MAX(FILTER("k"."_vf_times_0", "_vf_time" -> "_vf_time" <= "m"."_vf_at")) AS "_vf_pointer_0",
    ARRAY_MAX(FILTER("k"."_vf_times_1", "_vf_time" -> "_vf_time" <= "m"."_vf_at")) AS "_vf_pointer_1"
  FROM (
    SELECT
      "k".*,
      "h0"."_vf_at" AS "_vf_times_0",
      "h1"."_vf_at" AS "_vf_times_1"
    FROM (
      SELECT
        "h"."_vf_key",
        "p"."sat_customer_ldts" AS "_vf_before_0",
        "p"."sat_address_ldts" AS "_vf_before_1"
      FROM (
        SELECT DISTINCT
          "i"."customer_hk" AS "_vf_key"
        FROM "main"."hub_customer" AS "i"
        WHERE
          NOT (
            "i"."customer_hk" IS NULL
          )
          AND NOT (
            (
              SELECT
                MAX("_vf_at")
              FROM "_vf_spine"
              WHERE
                NOT "_vf_known"
            ) IS NULL
          )
          AND NOT EXISTS(
            SELECT
              1
            FROM "_vf_keys" AS "k"
            WHERE
              "k"."_vf_key" = "i"."customer_hk"
          )
      ) AS "h"
      LEFT JOIN "vf main.pit_customer" AS "p"
        ON "p"."customer_hk" = "h"."_vf_key"
        AND "p"."snapshot_date" = (
          SELECT
            MAX("_vf_at")
          FROM "_vf_spine"
          WHERE
            "_vf_at" < (
              SELECT
                MIN("_vf_at")
              FROM "_vf_spine"
              WHERE
                NOT "_vf_known"
            )
        )
    ) AS "k"
    LEFT JOIN (
      SELECT
        "_vf_key",
        ARRAY_AGG("_vf_at") AS "_vf_at"
      FROM (
        SELECT
          "i"."customer_hk" AS "_vf_key",
          CAST("i"."load_date" AS TIMESTAMP(6)) AS "_vf_at"
        FROM "main"."sat_customer" AS "i"
        WHERE
          CAST("i"."load_date" AS TIMESTAMP(6)) <= (
            SELECT
              MAX("_vf_at")
            FROM "_vf_spine"
            WHERE
              NOT "_vf_known"
          )
          AND (
            (
              SELECT
                MAX("_vf_at")
              FROM "_vf_spine"
              WHERE
                "_vf_at" < (
                  SELECT
                    MIN("_vf_at")
                  FROM "_vf_spine"
                  WHERE
                    NOT "_vf_known"
                )
            ) IS NULL
            OR CAST("i"."load_date" AS TIMESTAMP(6)) > (
              SELECT
                MAX("_vf_at")
              FROM "_vf_spine"
              WHERE
                "_vf_at" < (
                  SELECT
                    MIN("_vf_at")
                  FROM "_vf_spine"
                  WHERE
                    NOT "_vf_known"
                )
            )
          )
      ) AS "h"
      GROUP BY
        "_vf_key"
    ) AS "h0"
      ON "h0"."_vf_key" = "k"."_vf_key"
    LEFT JOIN (
      SELECT
        "_vf_key",
        ARRAY_AGG("_vf_at") AS "_vf_at"
      FROM (
        SELECT
          "i"."customer_hk" AS "_vf_key",
          CAST("i"."load_date" AS TIMESTAMP(6)) AS "_vf_at"
        FROM "main"."sat_address" AS "i"
        WHERE
          CAST("i"."load_date" AS TIMESTAMP(6)) <= (
            SELECT
              MAX("_vf_at")
            FROM "_vf_spine"
            WHERE
              NOT "_vf_known"
          )
          AND (
            (
              SELECT
                MAX("_vf_at")
              FROM "_vf_spine"
              WHERE
                "_vf_at" < (
                  SELECT
                    MIN("_vf_at")
                  FROM "_vf_spine"
                  WHERE
                    NOT "_vf_known"
                )
            ) IS NULL
            OR CAST("i"."load_date" AS TIMESTAMP(6)) > (
              SELECT
                MAX("_vf_at")
              FROM "_vf_spine"
              WHERE
                "_vf_at" < (
                  SELECT
                    MIN("_vf_at")
                  FROM "_vf_spine"
                  WHERE
                    NOT "_vf_known"
                )
            )
          )
      ) AS "h"
      GROUP BY
        "_vf_key"
    ) AS "h1"
      ON "h1"."_vf_key" = "k"."_vf_key"
  ) AS "k"
  CROSS JOIN (
    SELECT
      "_vf_at"
    FROM "_vf_spine"
    WHERE
      NOT "_vf_known"
  ) AS "m"
) AS "r"
UNION ALL
SELECT
  "r"."_vf_key" AS "customer_hk",
  CAST("r"."_vf_at" AS TIMESTAMP(6)) AS "snapshot_date",
  CAST("r"."_vf_pointer_0" AS TIMESTAMP(6)) AS "sat_customer_ldts",
  CAST("r"."_vf_pointer_1" AS TIMESTAMP(6)) AS "sat_address_ldts"
FROM (
  SELECT
    "k"."_vf_key",
    "m"."_vf_at",
    ARRAY_MAX(FILTER("k"."_vf_times_0", "_vf_time" -> "_vf_time" <= "m"."_vf_at")) AS "_vf_pointer_0",
    ARRAY_MAX(FILTER("k"."_vf_times_1", "_vf_time" -> "_vf_time" <= "m"."_vf_at")) AS "_vf_pointer_1"
  FROM (
    SELECT
      "k".*,
      "h0"."_vf_at" AS "_vf_times_0",
      "h1"."_vf_at" AS "_vf_times_1"
    FROM (
      SELECT DISTINCT
        "i"."customer_hk" AS "_vf_key"
      FROM "main"."hub_customer" AS "i"
      WHERE
        NOT (
          "i"."customer_hk" IS NULL
        )
        AND NOT (
          (
            SELECT
              MAX("_vf_at")
            FROM "_vf_spine"
          ) IS NULL
        )
        AND EXISTS(
          SELECT
            1
          FROM "_vf_keys" AS "k"
          WHERE
            "k"."_vf_key" = "i"."customer_hk"
        )
    ) AS "k"
    LEFT JOIN (
      SELECT
        "_vf_key",
        ARRAY_AGG("_vf_at") AS "_vf_at"
      FROM (
        SELECT
          "i"."customer_hk" AS "_vf_key",
          CAST("i"."load_date" AS TIMESTAMP(6)) AS "_vf_at"
        FROM "main"."sat_customer" AS "i"
        WHERE
          EXISTS(
            SELECT
              1
            FROM "_vf_keys" AS "k"
            WHERE
              "k"."_vf_key" = "i"."customer_hk"
          )
          AND CAST("i"."load_date" AS TIMESTAMP(6)) <= (
            SELECT
              MAX("_vf_at")
            FROM "_vf_spine"
          )
      ) AS "h"
      GROUP BY
        "_vf_key"
    ) AS "h0"
      ON "h0"."_vf_key" = "k"."_vf_key"
    LEFT JOIN (
      SELECT
        "_vf_key",
        ARRAY_AGG("_vf_at") AS "_vf_at"
      FROM (
        SELECT
          "i"."customer_hk" AS "_vf_key",
          CAST("i"."load_date" AS TIMESTAMP(6)) AS "_vf_at"
        FROM "main"."sat_address" AS "i"
        WHERE
          EXISTS(
            SELECT
              1
            FROM "_vf_keys" AS "k"
            WHERE
              "k"."_vf_key" = "i"."customer_hk"
          )
          AND CAST("i"."load_date" AS TIMESTAMP(6)) <= (
            SELECT
              MAX("_vf_at")
            FROM "_vf_spine"
          )
      ) AS "h"
      GROUP BY
        "_vf_key"
    ) AS "h1"
      ON "h1"."_vf_key" = "k"."_vf_key"
  ) AS "k"
  CROSS JOIN (
    SELECT
      "_vf_at"
    FROM "_vf_spine"
  ) AS "m"
) AS "r";

-- Scratch table "_vf_different"
SELECT
  "customer_hk",
  "snapshot_date",
  "sat_customer_ldts",
  "sat_address_ldts",
  CAST(SUM("_vf_weight") AS INTEGER) AS "_vf_weight"
FROM (
  SELECT
    "customer_hk",
    "snapshot_date",
    "sat_customer_ldts",
    "sat_address_ldts",
    1 AS "_vf_weight"
  FROM "_vf_new"
  UNION ALL
  SELECT
    "customer_hk",
    "snapshot_date",
    "sat_customer_ldts",
    "sat_address_ldts",
    -1 AS "_vf_weight"
  FROM "vf main.pit_customer" AS "t"
  WHERE
    "t"."snapshot_date" >= (
      SELECT
        "_vf_start"
      FROM "_vf_range"
    )
    AND "t"."snapshot_date" < (
      (
        SELECT
          "_vf_end"
        FROM "_vf_range"
      ) + INTERVAL '1' DAY
    )
    AND NOT FALSE
  UNION ALL
  SELECT
    "customer_hk",
    "snapshot_date",
    "sat_customer_ldts",
    "sat_address_ldts",
    -1 AS "_vf_weight"
  FROM "vf main.pit_customer" AS "t"
  WHERE
    "t"."snapshot_date" >= (
      SELECT
        "_vf_start"
      FROM "_vf_range"
    )
    AND "t"."snapshot_date" < (
      (
        SELECT
          "_vf_end"
        FROM "_vf_range"
      ) + INTERVAL '1' DAY
    )
    AND FALSE
    AND "t"."customer_hk" IN (
      SELECT
        "_vf_key"
      FROM "_vf_keys"
    )
) AS "b"
GROUP BY
  "customer_hk",
  "snapshot_date",
  "sat_customer_ldts",
  "sat_address_ldts"
HAVING
  SUM("_vf_weight") <> 0;

-- Only if this returns a row: SELECT 1 WHERE EXISTS( SELECT 1 FROM "_vf_different" WHERE "_vf_weight" < 0 )
-- Fails if it returns a row: its inputs now give so few rows that it would lose a share of its own: more than 50% of the table
SELECT
  *
FROM (
  SELECT
    "n"."rows to delete",
    "n"."of"
  FROM (
    SELECT
      "before" - "after" AS "rows to delete",
      "before" AS "of"
    FROM (
      SELECT
        (
          SELECT
            "rows"
          FROM "_vf_stored"
        ) AS "before",
        (
          SELECT
            (
              SELECT
                "rows"
              FROM "_vf_stored"
            ) + SUM("_vf_weight")
          FROM "_vf_different"
          WHERE
            "snapshot_date" IN (
              SELECT
                "_vf_at"
              FROM "_vf_spine"
            )
        ) AS "after"
    ) AS "sizes"
  ) AS "n"
  WHERE
    "n"."rows to delete" >= 20 AND "n"."rows to delete" > (
      "n"."of" * 0.5
    )
) AS "faults"
LIMIT 5;

-- Only if this returns a row: SELECT 1 WHERE EXISTS( SELECT 1 FROM "_vf_different" WHERE "_vf_weight" < 0 )
-- Rows to remove in main.pit_customer, which is written at the end
SELECT
  "t"."customer_hk",
  "t"."snapshot_date",
  "t"."sat_customer_ldts",
  "t"."sat_address_ldts"
FROM "vf main.pit_customer" AS "t"
WHERE
  EXISTS(
    SELECT
      1
    FROM (
      SELECT
        "customer_hk",
        "snapshot_date"
      FROM "_vf_different"
    ) AS "s"
    WHERE
      "t"."customer_hk" = "s"."customer_hk"
      AND COALESCE("t"."snapshot_date", CAST('2000-01-01' AS TIMESTAMP(6))) = COALESCE("s"."snapshot_date", CAST('2000-01-01' AS TIMESTAMP(6)))
      AND "t"."snapshot_date" IS NOT DISTINCT FROM "s"."snapshot_date"
  );

-- Only if this returns a row: SELECT 1 WHERE EXISTS( SELECT 1 FROM "_vf_different" WHERE "_vf_weight" < 0 )
-- Rows to add in main.pit_customer, which is written at the end
SELECT
  CAST("s"."customer_hk" AS VARCHAR) AS "_vf_new_0",
  CAST("s"."snapshot_date" AS TIMESTAMP(6)) AS "_vf_new_1",
  CAST("s"."sat_customer_ldts" AS TIMESTAMP(6)) AS "_vf_new_2",
  CAST("s"."sat_address_ldts" AS TIMESTAMP(6)) AS "_vf_new_3"
FROM (
  SELECT
    "n"."customer_hk",
    "n"."snapshot_date",
    "n"."sat_customer_ldts",
    "n"."sat_address_ldts"
  FROM (
    SELECT
      "t"."customer_hk",
      "t"."snapshot_date",
      "t"."sat_customer_ldts",
      "t"."sat_address_ldts"
    FROM "_vf_new" AS "t"
    WHERE
      EXISTS(
        SELECT
          1
        FROM (
          SELECT
            "customer_hk",
            "snapshot_date"
          FROM "_vf_different"
        ) AS "s"
        WHERE
          "t"."customer_hk" = "s"."customer_hk"
          AND COALESCE("t"."snapshot_date", CAST('2000-01-01' AS TIMESTAMP(6))) = COALESCE("s"."snapshot_date", CAST('2000-01-01' AS TIMESTAMP(6)))
          AND "t"."snapshot_date" IS NOT DISTINCT FROM "s"."snapshot_date"
      )
  ) AS "n"
) AS "s";

-- Only if this returns a row: SELECT 1 WHERE NOT EXISTS( SELECT 1 FROM "_vf_different" WHERE "_vf_weight" < 0 )
-- Rows to add in main.pit_customer, which is written at the end
SELECT
  CAST("s"."customer_hk" AS VARCHAR) AS "_vf_new_0",
  CAST("s"."snapshot_date" AS TIMESTAMP(6)) AS "_vf_new_1",
  CAST("s"."sat_customer_ldts" AS TIMESTAMP(6)) AS "_vf_new_2",
  CAST("s"."sat_address_ldts" AS TIMESTAMP(6)) AS "_vf_new_3"
FROM (
  SELECT
    "n"."customer_hk",
    "n"."snapshot_date",
    "n"."sat_customer_ldts",
    "n"."sat_address_ldts"
  FROM (
    SELECT
      "customer_hk",
      "snapshot_date",
      "sat_customer_ldts",
      "sat_address_ldts"
    FROM "_vf_different"
  ) AS "n"
) AS "s";

-- Scratch table "_vf_notes"
SELECT
  CAST('input 1' AS VARCHAR) AS "marker",
  CONCAT_WS(
    '|',
    COALESCE(CAST(MAX("newest") AS VARCHAR), ''),
    CAST(COALESCE(SUM("rows"), 0) AS VARCHAR),
    CAST(COALESCE(SUM("checksum"), 0) AS VARCHAR)
  ) AS "value"
FROM "_vf_marks"
WHERE
  "marker" = 'input 1'
UNION ALL
SELECT
  CAST('input 2' AS VARCHAR) AS "marker",
  CONCAT_WS(
    '|',
    COALESCE(CAST(MAX("newest") AS VARCHAR), ''),
    CAST(COALESCE(SUM("rows"), 0) AS VARCHAR),
    CAST(COALESCE(SUM("checksum"), 0) AS VARCHAR)
  ) AS "value"
FROM "_vf_marks"
WHERE
  "marker" = 'input 2'
UNION ALL
SELECT
  CAST('input 3' AS VARCHAR) AS "marker",
  CONCAT_WS(
    '|',
    COALESCE(CAST(MAX("newest") AS VARCHAR), ''),
    CAST(COALESCE(SUM("rows"), 0) AS VARCHAR),
    CAST(COALESCE(SUM("checksum"), 0) AS VARCHAR)
  ) AS "value"
FROM "_vf_marks"
WHERE
  "marker" = 'input 3'
UNION ALL
SELECT
  CAST('target' AS VARCHAR),
  CONCAT_WS(
    '|',
    '',
    CAST(COALESCE(SUM("rows"), 0) AS VARCHAR),
    CAST(COALESCE(SUM("checksum"), 0) AS VARCHAR)
  )
FROM (
  SELECT
    *
  FROM "_vf_stored"
  UNION ALL
  SELECT
    CAST(COALESCE(SUM("_vf_weight"), 0) AS DECIMAL(38,0)) AS "rows",
    CAST(
      COALESCE(
        SUM(
          CAST(
            CAST(
              FROM_BIG_ENDIAN_64(
                XXHASH64(
                  TO_UTF8(
                    JSON_FORMAT(
                      CAST(
                        ARRAY[CAST("customer_hk" AS VARCHAR), CAST("snapshot_date" AS VARCHAR), CAST("sat_customer_ldts" AS VARCHAR), CAST("sat_address_ldts" AS VARCHAR)] AS JSON
                      )
                    )
                  )
                )
              ) AS DECIMAL(20,0)
            ) AS DECIMAL(20,0)
          ) * "_vf_weight"
        ),
        0
      ) AS DECIMAL(38,0)
    ) AS "checksum"
  FROM "_vf_different"
) AS "t"
UNION ALL
SELECT
  CAST('model' AS VARCHAR),
  CAST('7c347c12bdc19da6c7142c5970ef1793333ff31448d53b050a98e6a84ecd6e8d' AS VARCHAR)
UNION ALL
SELECT
  CAST('range' AS VARCHAR),
  (
    SELECT
      CONCAT_WS('|', CAST("_vf_start" AS VARCHAR), CAST("_vf_end" AS VARCHAR))
    FROM "_vf_range"
  );

-- Rows to remove in main.vaultflow_state, which is written at the end
SELECT
  "t"."table_name",
  "t"."marker",
  "t"."value",
  "t"."load_date"
FROM "vf main.vaultflow_state" AS "t"
WHERE
  "t"."table_name" = 'main.pit_customer'
  AND NOT EXISTS(
    SELECT
      1
    FROM "_vf_notes" AS "s"
    WHERE
      "t"."marker" = "s"."marker" AND "t"."value" = "s"."value"
  );

-- Rows to add in main.vaultflow_state, which is written at the end
SELECT
  CAST("s"."table_name" AS VARCHAR) AS "_vf_new_0",
  CAST("s"."marker" AS VARCHAR) AS "_vf_new_1",
  CAST("s"."value" AS VARCHAR) AS "_vf_new_2",
  CAST("s"."load_date" AS TIMESTAMP(6)) AS "_vf_new_3"
FROM (
  SELECT
    'main.pit_customer' AS "table_name",
    "s"."marker",
    "s"."value",
    CAST('2025-02-28 23:00:00' AS TIMESTAMP(6)) AS "load_date"
  FROM "_vf_notes" AS "s"
  WHERE
    NOT EXISTS(
      SELECT
        1
      FROM "vf main.vaultflow_state" AS "t"
      WHERE
        "t"."table_name" = 'main.pit_customer'
        AND "t"."marker" = "s"."marker"
        AND "t"."value" = "s"."value"
    )
) AS "s";

-- Rows read
SELECT
  SUM("rows")
FROM "_vf_marks"
WHERE
  "marker" IN ('input 1', 'input 2', 'input 3');

COMMIT;

-- SQL table sales_lines, declared at shop/models/shop.hbv:79

BEGIN;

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

COMMIT;

-- dimension dim_customer, declared at shop/models/sales.hdm:7

BEGIN;

-- Scratch table "_vf_source"
SELECT
  "f"."customer_no",
  "f"."customer_name",
  "f"."segment",
  "f"."city",
  "f"."country",
  CAST("f"."valid_from" AS TIMESTAMP(6)) AS "_vf_at"
FROM (
  SELECT
    "customer_no",
    "customer_name",
    "segment",
    "city",
    "country",
    "valid_from"
  FROM "main"."feed_dim_customer"
) AS "f";

-- Fails if it returns a row: rows have a valid_from that is NULL, or not before the open end
SELECT
  *
FROM (
  SELECT
    "s"."_vf_at" AS "valid_from",
    "s"."customer_no",
    "s"."customer_name",
    "s"."segment",
    "s"."city",
    "s"."country"
  FROM "_vf_source" AS "s"
  WHERE
    NOT (
      "s"."customer_no" IS NULL
    )
    AND (
      "s"."_vf_at" IS NULL
      OR "s"."_vf_at" >= CAST('9999-12-31 23:59:59' AS TIMESTAMP(6))
    )
) AS "faults"
LIMIT 5;

-- Fails if it returns a row: rows have a valid_from in the future, which would keep later changes out until then
SELECT
  *
FROM (
  SELECT
    "s"."_vf_at" AS "valid_from",
    "s"."customer_no",
    "s"."customer_name",
    "s"."segment",
    "s"."city",
    "s"."country"
  FROM "_vf_source" AS "s"
  WHERE
    CASE WHEN NOT (
      "s"."customer_no" IS NULL
    ) THEN "s"."_vf_at" END > CAST('2025-03-01 23:00:00' AS TIMESTAMP(6))
) AS "faults"
LIMIT 5;

-- Only if this returns a row: SELECT 1 WHERE EXISTS( SELECT 1 FROM "vf main.dim_customer" AS "t" WHERE ( "t"."is_current" IS DISTINCT FROM ( "t"."date_to" = CAST('9999-12-31 23:59:59' AS TIMESTAMP(6)) ) OR ( "t"."date_to" < CAST('1900-01-01 00:00:00' AS TIMESTAMP(6)) AND "t"."date_to" <= "t"."date_from" ) OR "t"."date_to" IS NULL ) )
-- Rows to update in main.dim_customer, which is written at the end
SELECT
  "t"."customer_key",
  "t"."customer_no",
  "t"."version",
  "t"."date_from",
  "t"."date_to",
  "t"."is_current",
  "t"."customer_name",
  "t"."segment",
  "t"."city",
  "t"."country",
  "t"."load_date",
  CAST("t"."customer_key" AS BIGINT) AS "_vf_new_0",
  CAST("t"."customer_no" AS VARCHAR) AS "_vf_new_1",
  CAST("s"."version" AS INTEGER) AS "_vf_new_2",
  CAST("s"."date_from" AS TIMESTAMP(6)) AS "_vf_new_3",
  CAST("s"."date_to" AS TIMESTAMP(6)) AS "_vf_new_4",
  CAST("s"."is_current" AS BOOLEAN) AS "_vf_new_5",
  CAST("t"."customer_name" AS VARCHAR) AS "_vf_new_6",
  CAST("t"."segment" AS VARCHAR) AS "_vf_new_7",
  CAST("t"."city" AS VARCHAR) AS "_vf_new_8",
  CAST("t"."country" AS VARCHAR) AS "_vf_new_9",
  CAST("t"."load_date" AS TIMESTAMP(6)) AS "_vf_new_10"
FROM "vf main.dim_customer" AS "t"
JOIN (
  SELECT
    1 AS "version",
    CAST('1900-01-01 00:00:00' AS TIMESTAMP(6)) AS "date_from",
    CAST('9999-12-31 23:59:59' AS TIMESTAMP(6)) AS "date_to",
    TRUE AS "is_current"
) AS "s"
  ON "t"."date_from" IS NULL AND "t"."date_to" IS NULL;

-- Only if this returns a row: SELECT 1 WHERE EXISTS( SELECT 1 FROM "vf main.dim_customer" AS "t" WHERE ( "t"."is_current" IS DISTINCT FROM ( "t"."date_to" = CAST('9999-12-31 23:59:59' AS TIMESTAMP(6)) ) OR ( "t"."date_to" < CAST('1900-01-01 00:00:00' AS TIMESTAMP(6)) AND "t"."date_to" <= "t"."date_from" ) OR "t"."date_to" IS NULL ) )
-- Rows to update in main.dim_customer, which is written at the end
SELECT
  "t"."customer_key",
  "t"."customer_no",
  "t"."version",
  "t"."date_from",
  "t"."date_to",
  "t"."is_current",
  "t"."customer_name",
  "t"."segment",
  "t"."city",
  "t"."country",
  "t"."load_date",
  CAST("t"."customer_key" AS BIGINT) AS "_vf_new_0",
  CAST("t"."customer_no" AS VARCHAR) AS "_vf_new_1",
  CAST("t"."version" AS INTEGER) AS "_vf_new_2",
  CAST("t"."date_from" AS TIMESTAMP(6)) AS "_vf_new_3",
  CAST("s"."date_to" AS TIMESTAMP(6)) AS "_vf_new_4",
  CAST("t"."is_current" AS BOOLEAN) AS "_vf_new_5",
  CAST("t"."customer_name" AS VARCHAR) AS "_vf_new_6",
  CAST("t"."segment" AS VARCHAR) AS "_vf_new_7",
  CAST("t"."city" AS VARCHAR) AS "_vf_new_8",
  CAST("t"."country" AS VARCHAR) AS "_vf_new_9",
  CAST("t"."load_date" AS TIMESTAMP(6)) AS "_vf_new_10"
FROM "vf main.dim_customer" AS "t"
JOIN (
  SELECT
    CAST('9999-12-31 23:59:59' AS TIMESTAMP(6)) AS "date_to"
) AS "s"
  ON "t"."date_to" < CAST('1900-01-01 00:00:00' AS TIMESTAMP(6))
  AND "t"."date_to" <= "t"."date_from";

-- Only if this returns a row: SELECT 1 WHERE EXISTS( SELECT 1 FROM "vf main.dim_customer" AS "t" WHERE ( "t"."is_current" IS DISTINCT FROM ( "t"."date_to" = CAST('9999-12-31 23:59:59' AS TIMESTAMP(6)) ) OR ( "t"."date_to" < CAST('1900-01-01 00:00:00' AS TIMESTAMP(6)) AND "t"."date_to" <= "t"."date_from" ) OR "t"."date_to" IS NULL ) )
-- Rows to update in main.dim_customer, which is written at the end
SELECT
  "t"."customer_key",
  "t"."customer_no",
  "t"."version",
  "t"."date_from",
  "t"."date_to",
  "t"."is_current",
  "t"."customer_name",
  "t"."segment",
  "t"."city",
  "t"."country",
  "t"."load_date",
  CAST("t"."customer_key" AS BIGINT) AS "_vf_new_0",
  CAST("t"."customer_no" AS VARCHAR) AS "_vf_new_1",
  CAST("t"."version" AS INTEGER) AS "_vf_new_2",
  CAST("t"."date_from" AS TIMESTAMP(6)) AS "_vf_new_3",
  CAST("t"."date_to" AS TIMESTAMP(6)) AS "_vf_new_4",
  CAST("s"."is_current" AS BOOLEAN) AS "_vf_new_5",
  CAST("t"."customer_name" AS VARCHAR) AS "_vf_new_6",
  CAST("t"."segment" AS VARCHAR) AS "_vf_new_7",
  CAST("t"."city" AS VARCHAR) AS "_vf_new_8",
  CAST("t"."country" AS VARCHAR) AS "_vf_new_9",
  CAST("t"."load_date" AS TIMESTAMP(6)) AS "_vf_new_10"
FROM "vf main.dim_customer" AS "t"
JOIN (
  SELECT
    TRUE AS "is_current"
) AS "s"
  ON "t"."is_current" IS DISTINCT FROM (
    "t"."date_to" = CAST('9999-12-31 23:59:59' AS TIMESTAMP(6))
  )
  AND "t"."date_to" = CAST('9999-12-31 23:59:59' AS TIMESTAMP(6));

-- Only if this returns a row: SELECT 1 WHERE EXISTS( SELECT 1 FROM "vf main.dim_customer" AS "t" WHERE ( "t"."is_current" IS DISTINCT FROM ( "t"."date_to" = CAST('9999-12-31 23:59:59' AS TIMESTAMP(6)) ) OR ( "t"."date_to" < CAST('1900-01-01 00:00:00' AS TIMESTAMP(6)) AND "t"."date_to" <= "t"."date_from" ) OR "t"."date_to" IS NULL ) )
-- Rows to update in main.dim_customer, which is written at the end
SELECT
  "t"."customer_key",
  "t"."customer_no",
  "t"."version",
  "t"."date_from",
  "t"."date_to",
  "t"."is_current",
  "t"."customer_name",
  "t"."segment",
  "t"."city",
  "t"."country",
  "t"."load_date",
  CAST("t"."customer_key" AS BIGINT) AS "_vf_new_0",
  CAST("t"."customer_no" AS VARCHAR) AS "_vf_new_1",
  CAST("t"."version" AS INTEGER) AS "_vf_new_2",
  CAST("t"."date_from" AS TIMESTAMP(6)) AS "_vf_new_3",
  CAST("t"."date_to" AS TIMESTAMP(6)) AS "_vf_new_4",
  CAST("s"."is_current" AS BOOLEAN) AS "_vf_new_5",
  CAST("t"."customer_name" AS VARCHAR) AS "_vf_new_6",
  CAST("t"."segment" AS VARCHAR) AS "_vf_new_7",
  CAST("t"."city" AS VARCHAR) AS "_vf_new_8",
  CAST("t"."country" AS VARCHAR) AS "_vf_new_9",
  CAST("t"."load_date" AS TIMESTAMP(6)) AS "_vf_new_10"
FROM "vf main.dim_customer" AS "t"
JOIN (
  SELECT
    FALSE AS "is_current"
) AS "s"
  ON "t"."is_current" IS DISTINCT FROM (
    "t"."date_to" = CAST('9999-12-31 23:59:59' AS TIMESTAMP(6))
  )
  AND EXISTS(
    SELECT
      1
    FROM "vf main.dim_customer" AS "n"
    WHERE
      "n"."customer_no" = "t"."customer_no" AND "n"."date_from" >= "t"."date_to"
  );

-- Only if this returns a row: SELECT 1 WHERE EXISTS( SELECT 1 FROM "vf main.dim_customer" AS "t" WHERE "t"."customer_key" IS NULL )
-- Rows to update in main.dim_customer, which is written at the end
SELECT
  "t"."customer_key",
  "t"."customer_no",
  "t"."version",
  "t"."date_from",
  "t"."date_to",
  "t"."is_current",
  "t"."customer_name",
  "t"."segment",
  "t"."city",
  "t"."country",
  "t"."load_date",
  CAST("s"."customer_key" AS BIGINT) AS "_vf_new_0",
  CAST("t"."customer_no" AS VARCHAR) AS "_vf_new_1",
  CAST("t"."version" AS INTEGER) AS "_vf_new_2",
  CAST("t"."date_from" AS TIMESTAMP(6)) AS "_vf_new_3",
  CAST("t"."date_to" AS TIMESTAMP(6)) AS "_vf_new_4",
  CAST("t"."is_current" AS BOOLEAN) AS "_vf_new_5",
  CAST("t"."customer_name" AS VARCHAR) AS "_vf_new_6",
  CAST("t"."segment" AS VARCHAR) AS "_vf_new_7",
  CAST("t"."city" AS VARCHAR) AS "_vf_new_8",
  CAST("t"."country" AS VARCHAR) AS "_vf_new_9",
  CAST("t"."load_date" AS TIMESTAMP(6)) AS "_vf_new_10"
FROM "vf main.dim_customer" AS "t"
JOIN (
  SELECT
    "k".*,
    CAST(
      COALESCE(
        GREATEST(
          COALESCE(
            (
              SELECT
                MAX("customer_key")
              FROM "vf main.dim_customer" AS "dim_customer"
            ),
            0
          ),
          0
        ),
        COALESCE(
          (
            SELECT
              MAX("customer_key")
            FROM "vf main.dim_customer" AS "dim_customer"
          ),
          0
        ),
        0
      ) + ROW_NUMBER() OVER (ORDER BY "k"."customer_no", "k"."version") AS BIGINT
    ) AS "customer_key"
  FROM (
    SELECT DISTINCT
      "k"."customer_no",
      "k"."version"
    FROM "vf main.dim_customer" AS "k"
    WHERE
      NOT (
        "k"."customer_no" IS NULL
      ) AND "k"."customer_key" IS NULL
  ) AS "k"
) AS "s"
  ON "t"."customer_key" IS NULL
  AND "s"."customer_no" = "t"."customer_no"
  AND "s"."customer_no" IS NOT DISTINCT FROM "t"."customer_no"
  AND "s"."version" IS NOT DISTINCT FROM "t"."version";

-- Scratch table "_vf_changed"
SELECT DISTINCT
  "s"."customer_no"
FROM "_vf_source" AS "s"
WHERE
  NOT (
    "s"."customer_no" IS NULL
  )
  AND NOT EXISTS(
    SELECT
      1
    FROM "vf main.dim_customer" AS "t"
    WHERE
      "s"."customer_no" = "t"."customer_no"
      AND "t"."date_to" = CAST('9999-12-31 23:59:59' AS TIMESTAMP(6))
      AND "s"."customer_name" IS NOT DISTINCT FROM "t"."customer_name"
      AND "s"."segment" IS NOT DISTINCT FROM "t"."segment"
      AND "s"."city" IS NOT DISTINCT FROM "t"."city"
      AND "s"."country" IS NOT DISTINCT FROM "t"."country"
  );

-- Scratch table "_vf_stored"
SELECT
  "t".*,
  ROW_NUMBER() OVER (PARTITION BY "t"."customer_no" ORDER BY "t"."date_from" DESC, "t"."version" DESC) AS "_vf_age"
FROM "vf main.dim_customer" AS "t"
WHERE
  EXISTS(
    SELECT
      1
    FROM "_vf_changed" AS "c"
    WHERE
      "c"."customer_no" = "t"."customer_no"
  );

-- Scratch table "_vf_rows"
SELECT
  "s".*,
  COUNT(*) OVER (PARTITION BY "s"."customer_no", "s"."_vf_at") = 1 AS "_vf_alone",
  1 = 1 AS "_vf_counts",
  COALESCE(
    COALESCE("s"."_vf_at", CAST('2025-02-28 23:00:00' AS TIMESTAMP(6))) < "o"."date_from",
    FALSE
  ) AS "_vf_late"
FROM "_vf_source" AS "s"
LEFT JOIN "_vf_stored" AS "o"
  ON "s"."customer_no" = "o"."customer_no" AND "o"."_vf_age" = 1
WHERE
  NOT (
    "s"."customer_no" IS NULL
  )
  AND EXISTS(
    SELECT
      1
    FROM "_vf_changed" AS "c"
    WHERE
      "c"."customer_no" = "s"."customer_no"
  );

-- Scratch table "_vf_ties"
SELECT
  "r".*,
  MAX(CASE WHEN "_vf_tier" = 1 AND "_vf_differs" THEN 1 ELSE 0 END) OVER (PARTITION BY "r"."customer_no", "r"."_vf_at") AS "_vf_undecided"
FROM (
  SELECT
    "r".*,
    ROW_NUMBER() OVER (
      PARTITION BY "r"."customer_no", "r"."_vf_at"
      ORDER BY "r"."customer_name" DESC, "r"."segment" DESC, "r"."city" DESC, "r"."country" DESC
    ) AS "_vf_rank",
    1 AS "_vf_tier",
    "r"."customer_name" IS DISTINCT FROM FIRST_VALUE("r"."customer_name") OVER (
      PARTITION BY "r"."customer_no", "r"."_vf_at"
      ORDER BY "r"."customer_name" DESC, "r"."segment" DESC, "r"."city" DESC, "r"."country" DESC
    )
    OR "r"."segment" IS DISTINCT FROM FIRST_VALUE("r"."segment") OVER (
      PARTITION BY "r"."customer_no", "r"."_vf_at"
      ORDER BY "r"."customer_name" DESC, "r"."segment" DESC, "r"."city" DESC, "r"."country" DESC
    )
    OR "r"."city" IS DISTINCT FROM FIRST_VALUE("r"."city") OVER (
      PARTITION BY "r"."customer_no", "r"."_vf_at"
      ORDER BY "r"."customer_name" DESC, "r"."segment" DESC, "r"."city" DESC, "r"."country" DESC
    )
    OR "r"."country" IS DISTINCT FROM FIRST_VALUE("r"."country") OVER (
      PARTITION BY "r"."customer_no", "r"."_vf_at"
      ORDER BY "r"."customer_name" DESC, "r"."segment" DESC, "r"."city" DESC, "r"."country" DESC
    ) AS "_vf_differs"
  FROM "_vf_rows" AS "r"
  WHERE
    "r"."_vf_counts" AND NOT "r"."_vf_late" AND NOT "r"."_vf_alone"
) AS "r";

-- Only if this returns a row: SELECT 1 FROM "_vf_ties" LIMIT 1
-- Fails if it returns a row: its source has different rows for one key, and nothing says which is newer
SELECT
  *
FROM (
  SELECT
    "r"."_vf_at" AS "valid_from",
    "r"."customer_no",
    "r"."customer_name",
    "r"."segment",
    "r"."city",
    "r"."country"
  FROM "_vf_ties" AS "r"
  WHERE
    "_vf_undecided" = 1 AND "_vf_tier" = 1
  ORDER BY
    "r"."customer_no",
    "r"."_vf_at"
) AS "faults"
LIMIT 5;

-- Fails if it returns a row: members change whose stored version starts in the future
SELECT
  *
FROM (
  SELECT
    "customer_no",
    "date_from"
  FROM "_vf_stored"
  WHERE
    "date_from" > CAST('2025-03-01 23:00:00' AS TIMESTAMP(6))
) AS "faults"
LIMIT 5;

-- Scratch table "_vf_versions"
SELECT
  "q".*
FROM (
  SELECT
    "q"."customer_no",
    "q"."customer_name",
    "q"."segment",
    "q"."city",
    "q"."country",
    "q"."_vf_piece",
    "q"."_vf_base",
    "q"."_vf_from",
    "q"."_vf_next",
    "q"."_vf_ends"
  FROM (
    SELECT
      "q".*,
      SUM("q"."_vf_starts") OVER (
        PARTITION BY "q"."customer_no"
        ORDER BY "q"."_vf_incoming", "q"."_vf_moment"
        ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW
      ) AS "_vf_piece",
      MAX("q"."_vf_version") OVER (
        PARTITION BY "q"."customer_no"
        ORDER BY "q"."_vf_incoming", "q"."_vf_moment"
        ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW
      ) AS "_vf_base",
      MAX(CASE WHEN "q"."_vf_starts" = 1 THEN "q"."_vf_moment" END) OVER (
        PARTITION BY "q"."customer_no"
        ORDER BY "q"."_vf_incoming", "q"."_vf_moment"
        ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW
      ) AS "_vf_from",
      LEAD("q"."_vf_moment") OVER (PARTITION BY "q"."customer_no" ORDER BY "q"."_vf_incoming", "q"."_vf_moment") AS "_vf_next",
      LEAD("q"."_vf_starts", 1, 1) OVER (PARTITION BY "q"."customer_no" ORDER BY "q"."_vf_incoming", "q"."_vf_moment") AS "_vf_ends"
    FROM (
      SELECT
        "q".*,
        CASE
          WHEN "q"."_vf_incoming" = 1
          AND (
            LAG("q"."_vf_incoming") OVER (PARTITION BY "q"."customer_no" ORDER BY "q"."_vf_incoming", "q"."_vf_moment") IS NULL
            OR LAG("q"."_vf_until") OVER (PARTITION BY "q"."customer_no" ORDER BY "q"."_vf_incoming", "q"."_vf_moment") <= "q"."_vf_moment"
            OR (
              LAG("q"."_vf_moment") OVER (PARTITION BY "q"."customer_no" ORDER BY "q"."_vf_incoming", "q"."_vf_moment") < "q"."_vf_moment"
              AND (
                "q"."customer_name" IS DISTINCT FROM LAG("q"."customer_name") OVER (PARTITION BY "q"."customer_no" ORDER BY "q"."_vf_incoming", "q"."_vf_moment")
                OR "q"."segment" IS DISTINCT FROM LAG("q"."segment") OVER (PARTITION BY "q"."customer_no" ORDER BY "q"."_vf_incoming", "q"."_vf_moment")
                OR "q"."city" IS DISTINCT FROM LAG("q"."city") OVER (PARTITION BY "q"."customer_no" ORDER BY "q"."_vf_incoming", "q"."_vf_moment")
                OR "q"."country" IS DISTINCT FROM LAG("q"."country") OVER (PARTITION BY "q"."customer_no" ORDER BY "q"."_vf_incoming", "q"."_vf_moment")
              )
            )
          )
          THEN 1
          ELSE 0
        END AS "_vf_starts"
      FROM (
        SELECT
          "o"."customer_no",
          "o"."customer_name",
          "o"."segment",
          "o"."city",
          "o"."country",
          0 AS "_vf_incoming",
          "o"."date_from" AS "_vf_moment",
          "o"."date_to" AS "_vf_until",
          COALESCE("o"."version", 1) AS "_vf_version"
        FROM "_vf_stored" AS "o"
        WHERE
          "o"."_vf_age" = 1
        UNION ALL
        SELECT
          "w"."customer_no",
          "w"."customer_name",
          "w"."segment",
          "w"."city",
          "w"."country",
          1 AS "_vf_incoming",
          COALESCE("w"."_vf_at", CAST('2025-02-28 23:00:00' AS TIMESTAMP(6))) AS "_vf_moment",
          CAST(NULL AS TIMESTAMP(6)) AS "_vf_until",
          CAST(0 AS INTEGER) AS "_vf_version"
        FROM (
          SELECT
            "r"."customer_no",
            "r"."customer_name",
            "r"."segment",
            "r"."city",
            "r"."country",
            "r"."_vf_at"
          FROM "_vf_rows" AS "r"
          WHERE
            "r"."_vf_counts" AND NOT "r"."_vf_late" AND "r"."_vf_alone"
          UNION ALL
          SELECT
            "r"."customer_no",
            "r"."customer_name",
            "r"."segment",
            "r"."city",
            "r"."country",
            "r"."_vf_at"
          FROM "_vf_ties" AS "r"
          WHERE
            "_vf_rank" = 1 AND NOT FALSE
        ) AS "w"
      ) AS "q"
    ) AS "q"
  ) AS "q"
) AS "q"
WHERE
  "q"."_vf_ends" = 1;

-- Scratch table "_vf_corrected"
SELECT
  "o"."customer_no",
  "o"."version",
  "o"."date_from",
  "v"."customer_name",
  "v"."segment",
  "v"."city",
  "v"."country",
  COALESCE(LEAST("o"."date_to", "v"."_vf_next"), "o"."date_to", "v"."_vf_next") AS "date_to",
  CASE WHEN NOT (
    "v"."_vf_next" IS NULL
  ) THEN FALSE ELSE "o"."is_current" END AS "is_current",
  CAST('2025-02-28 23:00:00' AS TIMESTAMP(6)) AS "load_date"
FROM "_vf_versions" AS "v"
JOIN "_vf_stored" AS "o"
  ON "v"."customer_no" = "o"."customer_no" AND "o"."_vf_age" = 1
WHERE
  "v"."_vf_piece" = 0
  AND NOT (
    "v"."customer_name" IS NOT DISTINCT FROM "o"."customer_name"
    AND "v"."segment" IS NOT DISTINCT FROM "o"."segment"
    AND "v"."city" IS NOT DISTINCT FROM "o"."city"
    AND "v"."country" IS NOT DISTINCT FROM "o"."country"
  );

-- Only if this returns a row: SELECT 1 FROM "_vf_corrected" LIMIT 1
-- Rows to update in main.dim_customer, which is written at the end
SELECT
  "t"."customer_key",
  "t"."customer_no",
  "t"."version",
  "t"."date_from",
  "t"."date_to",
  "t"."is_current",
  "t"."customer_name",
  "t"."segment",
  "t"."city",
  "t"."country",
  "t"."load_date",
  CAST("t"."customer_key" AS BIGINT) AS "_vf_new_0",
  CAST("t"."customer_no" AS VARCHAR) AS "_vf_new_1",
  CAST("t"."version" AS INTEGER) AS "_vf_new_2",
  CAST("t"."date_from" AS TIMESTAMP(6)) AS "_vf_new_3",
  CAST("s"."date_to" AS TIMESTAMP(6)) AS "_vf_new_4",
  CAST("s"."is_current" AS BOOLEAN) AS "_vf_new_5",
  CAST("s"."customer_name" AS VARCHAR) AS "_vf_new_6",
  CAST("s"."segment" AS VARCHAR) AS "_vf_new_7",
  CAST("s"."city" AS VARCHAR) AS "_vf_new_8",
  CAST("s"."country" AS VARCHAR) AS "_vf_new_9",
  CAST("s"."load_date" AS TIMESTAMP(6)) AS "_vf_new_10"
FROM "vf main.dim_customer" AS "t"
JOIN (
  SELECT
    *
  FROM "_vf_corrected"
) AS "s"
  ON "s"."customer_no" = "t"."customer_no"
  AND "s"."version" IS NOT DISTINCT FROM "t"."version"
  AND "s"."date_from" IS NOT DISTINCT FROM "t"."date_from";

-- Scratch table "_vf_closed"
SELECT
  "o"."customer_no",
  "o"."version",
  "o"."date_from",
  COALESCE(LEAST("o"."date_to", "v"."_vf_next"), "o"."date_to", "v"."_vf_next") AS "date_to",
  CASE WHEN NOT (
    "v"."_vf_next" IS NULL
  ) THEN FALSE ELSE "o"."is_current" END AS "is_current"
FROM "_vf_versions" AS "v"
JOIN "_vf_stored" AS "o"
  ON "v"."customer_no" = "o"."customer_no" AND "o"."_vf_age" = 1
WHERE
  "v"."_vf_piece" = 0
  AND NOT (
    "v"."_vf_next" IS NULL
  )
  AND NOT (
    NOT (
      "v"."customer_name" IS NOT DISTINCT FROM "o"."customer_name"
      AND "v"."segment" IS NOT DISTINCT FROM "o"."segment"
      AND "v"."city" IS NOT DISTINCT FROM "o"."city"
      AND "v"."country" IS NOT DISTINCT FROM "o"."country"
    )
  );

-- Only if this returns a row: SELECT 1 FROM "_vf_closed" LIMIT 1
-- Rows to update in main.dim_customer, which is written at the end
SELECT
  "t"."customer_key",
  "t"."customer_no",
  "t"."version",
  "t"."date_from",
  "t"."date_to",
  "t"."is_current",
  "t"."customer_name",
  "t"."segment",
  "t"."city",
  "t"."country",
  "t"."load_date",
  CAST("t"."customer_key" AS BIGINT) AS "_vf_new_0",
  CAST("t"."customer_no" AS VARCHAR) AS "_vf_new_1",
  CAST("t"."version" AS INTEGER) AS "_vf_new_2",
  CAST("t"."date_from" AS TIMESTAMP(6)) AS "_vf_new_3",
  CAST("s"."date_to" AS TIMESTAMP(6)) AS "_vf_new_4",
  CAST("s"."is_current" AS BOOLEAN) AS "_vf_new_5",
  CAST("t"."customer_name" AS VARCHAR) AS "_vf_new_6",
  CAST("t"."segment" AS VARCHAR) AS "_vf_new_7",
  CAST("t"."city" AS VARCHAR) AS "_vf_new_8",
  CAST("t"."country" AS VARCHAR) AS "_vf_new_9",
  CAST("t"."load_date" AS TIMESTAMP(6)) AS "_vf_new_10"
FROM "vf main.dim_customer" AS "t"
JOIN (
  SELECT
    *
  FROM "_vf_closed"
) AS "s"
  ON "s"."customer_no" = "t"."customer_no"
  AND "s"."version" IS NOT DISTINCT FROM "t"."version"
  AND "s"."date_from" IS NOT DISTINCT FROM "t"."date_from";

-- Rows to add in main.dim_customer, which is written at the end
SELECT
  CAST("s"."customer_key" AS BIGINT) AS "_vf_new_0",
  CAST("s"."customer_no" AS VARCHAR) AS "_vf_new_1",
  CAST("s"."version" AS INTEGER) AS "_vf_new_2",
  CAST("s"."date_from" AS TIMESTAMP(6)) AS "_vf_new_3",
  CAST("s"."date_to" AS TIMESTAMP(6)) AS "_vf_new_4",
  CAST("s"."is_current" AS BOOLEAN) AS "_vf_new_5",
  CAST("s"."customer_name" AS VARCHAR) AS "_vf_new_6",
  CAST("s"."segment" AS VARCHAR) AS "_vf_new_7",
  CAST("s"."city" AS VARCHAR) AS "_vf_new_8",
  CAST("s"."country" AS VARCHAR) AS "_vf_new_9",
  CAST("s"."load_date" AS TIMESTAMP(6)) AS "_vf_new_10"
FROM (
  SELECT
    "v"."customer_no",
    "v"."customer_name",
    "v"."segment",
    "v"."city",
    "v"."country",
    CAST("v"."_vf_base" + "v"."_vf_piece" AS INTEGER) AS "version",
    "v"."_vf_from" AS "date_from",
    COALESCE("v"."_vf_next", CAST('9999-12-31 23:59:59' AS TIMESTAMP(6))) AS "date_to",
    "v"."_vf_next" IS NULL AS "is_current",
    CAST('2025-02-28 23:00:00' AS TIMESTAMP(6)) AS "load_date",
    CAST(
      COALESCE(
        GREATEST(
          COALESCE(
            (
              SELECT
                MAX("customer_key")
              FROM "vf main.dim_customer" AS "dim_customer"
            ),
            0
          ),
          0
        ),
        COALESCE(
          (
            SELECT
              MAX("customer_key")
            FROM "vf main.dim_customer" AS "dim_customer"
          ),
          0
        ),
        0
      ) + ROW_NUMBER() OVER (ORDER BY "v"."customer_no", "v"."_vf_piece") AS BIGINT
    ) AS "customer_key"
  FROM (
    SELECT
      "customer_no",
      "customer_name",
      "segment",
      "city",
      "country",
      "_vf_piece",
      "_vf_base",
      "_vf_from",
      "_vf_next"
    FROM "_vf_versions" AS "v"
    WHERE
      "v"."_vf_piece" > 0
  ) AS "v"
) AS "s";

-- Rows to add in main.dim_customer, which is written at the end
SELECT
  CAST("s"."customer_key" AS BIGINT) AS "_vf_new_0",
  CAST(NULL AS VARCHAR) AS "_vf_new_1",
  CAST("s"."version" AS INTEGER) AS "_vf_new_2",
  CAST("s"."date_from" AS TIMESTAMP(6)) AS "_vf_new_3",
  CAST("s"."date_to" AS TIMESTAMP(6)) AS "_vf_new_4",
  CAST("s"."is_current" AS BOOLEAN) AS "_vf_new_5",
  CAST(NULL AS VARCHAR) AS "_vf_new_6",
  CAST(NULL AS VARCHAR) AS "_vf_new_7",
  CAST(NULL AS VARCHAR) AS "_vf_new_8",
  CAST(NULL AS VARCHAR) AS "_vf_new_9",
  CAST("s"."load_date" AS TIMESTAMP(6)) AS "_vf_new_10"
FROM (
  SELECT
    CAST(0 AS BIGINT) AS "customer_key",
    1 AS "version",
    CAST('1900-01-01 00:00:00' AS TIMESTAMP(6)) AS "date_from",
    CAST('9999-12-31 23:59:59' AS TIMESTAMP(6)) AS "date_to",
    TRUE AS "is_current",
    CAST('2025-02-28 23:00:00' AS TIMESTAMP(6)) AS "load_date"
  WHERE
    NOT EXISTS(
      SELECT
        1
      FROM "vf main.dim_customer" AS "t"
      WHERE
        "customer_key" = CAST(0 AS BIGINT)
    )
) AS "s";

-- Scratch table "_vf_rejected"
SELECT
  CAST('NULL key' AS VARCHAR) AS "reason",
  JSON_FORMAT(
    CAST(
      MAP(
        ARRAY['valid_from', 'customer_no', 'customer_name', 'segment', 'city', 'country'],
        ARRAY[CAST(
          CASE
            WHEN STRPOS(CAST(CAST("_vf_row"."valid_from" AS TIMESTAMP(6)) AS VARCHAR), '.') > 0
            THEN RTRIM(RTRIM(CAST(CAST("_vf_row"."valid_from" AS TIMESTAMP(6)) AS VARCHAR), '0'), '.')
            ELSE CAST(CAST("_vf_row"."valid_from" AS TIMESTAMP(6)) AS VARCHAR)
          END AS JSON
        ), CAST("_vf_row"."customer_no" AS JSON), CAST("_vf_row"."customer_name" AS JSON), CAST("_vf_row"."segment" AS JSON), CAST("_vf_row"."city" AS JSON), CAST("_vf_row"."country" AS JSON)]
      ) AS JSON
    )
  ) AS "content"
FROM (
  SELECT
    "s"."_vf_at" AS "valid_from",
    "s"."customer_no",
    "s"."customer_name",
    "s"."segment",
    "s"."city",
    "s"."country"
  FROM "_vf_source" AS "s"
  WHERE
    "s"."customer_no" IS NULL
) AS "_vf_row";

-- Only if this returns a row: SELECT 1 FROM "_vf_rejected" LIMIT 1
-- Rows to add in main.vaultflow_rejects, which is written at the end
SELECT
  CAST("s"."table_name" AS VARCHAR) AS "_vf_new_0",
  CAST("s"."reason" AS VARCHAR) AS "_vf_new_1",
  CAST("s"."content" AS VARCHAR) AS "_vf_new_2",
  CAST("s"."content_hash" AS VARCHAR) AS "_vf_new_3",
  CAST("s"."load_date" AS TIMESTAMP(6)) AS "_vf_new_4"
FROM (
  SELECT DISTINCT
    'dim_customer' AS "table_name",
    "r"."reason",
    "r"."content",
    LOWER(TO_HEX(MD5(TO_UTF8("r"."content")))) AS "content_hash",
    CAST('2025-02-28 23:00:00' AS TIMESTAMP(6)) AS "load_date"
  FROM "_vf_rejected" AS "r"
  WHERE
    NOT EXISTS(
      SELECT
        1
      FROM "vf main.vaultflow_rejects" AS "kept"
      WHERE
        "kept"."table_name" = 'dim_customer'
        AND "kept"."reason" = "r"."reason"
        AND "kept"."content_hash" = LOWER(TO_HEX(MD5(TO_UTF8("r"."content"))))
    )
) AS "s";

-- Only if this returns a row: SELECT 1 WHERE EXISTS( SELECT 1 FROM "_vf_rows" AS "r" WHERE "r"."_vf_counts" AND "r"."_vf_late" )
-- Scratch table "_vf_late_rows"
SELECT
  CAST('late' AS VARCHAR) AS "reason",
  JSON_FORMAT(
    CAST(
      MAP(
        ARRAY['valid_from', 'customer_no', 'customer_name', 'segment', 'city', 'country'],
        ARRAY[CAST(
          CASE
            WHEN STRPOS(CAST(CAST("_vf_row"."valid_from" AS TIMESTAMP(6)) AS VARCHAR), '.') > 0
            THEN RTRIM(RTRIM(CAST(CAST("_vf_row"."valid_from" AS TIMESTAMP(6)) AS VARCHAR), '0'), '.')
            ELSE CAST(CAST("_vf_row"."valid_from" AS TIMESTAMP(6)) AS VARCHAR)
          END AS JSON
        ), CAST("_vf_row"."customer_no" AS JSON), CAST("_vf_row"."customer_name" AS JSON), CAST("_vf_row"."segment" AS JSON), CAST("_vf_row"."city" AS JSON), CAST("_vf_row"."country" AS JSON)]
      ) AS JSON
    )
  ) AS "content"
FROM (
  SELECT
    "r"."_vf_at" AS "valid_from",
    "r"."customer_no",
    "r"."customer_name",
    "r"."segment",
    "r"."city",
    "r"."country"
  FROM "_vf_rows" AS "r"
  WHERE
    "r"."_vf_counts"
    AND "r"."_vf_late"
    AND NOT EXISTS(
      SELECT
        1
      FROM "vf main.dim_customer" AS "t"
      WHERE
        "r"."customer_no" = "t"."customer_no"
        AND "r"."customer_name" IS NOT DISTINCT FROM "t"."customer_name"
        AND "r"."segment" IS NOT DISTINCT FROM "t"."segment"
        AND "r"."city" IS NOT DISTINCT FROM "t"."city"
        AND "r"."country" IS NOT DISTINCT FROM "t"."country"
    )
) AS "_vf_row";

-- Only if this returns a row: SELECT 1 FROM "_vf_late_rows" LIMIT 1
-- Rows to add in main.vaultflow_rejects, which is written at the end
SELECT
  CAST("s"."table_name" AS VARCHAR) AS "_vf_new_0",
  CAST("s"."reason" AS VARCHAR) AS "_vf_new_1",
  CAST("s"."content" AS VARCHAR) AS "_vf_new_2",
  CAST("s"."content_hash" AS VARCHAR) AS "_vf_new_3",
  CAST("s"."load_date" AS TIMESTAMP(6)) AS "_vf_new_4"
FROM (
  SELECT DISTINCT
    'dim_customer' AS "table_name",
    "r"."reason",
    "r"."content",
    LOWER(TO_HEX(MD5(TO_UTF8("r"."content")))) AS "content_hash",
    CAST('2025-02-28 23:00:00' AS TIMESTAMP(6)) AS "load_date"
  FROM "_vf_late_rows" AS "r"
  WHERE
    NOT EXISTS(
      SELECT
        1
      FROM "vf main.vaultflow_rejects" AS "kept"
      WHERE
        "kept"."table_name" = 'dim_customer'
        AND "kept"."reason" = "r"."reason"
        AND "kept"."content_hash" = LOWER(TO_HEX(MD5(TO_UTF8("r"."content"))))
    )
) AS "s";

-- Only if this returns a row: SELECT 1 WHERE EXISTS( SELECT 1 FROM "_vf_rows" AS "r" WHERE "r"."_vf_counts" AND "r"."_vf_late" )
-- Scratch table "_vf_history"
SELECT
  "r"."_vf_at" AS "valid_from",
  "r"."customer_no",
  "r"."customer_name",
  "r"."segment",
  "r"."city",
  "r"."country"
FROM "_vf_rows" AS "r"
WHERE
  "r"."_vf_counts"
  AND "r"."_vf_late"
  AND NOT EXISTS(
    SELECT
      1
    FROM "vf main.dim_customer" AS "t"
    WHERE
      "r"."customer_no" = "t"."customer_no"
      AND "r"."customer_name" IS NOT DISTINCT FROM "t"."customer_name"
      AND "r"."segment" IS NOT DISTINCT FROM "t"."segment"
      AND "r"."city" IS NOT DISTINCT FROM "t"."city"
      AND "r"."country" IS NOT DISTINCT FROM "t"."country"
  )
  AND EXISTS(
    SELECT
      1
    FROM "_vf_rows" AS "n"
    WHERE
      "n"."customer_no" = "r"."customer_no" AND "n"."_vf_at" > "r"."_vf_at"
  );

-- Rows late
SELECT
  COUNT(*)
FROM "_vf_rows"
WHERE
  "_vf_counts" AND "_vf_late";

-- Rows superseded
SELECT
  COUNT(*)
FROM "_vf_rows"
WHERE
  NOT "_vf_counts";

COMMIT;

-- dimension dim_product, declared at shop/models/sales.hdm:43

BEGIN;

-- Scratch table "_vf_source"
SELECT
  "f"."product_code",
  "f"."product_name",
  "f"."category",
  CAST("f"."list_price" AS DECIMAL(11,2)) AS "list_price",
  CAST("f"."load_date" AS TIMESTAMP(6)) AS "_vf_at"
FROM (
  SELECT
    "product_code",
    "product_name",
    "category",
    "list_price",
    "load_date"
  FROM "main"."feed_dim_product"
) AS "f";

-- Fails if it returns a row: rows have a load_date in the future, which would keep later changes out until then
SELECT
  *
FROM (
  SELECT
    "s"."product_code",
    "s"."product_name",
    "s"."category",
    "s"."list_price",
    "s"."_vf_at" AS "load_date"
  FROM "_vf_source" AS "s"
  WHERE
    CASE WHEN NOT (
      "s"."product_code" IS NULL
    ) THEN "s"."_vf_at" END > CAST('2025-03-01 23:00:00' AS TIMESTAMP(6))
) AS "faults"
LIMIT 5;

-- Only if this returns a row: SELECT 1 WHERE EXISTS( SELECT 1 FROM "vf main.dim_product" AS "t" WHERE "t"."product_key" IS NULL )
-- Rows to update in main.dim_product, which is written at the end
SELECT
  "t"."product_key",
  "t"."product_code",
  "t"."product_name",
  "t"."category",
  "t"."list_price",
  "t"."load_date",
  CAST("s"."product_key" AS BIGINT) AS "_vf_new_0",
  CAST("t"."product_code" AS VARCHAR) AS "_vf_new_1",
  CAST("t"."product_name" AS VARCHAR) AS "_vf_new_2",
  CAST("t"."category" AS VARCHAR) AS "_vf_new_3",
  CAST("t"."list_price" AS DECIMAL(11,2)) AS "_vf_new_4",
  CAST("t"."load_date" AS TIMESTAMP(6)) AS "_vf_new_5"
FROM "vf main.dim_product" AS "t"
JOIN (
  SELECT
    "k".*,
    CAST(
      COALESCE(
        GREATEST(
          COALESCE(
            (
              SELECT
                MAX("product_key")
              FROM "vf main.dim_product" AS "dim_product"
            ),
            0
          ),
          0
        ),
        COALESCE(
          (
            SELECT
              MAX("product_key")
            FROM "vf main.dim_product" AS "dim_product"
          ),
          0
        ),
        0
      ) + ROW_NUMBER() OVER (ORDER BY "k"."product_code", "k"."product_code") AS BIGINT
    ) AS "product_key"
  FROM (
    SELECT DISTINCT
      "k"."product_code"
    FROM "vf main.dim_product" AS "k"
    WHERE
      NOT (
        "k"."product_code" IS NULL
      ) AND "k"."product_key" IS NULL
  ) AS "k"
) AS "s"
  ON "t"."product_key" IS NULL
  AND "s"."product_code" = "t"."product_code"
  AND "s"."product_code" IS NOT DISTINCT FROM "t"."product_code";

-- Scratch table "_vf_changed"
SELECT DISTINCT
  "s"."product_code"
FROM "_vf_source" AS "s"
WHERE
  NOT (
    "s"."product_code" IS NULL
  )
  AND NOT EXISTS(
    SELECT
      1
    FROM "vf main.dim_product" AS "t"
    WHERE
      "s"."product_code" = "t"."product_code"
      AND "s"."product_name" IS NOT DISTINCT FROM "t"."product_name"
      AND "s"."category" IS NOT DISTINCT FROM "t"."category"
      AND "s"."list_price" IS NOT DISTINCT FROM "t"."list_price"
  );

-- Scratch table "_vf_stored"
SELECT
  "t".*,
  ROW_NUMBER() OVER (PARTITION BY "t"."product_code") AS "_vf_age"
FROM "vf main.dim_product" AS "t"
WHERE
  EXISTS(
    SELECT
      1
    FROM "_vf_changed" AS "c"
    WHERE
      "c"."product_code" = "t"."product_code"
  );

-- Scratch table "_vf_rows"
SELECT
  "s".*,
  COUNT(*) OVER (PARTITION BY "s"."product_code" ORDER BY "s"."_vf_at" DESC) = RANK() OVER (PARTITION BY "s"."product_code" ORDER BY "s"."_vf_at" DESC) AS "_vf_alone",
  RANK() OVER (PARTITION BY "s"."product_code" ORDER BY "s"."_vf_at" DESC) = 1 AS "_vf_counts",
  FALSE AS "_vf_late"
FROM "_vf_source" AS "s"
WHERE
  NOT (
    "s"."product_code" IS NULL
  )
  AND EXISTS(
    SELECT
      1
    FROM "_vf_changed" AS "c"
    WHERE
      "c"."product_code" = "s"."product_code"
  );

-- Scratch table "_vf_ties"
SELECT
  "r".*,
  MAX(CASE WHEN "_vf_tier" = 1 AND "_vf_differs" THEN 1 ELSE 0 END) OVER (PARTITION BY "r"."product_code") AS "_vf_undecided"
FROM (
  SELECT
    "r".*,
    ROW_NUMBER() OVER (
      PARTITION BY "r"."product_code"
      ORDER BY "r"."product_name" DESC, "r"."category" DESC, "r"."list_price" DESC
    ) AS "_vf_rank",
    1 AS "_vf_tier",
    "r"."product_name" IS DISTINCT FROM FIRST_VALUE("r"."product_name") OVER (
      PARTITION BY "r"."product_code"
      ORDER BY "r"."product_name" DESC, "r"."category" DESC, "r"."list_price" DESC
    )
    OR "r"."category" IS DISTINCT FROM FIRST_VALUE("r"."category") OVER (
      PARTITION BY "r"."product_code"
      ORDER BY "r"."product_name" DESC, "r"."category" DESC, "r"."list_price" DESC
    )
    OR "r"."list_price" IS DISTINCT FROM FIRST_VALUE("r"."list_price") OVER (
      PARTITION BY "r"."product_code"
      ORDER BY "r"."product_name" DESC, "r"."category" DESC, "r"."list_price" DESC
    ) AS "_vf_differs"
  FROM "_vf_rows" AS "r"
  WHERE
    "r"."_vf_counts" AND NOT "r"."_vf_late" AND NOT "r"."_vf_alone"
) AS "r";

-- Only if this returns a row: SELECT 1 FROM "_vf_ties" LIMIT 1
-- Fails if it returns a row: its source has different rows for one key, and nothing says which is newer
SELECT
  *
FROM (
  SELECT
    "r"."product_code",
    "r"."product_name",
    "r"."category",
    "r"."list_price"
  FROM "_vf_ties" AS "r"
  WHERE
    "_vf_undecided" = 1 AND "_vf_tier" = 1
  ORDER BY
    "r"."product_code"
) AS "faults"
LIMIT 5;

-- Rows to update in main.dim_product, which is written at the end
SELECT
  "t"."product_key",
  "t"."product_code",
  "t"."product_name",
  "t"."category",
  "t"."list_price",
  "t"."load_date",
  CAST("t"."product_key" AS BIGINT) AS "_vf_new_0",
  CAST("t"."product_code" AS VARCHAR) AS "_vf_new_1",
  CAST("s"."product_name" AS VARCHAR) AS "_vf_new_2",
  CAST("s"."category" AS VARCHAR) AS "_vf_new_3",
  CAST("s"."list_price" AS DECIMAL(11,2)) AS "_vf_new_4",
  CAST("s"."load_date" AS TIMESTAMP(6)) AS "_vf_new_5"
FROM "vf main.dim_product" AS "t"
JOIN (
  SELECT
    "w"."product_code",
    "w"."product_name",
    "w"."category",
    "w"."list_price",
    "w"."_vf_at" AS "load_date",
    "w"."_vf_at"
  FROM (
    SELECT
      "r"."product_code",
      "r"."product_name",
      "r"."category",
      "r"."list_price",
      "r"."_vf_at"
    FROM "_vf_rows" AS "r"
    WHERE
      "r"."_vf_counts" AND NOT "r"."_vf_late" AND "r"."_vf_alone"
    UNION ALL
    SELECT
      "r"."product_code",
      "r"."product_name",
      "r"."category",
      "r"."list_price",
      "r"."_vf_at"
    FROM "_vf_ties" AS "r"
    WHERE
      "_vf_rank" = 1 AND NOT FALSE
  ) AS "w"
) AS "s"
  ON "s"."product_code" = "t"."product_code"
  AND NOT (
    "s"."product_name" IS NOT DISTINCT FROM "t"."product_name"
    AND "s"."category" IS NOT DISTINCT FROM "t"."category"
    AND "s"."list_price" IS NOT DISTINCT FROM "t"."list_price"
  );

-- Rows to add in main.dim_product, which is written at the end
SELECT
  CAST("s"."product_key" AS BIGINT) AS "_vf_new_0",
  CAST("s"."product_code" AS VARCHAR) AS "_vf_new_1",
  CAST("s"."product_name" AS VARCHAR) AS "_vf_new_2",
  CAST("s"."category" AS VARCHAR) AS "_vf_new_3",
  CAST("s"."list_price" AS DECIMAL(11,2)) AS "_vf_new_4",
  CAST("s"."load_date" AS TIMESTAMP(6)) AS "_vf_new_5"
FROM (
  SELECT
    "w"."product_code",
    "w"."product_name",
    "w"."category",
    "w"."list_price",
    "w"."_vf_at" AS "load_date",
    CAST(
      COALESCE(
        GREATEST(
          COALESCE(
            (
              SELECT
                MAX("product_key")
              FROM "vf main.dim_product" AS "dim_product"
            ),
            0
          ),
          0
        ),
        COALESCE(
          (
            SELECT
              MAX("product_key")
            FROM "vf main.dim_product" AS "dim_product"
          ),
          0
        ),
        0
      ) + ROW_NUMBER() OVER (ORDER BY "w"."product_code") AS BIGINT
    ) AS "product_key"
  FROM (
    SELECT
      "r"."product_code",
      "r"."product_name",
      "r"."category",
      "r"."list_price",
      "r"."_vf_at"
    FROM "_vf_rows" AS "r"
    WHERE
      "r"."_vf_counts" AND NOT "r"."_vf_late" AND "r"."_vf_alone"
    UNION ALL
    SELECT
      "r"."product_code",
      "r"."product_name",
      "r"."category",
      "r"."list_price",
      "r"."_vf_at"
    FROM "_vf_ties" AS "r"
    WHERE
      "_vf_rank" = 1 AND NOT FALSE
  ) AS "w"
  WHERE
    NOT EXISTS(
      SELECT
        1
      FROM "_vf_stored" AS "o"
      WHERE
        "w"."product_code" = "o"."product_code"
    )
) AS "s";

-- Rows to add in main.dim_product, which is written at the end
SELECT
  CAST("s"."product_key" AS BIGINT) AS "_vf_new_0",
  CAST(NULL AS VARCHAR) AS "_vf_new_1",
  CAST(NULL AS VARCHAR) AS "_vf_new_2",
  CAST(NULL AS VARCHAR) AS "_vf_new_3",
  CAST(NULL AS DECIMAL(11,2)) AS "_vf_new_4",
  CAST("s"."load_date" AS TIMESTAMP(6)) AS "_vf_new_5"
FROM (
  SELECT
    CAST(0 AS BIGINT) AS "product_key",
    CAST('2025-02-28 23:00:00' AS TIMESTAMP(6)) AS "load_date"
  WHERE
    NOT EXISTS(
      SELECT
        1
      FROM "vf main.dim_product" AS "t"
      WHERE
        "product_key" = CAST(0 AS BIGINT)
    )
) AS "s";

-- Scratch table "_vf_rejected"
SELECT
  CAST('NULL key' AS VARCHAR) AS "reason",
  JSON_FORMAT(
    CAST(
      MAP(
        ARRAY['product_code', 'product_name', 'category', 'list_price'],
        ARRAY[CAST("_vf_row"."product_code" AS JSON), CAST("_vf_row"."product_name" AS JSON), CAST("_vf_row"."category" AS JSON), CAST("_vf_row"."list_price" AS JSON)]
      ) AS JSON
    )
  ) AS "content"
FROM (
  SELECT
    "s"."product_code",
    "s"."product_name",
    "s"."category",
    "s"."list_price"
  FROM "_vf_source" AS "s"
  WHERE
    "s"."product_code" IS NULL
) AS "_vf_row";

-- Only if this returns a row: SELECT 1 FROM "_vf_rejected" LIMIT 1
-- Rows to add in main.vaultflow_rejects, which is written at the end
SELECT
  CAST("s"."table_name" AS VARCHAR) AS "_vf_new_0",
  CAST("s"."reason" AS VARCHAR) AS "_vf_new_1",
  CAST("s"."content" AS VARCHAR) AS "_vf_new_2",
  CAST("s"."content_hash" AS VARCHAR) AS "_vf_new_3",
  CAST("s"."load_date" AS TIMESTAMP(6)) AS "_vf_new_4"
FROM (
  SELECT DISTINCT
    'dim_product' AS "table_name",
    "r"."reason",
    "r"."content",
    LOWER(TO_HEX(MD5(TO_UTF8("r"."content")))) AS "content_hash",
    CAST('2025-02-28 23:00:00' AS TIMESTAMP(6)) AS "load_date"
  FROM "_vf_rejected" AS "r"
  WHERE
    NOT EXISTS(
      SELECT
        1
      FROM "vf main.vaultflow_rejects" AS "kept"
      WHERE
        "kept"."table_name" = 'dim_product'
        AND "kept"."reason" = "r"."reason"
        AND "kept"."content_hash" = LOWER(TO_HEX(MD5(TO_UTF8("r"."content"))))
    )
) AS "s";

-- Rows late
SELECT
  COUNT(*)
FROM "_vf_rows"
WHERE
  "_vf_counts" AND "_vf_late";

-- Rows superseded
SELECT
  COUNT(*)
FROM "_vf_rows"
WHERE
  NOT "_vf_counts";

COMMIT;

-- dimension dim_date, declared at shop/models/sales.hdm:77

BEGIN;

-- Scratch table "_vf_source"
SELECT
  CAST("f"."date_key" AS INTEGER) AS "date_key",
  CAST("f"."full_date" AS TIMESTAMP(6)) AS "full_date",
  CAST("f"."year" AS INTEGER) AS "year",
  CAST("f"."month" AS INTEGER) AS "month",
  "f"."month_name",
  "f"."is_weekend",
  CAST(NULL AS TIMESTAMP(6)) AS "_vf_at"
FROM (
  SELECT
    "date_key",
    "full_date",
    "year",
    "month",
    "month_name",
    "is_weekend"
  FROM "main"."feed_dim_date"
) AS "f";

-- Scratch table "_vf_changed"
SELECT DISTINCT
  "s"."date_key"
FROM "_vf_source" AS "s"
WHERE
  NOT (
    "s"."date_key" IS NULL
  )
  AND NOT EXISTS(
    SELECT
      1
    FROM "vf main.dim_date" AS "t"
    WHERE
      "s"."date_key" = "t"."date_key"
      AND "s"."full_date" IS NOT DISTINCT FROM "t"."full_date"
      AND "s"."year" IS NOT DISTINCT FROM "t"."year"
      AND "s"."month" IS NOT DISTINCT FROM "t"."month"
      AND "s"."month_name" IS NOT DISTINCT FROM "t"."month_name"
      AND "s"."is_weekend" IS NOT DISTINCT FROM "t"."is_weekend"
  );

-- Scratch table "_vf_stored"
SELECT
  "t".*,
  ROW_NUMBER() OVER (PARTITION BY "t"."date_key") AS "_vf_age"
FROM "vf main.dim_date" AS "t"
WHERE
  EXISTS(
    SELECT
      1
    FROM "_vf_changed" AS "c"
    WHERE
      "c"."date_key" = "t"."date_key"
  );

-- Scratch table "_vf_rows"
SELECT
  "s".*,
  COUNT(*) OVER (PARTITION BY "s"."date_key" ORDER BY "s"."_vf_at" DESC) = RANK() OVER (PARTITION BY "s"."date_key" ORDER BY "s"."_vf_at" DESC) AS "_vf_alone",
  RANK() OVER (PARTITION BY "s"."date_key" ORDER BY "s"."_vf_at" DESC) = 1 AS "_vf_counts",
  FALSE AS "_vf_late"
FROM "_vf_source" AS "s"
WHERE
  NOT (
    "s"."date_key" IS NULL
  )
  AND EXISTS(
    SELECT
      1
    FROM "_vf_changed" AS "c"
    WHERE
      "c"."date_key" = "s"."date_key"
  );

-- Scratch table "_vf_ties"
SELECT
  "r".*,
  MAX(CASE WHEN "_vf_tier" = 1 AND "_vf_differs" THEN 1 ELSE 0 END) OVER (PARTITION BY "r"."date_key") AS "_vf_undecided"
FROM (
  SELECT
    "r".*,
    ROW_NUMBER() OVER (
      PARTITION BY "r"."date_key"
      ORDER BY "r"."full_date" DESC, "r"."year" DESC, "r"."month" DESC, "r"."month_name" DESC, "r"."is_weekend" DESC
    ) AS "_vf_rank",
    1 AS "_vf_tier",
    "r"."full_date" IS DISTINCT FROM FIRST_VALUE("r"."full_date") OVER (
      PARTITION BY "r"."date_key"
      ORDER BY "r"."full_date" DESC, "r"."year" DESC, "r"."month" DESC, "r"."month_name" DESC, "r"."is_weekend" DESC
    )
    OR "r"."year" IS DISTINCT FROM FIRST_VALUE("r"."year") OVER (
      PARTITION BY "r"."date_key"
      ORDER BY "r"."full_date" DESC, "r"."year" DESC, "r"."month" DESC, "r"."month_name" DESC, "r"."is_weekend" DESC
    )
    OR "r"."month" IS DISTINCT FROM FIRST_VALUE("r"."month") OVER (
      PARTITION BY "r"."date_key"
      ORDER BY "r"."full_date" DESC, "r"."year" DESC, "r"."month" DESC, "r"."month_name" DESC, "r"."is_weekend" DESC
    )
    OR "r"."month_name" IS DISTINCT FROM FIRST_VALUE("r"."month_name") OVER (
      PARTITION BY "r"."date_key"
      ORDER BY "r"."full_date" DESC, "r"."year" DESC, "r"."month" DESC, "r"."month_name" DESC, "r"."is_weekend" DESC
    )
    OR "r"."is_weekend" IS DISTINCT FROM FIRST_VALUE("r"."is_weekend") OVER (
      PARTITION BY "r"."date_key"
      ORDER BY "r"."full_date" DESC, "r"."year" DESC, "r"."month" DESC, "r"."month_name" DESC, "r"."is_weekend" DESC
    ) AS "_vf_differs"
  FROM "_vf_rows" AS "r"
  WHERE
    "r"."_vf_counts" AND NOT "r"."_vf_late" AND NOT "r"."_vf_alone"
) AS "r";

-- Only if this returns a row: SELECT 1 FROM "_vf_ties" LIMIT 1
-- Fails if it returns a row: its source has different rows for one key, and nothing says which is newer
SELECT
  *
FROM (
  SELECT
    "r"."date_key",
    "r"."full_date",
    "r"."year",
    "r"."month",
    "r"."month_name",
    "r"."is_weekend"
  FROM "_vf_ties" AS "r"
  WHERE
    "_vf_undecided" = 1 AND "_vf_tier" = 1
  ORDER BY
    "r"."date_key"
) AS "faults"
LIMIT 5;

-- Rows to update in main.dim_date, which is written at the end
SELECT
  "t"."date_key",
  "t"."full_date",
  "t"."year",
  "t"."month",
  "t"."month_name",
  "t"."is_weekend",
  "t"."load_date",
  CAST("t"."date_key" AS INTEGER) AS "_vf_new_0",
  CAST("s"."full_date" AS TIMESTAMP(6)) AS "_vf_new_1",
  CAST("s"."year" AS INTEGER) AS "_vf_new_2",
  CAST("s"."month" AS INTEGER) AS "_vf_new_3",
  CAST("s"."month_name" AS VARCHAR) AS "_vf_new_4",
  CAST("s"."is_weekend" AS BOOLEAN) AS "_vf_new_5",
  CAST("s"."load_date" AS TIMESTAMP(6)) AS "_vf_new_6"
FROM "vf main.dim_date" AS "t"
JOIN (
  SELECT
    "w"."date_key",
    "w"."full_date",
    "w"."year",
    "w"."month",
    "w"."month_name",
    "w"."is_weekend",
    CAST('2025-02-28 23:00:00' AS TIMESTAMP(6)) AS "load_date",
    "w"."_vf_at"
  FROM (
    SELECT
      "r"."date_key",
      "r"."full_date",
      "r"."year",
      "r"."month",
      "r"."month_name",
      "r"."is_weekend",
      "r"."_vf_at"
    FROM "_vf_rows" AS "r"
    WHERE
      "r"."_vf_counts" AND NOT "r"."_vf_late" AND "r"."_vf_alone"
    UNION ALL
    SELECT
      "r"."date_key",
      "r"."full_date",
      "r"."year",
      "r"."month",
      "r"."month_name",
      "r"."is_weekend",
      "r"."_vf_at"
    FROM "_vf_ties" AS "r"
    WHERE
      "_vf_rank" = 1 AND NOT FALSE
  ) AS "w"
) AS "s"
  ON "s"."date_key" = "t"."date_key"
  AND NOT (
    "s"."full_date" IS NOT DISTINCT FROM "t"."full_date"
    AND "s"."year" IS NOT DISTINCT FROM "t"."year"
    AND "s"."month" IS NOT DISTINCT FROM "t"."month"
    AND "s"."month_name" IS NOT DISTINCT FROM "t"."month_name"
    AND "s"."is_weekend" IS NOT DISTINCT FROM "t"."is_weekend"
  );

-- Rows to add in main.dim_date, which is written at the end
SELECT
  CAST("s"."date_key" AS INTEGER) AS "_vf_new_0",
  CAST("s"."full_date" AS TIMESTAMP(6)) AS "_vf_new_1",
  CAST("s"."year" AS INTEGER) AS "_vf_new_2",
  CAST("s"."month" AS INTEGER) AS "_vf_new_3",
  CAST("s"."month_name" AS VARCHAR) AS "_vf_new_4",
  CAST("s"."is_weekend" AS BOOLEAN) AS "_vf_new_5",
  CAST("s"."load_date" AS TIMESTAMP(6)) AS "_vf_new_6"
FROM (
  SELECT
    "w"."date_key",
    "w"."full_date",
    "w"."year",
    "w"."month",
    "w"."month_name",
    "w"."is_weekend",
    CAST('2025-02-28 23:00:00' AS TIMESTAMP(6)) AS "load_date"
  FROM (
    SELECT
      "r"."date_key",
      "r"."full_date",
      "r"."year",
      "r"."month",
      "r"."month_name",
      "r"."is_weekend",
      "r"."_vf_at"
    FROM "_vf_rows" AS "r"
    WHERE
      "r"."_vf_counts" AND NOT "r"."_vf_late" AND "r"."_vf_alone"
    UNION ALL
    SELECT
      "r"."date_key",
      "r"."full_date",
      "r"."year",
      "r"."month",
      "r"."month_name",
      "r"."is_weekend",
      "r"."_vf_at"
    FROM "_vf_ties" AS "r"
    WHERE
      "_vf_rank" = 1 AND NOT FALSE
  ) AS "w"
  WHERE
    NOT EXISTS(
      SELECT
        1
      FROM "_vf_stored" AS "o"
      WHERE
        "w"."date_key" = "o"."date_key"
    )
) AS "s";

-- Scratch table "_vf_rejected"
SELECT
  CAST('NULL key' AS VARCHAR) AS "reason",
  JSON_FORMAT(
    CAST(
      MAP(
        ARRAY['date_key', 'full_date', 'year', 'month', 'month_name', 'is_weekend'],
        ARRAY[CAST("_vf_row"."date_key" AS JSON), CAST(
          CASE
            WHEN STRPOS(CAST(CAST("_vf_row"."full_date" AS TIMESTAMP(6)) AS VARCHAR), '.') > 0
            THEN RTRIM(RTRIM(CAST(CAST("_vf_row"."full_date" AS TIMESTAMP(6)) AS VARCHAR), '0'), '.')
            ELSE CAST(CAST("_vf_row"."full_date" AS TIMESTAMP(6)) AS VARCHAR)
          END AS JSON
        ), CAST("_vf_row"."year" AS JSON), CAST("_vf_row"."month" AS JSON), CAST("_vf_row"."month_name" AS JSON), CAST("_vf_row"."is_weekend" AS JSON)]
      ) AS JSON
    )
  ) AS "content"
FROM (
  SELECT
    "s"."date_key",
    "s"."full_date",
    "s"."year",
    "s"."month",
    "s"."month_name",
    "s"."is_weekend"
  FROM "_vf_source" AS "s"
  WHERE
    "s"."date_key" IS NULL
) AS "_vf_row";

-- Only if this returns a row: SELECT 1 FROM "_vf_rejected" LIMIT 1
-- Rows to add in main.vaultflow_rejects, which is written at the end
SELECT
  CAST("s"."table_name" AS VARCHAR) AS "_vf_new_0",
  CAST("s"."reason" AS VARCHAR) AS "_vf_new_1",
  CAST("s"."content" AS VARCHAR) AS "_vf_new_2",
  CAST("s"."content_hash" AS VARCHAR) AS "_vf_new_3",
  CAST("s"."load_date" AS TIMESTAMP(6)) AS "_vf_new_4"
FROM (
  SELECT DISTINCT
    'dim_date' AS "table_name",
    "r"."reason",
    "r"."content",
    LOWER(TO_HEX(MD5(TO_UTF8("r"."content")))) AS "content_hash",
    CAST('2025-02-28 23:00:00' AS TIMESTAMP(6)) AS "load_date"
  FROM "_vf_rejected" AS "r"
  WHERE
    NOT EXISTS(
      SELECT
        1
      FROM "vf main.vaultflow_rejects" AS "kept"
      WHERE
        "kept"."table_name" = 'dim_date'
        AND "kept"."reason" = "r"."reason"
        AND "kept"."content_hash" = LOWER(TO_HEX(MD5(TO_UTF8("r"."content"))))
    )
) AS "s";

-- Rows late
SELECT
  COUNT(*)
FROM "_vf_rows"
WHERE
  "_vf_counts" AND "_vf_late";

-- Rows superseded
SELECT
  COUNT(*)
FROM "_vf_rows"
WHERE
  NOT "_vf_counts";

COMMIT;

-- fact fact_sales, declared at shop/models/sales.hdm:153

BEGIN;

-- Scratch table "_vf_source"
SELECT
  "f"."order_no",
  "f"."line_no",
  "f"."quantity",
  "f"."amount",
  "f"."ordered_at",
  "f"."customer_no",
  "f"."product_code"
FROM (
  SELECT
    "order_no",
    "line_no",
    "quantity",
    "amount",
    "ordered_at",
    "customer_no",
    "product_code"
  FROM "main"."feed_fact_sales"
) AS "f";

-- Scratch table "_vf_batch"
SELECT
  CAST(
    CAST(
      (
        (
          YEAR(CAST("f"."ordered_at" AS TIMESTAMP(6))) * 10000
        ) + (
          MONTH(CAST("f"."ordered_at" AS TIMESTAMP(6))) * 100
        )
      ) + DAY(CAST("f"."ordered_at" AS TIMESTAMP(6))) AS INTEGER
    ) AS INTEGER
  ) AS "date_key",
  COALESCE(CAST("d1"."_vf_key" AS BIGINT), CAST(CAST(0 AS BIGINT) AS BIGINT)) AS "customer_key",
  COALESCE(
    CAST(
      CASE
        WHEN "d2"."_vf_twins" > 1
        THEN CAST(
          FAIL(
            '<vaultflow>' || COALESCE(
              'dimension ''dim_product'' holds the member ''' || CAST("d2"."product_code" AS VARCHAR) || ''' twice
Delete one of the two rows.',
              'a member is there twice'
            ) || '<vaultflow>'
          ) AS BIGINT
        )
        ELSE "d2"."_vf_key"
      END AS BIGINT
    ),
    CAST(CAST(0 AS BIGINT) AS BIGINT)
  ) AS "product_key",
  "f"."order_no",
  CAST("f"."line_no" AS INTEGER) AS "line_no",
  CAST("f"."quantity" AS INTEGER) AS "quantity",
  CAST("f"."amount" AS DECIMAL(14,2)) AS "amount"
FROM "_vf_source" AS "f"
LEFT JOIN (
  SELECT
    "d"."customer_no",
    "d"."customer_key" AS "_vf_key",
    CASE
      WHEN ROW_NUMBER() OVER (
        PARTITION BY "d"."customer_no"
        ORDER BY "d"."date_from" NULLS FIRST, "d"."version" NULLS FIRST
      ) > 1
      THEN "d"."date_from"
    END AS "_vf_from",
    COALESCE(
      LEAST(
        CASE
          WHEN "d"."date_to" <= CAST('2025-02-28 23:00:00' AS TIMESTAMP(6))
          THEN "d"."date_to"
        END,
        LEAD("d"."date_from") OVER (
          PARTITION BY "d"."customer_no"
          ORDER BY "d"."date_from" NULLS FIRST, "d"."version" NULLS FIRST
        )
      ),
      CASE
        WHEN "d"."date_to" <= CAST('2025-02-28 23:00:00' AS TIMESTAMP(6))
        THEN "d"."date_to"
      END,
      LEAD("d"."date_from") OVER (
        PARTITION BY "d"."customer_no"
        ORDER BY "d"."date_from" NULLS FIRST, "d"."version" NULLS FIRST
      )
    ) AS "_vf_to"
  FROM "main"."dim_customer" AS "d"
  WHERE
    NOT (
      "d"."customer_no" IS NULL
    )
    AND EXISTS(
      SELECT
        1
      FROM "_vf_source" AS "f"
      WHERE
        "f"."customer_no" = "d"."customer_no"
    )
) AS "d1"
  ON "f"."customer_no" = "d1"."customer_no"
  AND (
    "d1"."_vf_from" IS NULL
    OR "d1"."_vf_from" <= COALESCE(
      CAST("f"."ordered_at" AS TIMESTAMP(6)),
      CAST('9999-12-31 23:59:59' AS TIMESTAMP(6))
    )
  )
  AND (
    "d1"."_vf_to" IS NULL
    OR COALESCE(
      CAST("f"."ordered_at" AS TIMESTAMP(6)),
      CAST('9999-12-31 23:59:59' AS TIMESTAMP(6))
    ) < "d1"."_vf_to"
  )
LEFT JOIN (
  SELECT
    "d"."product_code",
    "d"."product_key" AS "_vf_key",
    COUNT(*) OVER (PARTITION BY "d"."product_code") AS "_vf_twins"
  FROM "main"."dim_product" AS "d"
  WHERE
    NOT (
      "d"."product_code" IS NULL
    )
    AND EXISTS(
      SELECT
        1
      FROM "_vf_source" AS "f"
      WHERE
        "f"."product_code" = "d"."product_code"
    )
) AS "d2"
  ON "f"."product_code" = "d2"."product_code";

-- Fails if it returns a row: its source is empty, and replacing would delete every row
SELECT
  *
FROM (
  SELECT
    0 AS "rows"
  WHERE
    NOT EXISTS(
      SELECT
        1
      FROM "_vf_batch"
    )
) AS "faults"
LIMIT 5;

-- Scratch table "_vf_new"
SELECT
  *
FROM (
  SELECT
    "date_key",
    "customer_key",
    "product_key",
    "order_no",
    "line_no",
    "quantity",
    "amount"
  FROM "_vf_batch"
) AS "u"
EXCEPT ALL
SELECT
  *
FROM (
  SELECT
    "t"."date_key",
    "t"."customer_key",
    "t"."product_key",
    "t"."order_no",
    "t"."line_no",
    "t"."quantity",
    "t"."amount"
  FROM "vf main.fact_sales" AS "t"
  WHERE
    TRUE
) AS "u";

-- Scratch table "_vf_differs"
SELECT
  "_vf_stored_count"
FROM (
  SELECT
    (
      SELECT
        COUNT(*)
      FROM (
        SELECT
          "t"."date_key"
        FROM "vf main.fact_sales" AS "t"
        WHERE
          TRUE
      ) AS "u"
    ) AS "_vf_stored_count"
) AS "n"
WHERE
  (
    "_vf_stored_count" + (
      SELECT
        COUNT(*)
      FROM "_vf_new"
    )
  ) > (
    SELECT
      COUNT(*)
    FROM "_vf_batch"
  );

-- Only if this returns a row: SELECT 1 WHERE NOT EXISTS( SELECT 1 FROM "_vf_differs" )
-- Rows to add in main.fact_sales, which is written at the end
SELECT
  CAST("s"."date_key" AS INTEGER) AS "_vf_new_0",
  CAST("s"."customer_key" AS BIGINT) AS "_vf_new_1",
  CAST("s"."product_key" AS BIGINT) AS "_vf_new_2",
  CAST("s"."order_no" AS VARCHAR) AS "_vf_new_3",
  CAST("s"."line_no" AS INTEGER) AS "_vf_new_4",
  CAST("s"."quantity" AS INTEGER) AS "_vf_new_5",
  CAST("s"."amount" AS DECIMAL(14,2)) AS "_vf_new_6"
FROM (
  SELECT
    "date_key",
    "customer_key",
    "product_key",
    "order_no",
    "line_no",
    "quantity",
    "amount"
  FROM "_vf_new"
) AS "s";

-- Only if this returns a row: SELECT 1 WHERE EXISTS( SELECT 1 FROM "_vf_batch" ) AND ( SELECT MAX("_vf_stored_count" - ( SELECT COUNT(*) FROM "_vf_batch" )) FROM "_vf_differs" ) >= 20
-- Fails if it returns a row: its source would take many rows out of the table: more than 50% of the table
SELECT
  *
FROM (
  SELECT
    "n"."rows to delete",
    "n"."of"
  FROM (
    SELECT
      (
        SELECT
          MAX("_vf_stored_count" - (
            SELECT
              COUNT(*)
            FROM "_vf_batch"
          ))
        FROM "_vf_differs"
      ) AS "rows to delete",
      (
        SELECT
          COUNT(*)
        FROM "vf main.fact_sales" AS "fact_sales"
      ) AS "of"
  ) AS "n"
  WHERE
    "n"."rows to delete" >= 20 AND "n"."rows to delete" > (
      "n"."of" * 0.5
    )
) AS "faults"
LIMIT 5;

-- Only if this returns a row: SELECT 1 WHERE EXISTS( SELECT 1 FROM "_vf_differs" )
-- Rows to remove in main.fact_sales, which is written at the end
SELECT
  "t"."date_key",
  "t"."customer_key",
  "t"."product_key",
  "t"."order_no",
  "t"."line_no",
  "t"."quantity",
  "t"."amount"
FROM "vf main.fact_sales" AS "t"
WHERE
  TRUE;

-- Only if this returns a row: SELECT 1 WHERE EXISTS( SELECT 1 FROM "_vf_differs" )
-- Rows to add in main.fact_sales, which is written at the end
SELECT
  CAST("s"."date_key" AS INTEGER) AS "_vf_new_0",
  CAST("s"."customer_key" AS BIGINT) AS "_vf_new_1",
  CAST("s"."product_key" AS BIGINT) AS "_vf_new_2",
  CAST("s"."order_no" AS VARCHAR) AS "_vf_new_3",
  CAST("s"."line_no" AS INTEGER) AS "_vf_new_4",
  CAST("s"."quantity" AS INTEGER) AS "_vf_new_5",
  CAST("s"."amount" AS DECIMAL(14,2)) AS "_vf_new_6"
FROM (
  SELECT
    "date_key",
    "customer_key",
    "product_key",
    "order_no",
    "line_no",
    "quantity",
    "amount"
  FROM "_vf_batch"
) AS "s";

-- Rows already stored
SELECT
  CASE
    WHEN NOT EXISTS(
      SELECT
        1
      FROM "_vf_differs"
    )
    THEN (
      (
        SELECT
          COUNT(*)
        FROM "_vf_batch"
      ) - (
        SELECT
          COUNT(*)
        FROM "_vf_new"
      )
    )
  END;

-- Rows unknown
SELECT
  COUNT(*)
FROM "_vf_batch" AS "b"
WHERE
  "b"."customer_key" IS NULL
  OR "b"."customer_key" = CAST(CAST(0 AS BIGINT) AS BIGINT)
  OR "b"."product_key" IS NULL
  OR "b"."product_key" = CAST(CAST(0 AS BIGINT) AS BIGINT);

COMMIT;
