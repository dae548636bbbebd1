"""The options of everyday JDBC URLs, which Hop's connections hold and vaultflow must open."""

import pytest

from vaultflow.core.formats.hop.jdbc import to_url
from vaultflow.core.model.base import Location
from vaultflow.core.model.project.connections import Connection


@pytest.mark.parametrize(
    "url",
    [
        "mysql://h/d?autoReconnect=true&failOverReadOnly=false&maxReconnects=10",
        "mysql://h/d?useOldAliasMetadataBehavior=true&nullCatalogMeansCurrent=true",
        "mysql://h/d?jdbcCompliantTruncation=false&useInformationSchema=true",
        "mariadb://h/d?permitMysqlScheme&useBulkStmts=false",
        "postgresql://h/d?protocolVersion=3&logServerErrorDetail=false&readOnlyMode=ignore",
        "mssql://h;databaseName=d;packetSize=8000;connectRetryCount=3;lastUpdateCount=true",
        "mssql://h;DatabaseName=d;workstationID=etl",
        "mssql://h;database=d;loginTimeout=30",
    ],
)
def test_a_url_with_options_for_a_java_driver_names_its_database(url, tmp_path):
    driver = url.partition(":")[0]
    connection = Connection(
        name="Own", at=Location(file=tmp_path), driver=driver, url=f"jdbc:{url}"
    )
    found = to_url(connection, tmp_path, None)[0]
    assert (found.host, found.database, found.query) == ("h", "d", {})
