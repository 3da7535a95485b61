//! Finds the files that the arguments stand for, here or on each host.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::PoisonError;

use brc_common::{Cause, Error, Omission, Result, hosted};
use brc_inquiry::{Catalogue, List, Listed};

use super::context::{Context, Options};
use super::parallel::map_in_parallel;
use super::reader::Reader;

#[derive(Default)]
pub struct Inventory {
    /// By the hosts file, and then as the arguments have them.
    pub files: Vec<Listed>,
    pub passed_over: BTreeMap<Omission, Vec<PathBuf>>,
    pub hosts_without_files: Vec<String>,
    /// The arguments of a followed input that stand for no file yet.
    pub unmatched: Vec<PathBuf>,
}

pub fn list(arguments: &[PathBuf], context: &Context) -> Result<Inventory> {
    take_inventory(arguments, context, true)
}

/// Like [`list`], but searches for newly rotated files only if there are few logs. Cheap enough to poll with.
pub fn glance(arguments: &[PathBuf], context: &Context) -> Result<Inventory> {
    take_inventory(arguments, context, false)
}

fn list_on(
    host: Option<&str>,
    arguments: &[PathBuf],
    context: &Context,
    looks_again: bool,
) -> Result<Catalogue> {
    let options @ Options { followed, memory_limit, .. } = context.options;
    let name = |own: &PathBuf| {
        hosted::join(host, followed.map_or(own, |followed| followed.stand_in(own))).into()
    };
    let mut catalogue = context.ask(&List {
        arguments: arguments.iter().map(name).collect(),
        memory_limit,
        // A state knows which archives are copies, also of files that have grown or are gone.
        keeps_packed_copies: options.is_resumed(),
        allows_unmatched: host.is_some() || followed.is_some(),
    })?;
    let Some(followed) = followed else { return Ok(catalogue) };
    for Listed { entry, .. } in &mut catalogue.files {
        if let Some(spool) = followed.spools.iter().find(|spool| spool.path == entry.name) {
            entry.spool = Some(std::mem::replace(&mut entry.name, spool.name.clone()));
        }
    }
    let logs = followed.logs_of(host);
    logs.lock().unwrap_or_else(PoisonError::into_inner).add_rotated(
        &mut catalogue.files,
        looks_again,
        followed.since(),
        Reader(context),
    )?;
    Ok(catalogue)
}

fn take_inventory(
    arguments: &[PathBuf],
    context: &Context,
    looks_again: bool,
) -> Result<Inventory> {
    let options = context.options;
    let hosts: Vec<_> = match options.fleet {
        Some(fleet) => fleet.sites().map(|site| Some(&*site.name)).collect(),
        None => vec![None],
    };
    let catalogues =
        map_in_parallel(&hosts, true, |_, &host| list_on(host, arguments, context, looks_again))?;
    let is_nowhere = |index: &usize| catalogues.iter().all(|own| own.unmatched.contains(index));
    let unmatched: Vec<_> =
        (0..arguments.len()).filter(is_nowhere).map(|index| arguments[index].clone()).collect();
    if let Some(argument) = unmatched.first().filter(|_| options.followed.is_none()) {
        return Err(Error::io(argument, Cause::OnNoHost));
    }
    let mut inventory = Inventory { unmatched, ..Inventory::default() };
    for (host, Catalogue { files, passed_over, .. }) in hosts.into_iter().zip(catalogues) {
        inventory.hosts_without_files.extend(host.filter(|_| files.is_empty()).map(Into::into));
        inventory.files.extend(files);
        for (why, name) in passed_over {
            inventory.passed_over.entry(why).or_default().push(name.into());
        }
    }
    Ok(inventory)
}
