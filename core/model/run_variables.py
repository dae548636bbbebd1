"""The variables that only a run can set."""

LOAD_DATE = "DV_LOAD_DATE"
EXECUTION_ID = "DV_WORKFLOW_EXECUTION_ID"
STARTED_AT = "DV_WORKFLOW_EXECUTION_STARTED_AT"

# What they stand for where a model is only looked at, as by `lineage`. Each is well formed, and
# odd enough to show a run that it must open the model again with the real values.
STAND_INS = {
    LOAD_DATE: "2000-01-01 00:00:00.123456",
    EXECUTION_ID: "00000000-0000-4000-8000-000000123456",
    STARTED_AT: "2000-01-01T00:00:00.123Z",
}
