"""The compiler of each table kind of the raw vault."""

from vaultflow.core.compile.vault.hub import HubCompiler
from vaultflow.core.compile.vault.link import LinkCompiler
from vaultflow.core.compile.vault.reference import ReferenceCompiler
from vaultflow.core.compile.vault.satellite import SatelliteCompiler
from vaultflow.core.model.vault.tables import Hub, Link, Reference, Satellite

COMPILERS = {
    Hub: HubCompiler,
    Link: LinkCompiler,
    Satellite: SatelliteCompiler,
    Reference: ReferenceCompiler,
}
