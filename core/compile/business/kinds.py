"""The compiler of each kind of Business Vault table that is built."""

from vaultflow.core.compile.business.bridge import BridgeCompiler
from vaultflow.core.compile.business.identity import IdentityMapCompiler
from vaultflow.core.compile.business.pit import PitCompiler
from vaultflow.core.compile.business.scd2 import Scd2Compiler
from vaultflow.core.compile.business.sql_table import SqlTableCompiler
from vaultflow.core.model.business.tables import Bridge, IdentityMap, Pit, Scd2, SqlTable

COMPILERS = {
    IdentityMap: IdentityMapCompiler,
    Scd2: Scd2Compiler,
    Pit: PitCompiler,
    Bridge: BridgeCompiler,
    SqlTable: SqlTableCompiler,
}
